"""How soon the review page answers, in a survey of 10,000 photos and in a gigapixel mosaic.

Both are built from a small inspection, whose findings are copied. A time runs in headless Chromium
from a key press until the page has its answer and has drawn every tile and outline.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import rasterio
from common import parser, print_table
from playwright.sync_api import sync_playwright
from rasterio.transform import Affine
from survey_common import copies, large_photos, small_photos
from survey_mosaic import LAYOUTS

import crackkit
from crackkit.batch.resume import entry_of
from crackkit.io.read import read_photo
from crackkit.store.folder import opened_folder
from crackkit.store.run_file import result_key
from crackkit.workflows.photo_jobs import photo_job

PIECE_PX, PIECES = 2048, 16  # to a side
PRESS = """async key => {
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
  const event = new KeyboardEvent("keydown", { key, bubbles: true });
  document.querySelector("#viewer").dispatchEvent(event);
  do await frame(); while (document.querySelector("[aria-busy=true]"));
  return (performance.now() - start) / 1000;
}"""


def many_photos(data, count, scratch):
    """The first eight are of 8 or 12 megapixels, which is more of them than the server keeps."""
    originals = [*large_photos(data) * 2, *small_photos(data)[:12]]
    crackkit.inspect(copies(originals, len(originals), scratch), out := scratch / "many")
    with opened_folder(out) as folder:
        database, entries = folder.database, folder.database.entries()
        records = [database.record(entry.name) for entry in entries]
        for k in range(len(entries), count):
            # The small photos are the ones that are copied, but for one in a hundred.
            j = k // 100 % 8 if k % 100 == 0 else 8 + k % 12
            entry, name = entries[j], f"{k:05}.jpg"
            database.add(k, replace(entry, name=name), replace(records[j], name=name))
            database.set_result(name, database.result(entry.name), result_key(folder.run))
        database.commit()
    return out


def write_pieces(path, piece, pieces):
    side_px = pieces * PIECE_PX
    place = {"crs": "EPSG:32633", "transform": Affine(1e-4, 0, 5e5, 0, -1e-4, 5.5e6)}
    size = {"width": side_px, "height": side_px, "count": 3, "dtype": "uint8", "bigtiff": "yes"}
    with rasterio.open(path, "w", **place | size | LAYOUTS["JPEG tiles"]) as dataset:
        for top, left in product(range(0, side_px, PIECE_PX), repeat=2):
            dataset.write(piece, window=((top, top + PIECE_PX), (left, left + PIECE_PX)))


def moved(finding, defect_id, top, left):
    trace = finding.trace
    if trace is not None:
        trace = replace(trace, stations=trace.stations.copy())
        trace.stations["xy"] += (left, top)
    outline = finding.outline.moved(top, left)
    return replace(finding, defect_id=defect_id, outline=outline, trace=trace)


def gigapixel(data, scratch):
    rgb = read_photo(data / "files/photos/floor-branching.jpg")
    piece = np.ascontiguousarray(rgb[800:, :][:PIECE_PX, :PIECE_PX].transpose(2, 0, 1))
    write_pieces(path := scratch / "mosaic.tif", piece, 1)
    crackkit.inspect(path, out := scratch / "gigapixel")
    write_pieces(path, piece, PIECES)
    with opened_folder(out) as folder:
        record, side_px = folder.database.record(path.name), PIECES * PIECE_PX
        places = product(range(0, side_px, PIECE_PX), range(0, side_px, PIECE_PX), record.findings)
        findings = [moved(f, k, top, left) for k, (top, left, f) in enumerate(places, start=1)]
        record = replace(record, shape=(side_px, side_px), data_px=side_px**2, findings=findings)
        folder.database.add(0, entry_of(photo_job(path.name, path, "")), record)
        folder.database.commit()
    crackkit.report(out)
    return out


def timed_steps(page, server, rounds):
    """By what was done, the seconds in the page and the server's CPU seconds."""
    times = defaultdict(list)

    def press(title, key):
        cpu_s = sum(server.cpu_times()[:2])
        times[title].append((page.evaluate(PRESS, key), sum(server.cpu_times()[:2]) - cpu_s))
        if page.locator("#message.error").count():  # a refusal is quick, and is no edit
            times[title].pop()
        time.sleep(1)  # as a person looks

    def draw(key, *offsets_xy):
        page.evaluate(PRESS, key)
        frame = page.locator("#viewer").bounding_box()
        for x, y in offsets_xy:
            page.mouse.click(
                frame["x"] + frame["width"] / 2 + x, frame["y"] + frame["height"] / 2 + y
            )
        time.sleep(0.6)

    for _ in range(rounds):
        press("Next defect", "n")
        press("Reject, and show the next", "r")
        press("Undo", "z")
        press("Whole image", "f")
        press("Widest point, at full resolution", "w")
        draw("t", (-30, -30), (30, -30), (30, 30), (-30, 30))
        press("Trim, and measure again", "Enter")
        draw("d", (-300, 150), (0, 200), (300, 150))
        press("Draw a crack", "Enter")
        page.evaluate(PRESS, "Escape")
    # Copies of one crack are next to each other in the queue, and their photo is read only once.
    page.select_option("#which", "photos")
    page.evaluate(PRESS, "Escape")
    time.sleep(1)
    for _ in range(min(page.locator("#list li").count() - 1, 7)):
        press("Next photo, of 8 or 12 megapixels", "n")
    return times


def rows(title, out, browser, rounds):
    start = time.perf_counter()
    command = [sys.executable, "-m", "crackkit", "review", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, server = process.stdout.readline().split()[1], psutil.Process(process.pid)
            ready_s = time.perf_counter() - start
            page = browser.new_page(viewport={"width": 1600, "height": 900})
            page.goto(url)
            page.evaluate(PRESS, "Shift")
            shown_s = time.perf_counter() - start
            while server.cpu_percent(1) > 15:  # a mosaic's overview is being made
                pass
            print(f"{title}: {' '.join(page.inner_text('#totals').split())}")
            print(f"Serving after {ready_s:.1f} s, first view after {shown_s:.1f} s,", end=" ")
            print(f"idle after {time.perf_counter() - start:.0f} s\n")
            for step, seconds in timed_steps(page, server, rounds).items():
                (median_s, cpu_s), most_s = np.median(seconds, axis=0), np.max(seconds, axis=0)[0]
                yield [title, step, f"{median_s:.2f}", f"{most_s:.2f}", f"{cpu_s:.2f}"]
            page.close()
        finally:
            process.kill()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--photos", type=int, default=10_000)
    options.add_argument("--rounds", type=int, default=9)
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        surveys = {
            f"{args.photos:,} photos": many_photos(args.data, args.photos, Path(folder)),
            "Gigapixel mosaic": gigapixel(args.data, Path(folder)),
        }
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table = [row for survey in surveys.items() for row in rows(*survey, chromium, args.rounds)]
    print_table(["Survey", "Step", "Median, s", "Slowest, s", "Server's CPU, s"], table)
