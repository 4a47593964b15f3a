#!/usr/bin/env python
"""Remake the manual's pictures in docs/, from generated photos. It needs Chromium on PATH."""

import io
import runpy
import shutil
import tempfile
import threading
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import crackkit
from crackkit.datasets.synthetic.cracks import add_crack
from crackkit.datasets.synthetic.samples import write_samples
from crackkit.datasets.synthetic.scenes import photographed, random_scene
from crackkit.datasets.synthetic.surfaces import concrete
from crackkit.review.server import ReviewServer
from crackkit.review.session import ReviewSession

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 150_000


def save(picture: Image.Image, name: str) -> None:
    """At the best quality that keeps the repository small."""
    for quality in range(85, 20, -5):
        picture.convert("RGB").save(path := ROOT / "docs" / name, quality=quality, optimize=True)
        if path.stat().st_size < MOST_BYTES:
            return
    raise SystemExit(f"{path} has over {MOST_BYTES} bytes.")


def screenshot(page: Page, address: str | Path, size_wh: tuple[int, int]) -> Image.Image:
    page.set_viewport_size({"width": size_wh[0], "height": size_wh[1]})
    page.goto(address if isinstance(address, str) else address.resolve().as_uri())
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")
    page.wait_for_timeout(3000)  # the pages draw their pictures after they have loaded
    return Image.open(io.BytesIO(page.screenshot()))


def wall(page: Page) -> None:
    write_samples(Path("photos"))
    crackkit.inspect("photos", "results", mm_per_px=0.2)
    both = Image.new("RGB", (2124, 768))
    both.paste(Image.open("results/overlays/generated-brickwork.jpg.jpg"))
    both.paste(screenshot(page, Path("results/report.html"), (1100, 768)), (1024, 0))
    save(both.resize((1416, 512), Image.Resampling.LANCZOS), "result.jpg")
    job = 'title = "Crack survey"\nstructure = "Generated sample photos"\ndate = "14 May 2026"'
    Path("job.toml").write_text(job)
    crackkit.report("results", bands=crackkit.load_bands("aashto-rc"), details="job.toml")
    save(screenshot(page, Path("results/report.html"), (1100, 645)), "guides/report.jpg")
    with closing(ReviewSession(Path("results"), None)) as session:
        server = ReviewServer(session)
        (thread := threading.Thread(target=server.run, daemon=True)).start()
        save(screenshot(page, server.url, (1280, 720)), "review.jpg")
        page.goto("about:blank")
        server.stop()
        thread.join()


def growth(page: Page) -> None:
    rng = np.random.default_rng(1_000_302)
    surface = concrete(rng, (640, 960))
    corners_xy = np.array([(0, 210), (170, 270), (330, 250), (520, 360), (690, 350), (860, 450)])
    cracked, _ = add_crack(rng, surface.copy(), 6, corners_xy)
    for year, tip_x in ((2026, 560), (2027, 960)):
        scene = np.hstack([cracked[:, :tip_x], surface[:, tip_x:]])
        Image.fromarray(photographed(rng, scene)).save(f"wall-{year}.jpg", quality=95)
        crackkit.inspect(f"wall-{year}.jpg", f"results-{year}", mm_per_px=0.2)
    crackkit.compare("results-2026", "results-2027", "changes")
    save(screenshot(page, Path("changes/report.html"), (1280, 885)), "guides/changes.jpg")


def road(page: Page) -> None:
    drive = runpy.run_path(str(ROOT / "benchmarks/synthetic/drive.py"))
    lane = drive["Road"](80, m_per_px=0.004)
    lane.add_crack((-0.9, 11), (-0.7, 27), 14)
    lane.add_crack((-1.6, 24), (1.6, 24.3), 20)
    lane.add_crack((1.0, 41), (0.8, 48), 25)
    lane.add_alligator(0.4, 22, 1.3, 26.5)
    Path("frames").mkdir()
    rows, ways_m = ["image,chainage_m,latitude,longitude"], range(0, 58, 2)
    for way_m, rgb in zip(ways_m, drive["Camera"]().drive(lane, ways_m), strict=True):
        Image.fromarray(rgb).save(f"frames/{way_m:03}.jpg", quality=92)
        rows.append(f"{way_m:03}.jpg,{way_m},{48 + way_m / 222_380},{11 + way_m / 86_170}")
    Path("log.csv").write_text("\n".join(rows))
    video = crackkit.VideoOptions(chainages="log.csv")
    crackkit.road("frames", "road", crackkit.RoadCamera(lane_width_m=3.5), video=video)
    whole = screenshot(page, Path("road/road.html"), (1200, 1700))
    save(whole.crop((0, 400, 1200, 1700)), "guides/road.jpg")


def labels() -> None:
    Path("labels").mkdir()
    for k in range(12):
        rgb, mask = random_scene(np.random.default_rng(1_000_100 + k), (384, 512))
        Image.fromarray(rgb).save(f"labels/wall{k:02}.jpg")
        Image.fromarray(mask).save(f"labels/wall{k:02}.png")
    crackkit.check("labels", "checked")
    save(Image.open("checked/contact-sheet.png"), "guides/contact-sheet.jpg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        wall(tab)
        growth(tab)
        road(tab)
        labels()
