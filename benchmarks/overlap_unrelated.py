"""Whether unrelated photos are ever joined, and what looking for overlaps costs."""

import re
import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from common import parser, print_table
from survey_common import large_photos

import crackkit
from crackkit.io.read import read_photo
from crackkit.overlaps.search import find_overlaps
from crackkit.registration import extract_features
from crackkit.scales.target import draw_card
from crackkit.store.database import Database, Entry
from crackkit.structures.records import ImageRecord

# By set: the part of a name that must differ, and how many to take. Crack500's and the masonry's
# are tiles that lie apart. UAVCrack and PEER show many places twice, and are left out.
SETS = {
    "research/deepcrack": (r"[^-]+", 150),
    "research/crack500": (r".+", 209),
    "research/masonry": (r".+", 240),
    "research/sound-walls": (r"wall_\d+", 67),
    "open/dnit": (r"(?<=_)\w\w_\d+_[^_]+", 100),
    "open/crack-seg": (r"\d+", 1000),
}
# Copies in DeepCrack, and tiles of Crack500 that show a place again three seconds later.
REPEATS = "11183", "11216", "20160328_153848_1_1081", "20160405_171456_1921_721"
COUNT = 1000
INSPECTED_SHARE = 10


def unrelated(data):
    """Set by set, so that like photos are neighbours."""
    paths = []
    for name, (source, most) in SETS.items():
        own = sorted((data / name).glob("*/images/*.jpg"), key=lambda path: path.name)
        paths += list({re.search(source, path.stem)[0]: path for path in own}.values())[:most]
    return [path for path in paths if path.stem not in REPEATS][:COUNT]


def with_props(rgb, number, gauge, rng):
    """With a date stamp, and with one gauge card, the printed target or a car's bonnet."""
    rgb, (height, width) = rgb.copy(), rgb.shape[:2]
    if number % 3 == 2:
        prop = cv2.resize(gauge[::-1], (width, height // 3), interpolation=cv2.INTER_AREA)
        rgb[-len(prop) :] = prop
    else:
        prop = gauge if number % 3 else cv2.cvtColor(draw_card(4), cv2.COLOR_GRAY2RGB)
        zoom = rng.uniform(0.4, 0.8) * min(height / prop.shape[0], width / prop.shape[1])
        prop = cv2.resize(prop, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        top, left = (rng.integers(rgb.shape[k] - prop.shape[k]) for k in (0, 1))
        rgb[top : top + prop.shape[0], left : left + prop.shape[1]] = prop
    origin, size = (width // 3, height // 8), width / 600
    return cv2.putText(rgb, "2026-05-14 10:32", origin, 0, size, (255, 160, 0), 1 + width // 300)


def search(photos, scratch):
    """The pairs that are joined, and the CPU seconds of taking features and of searching."""
    seconds = 0
    with closing(Database(Path(tempfile.mkdtemp(dir=scratch)) / "survey.sqlite")) as database:
        for k, (path, rgb) in enumerate(photos):
            name, start = f"{k} {path.name}", time.process_time()
            features = extract_features(rgb).to_bytes()
            record = ImageRecord(name=name, shape=rgb.shape[:2], features=features)
            database.add(k, Entry(name=name, sha256=name), record)
            seconds += time.process_time() - start
        start = time.process_time()
        find_overlaps(database)
        seconds += time.process_time() - start
        return database.sql.execute("SELECT first, second FROM overlaps").fetchall(), seconds


def inspection_seconds(paths, scratch):
    """CPU seconds for each photo, with the model loaded."""
    start = time.process_time()
    crackkit.inspect(paths, tempfile.mkdtemp(dir=scratch))
    return (time.process_time() - start) / len(paths)


def main():
    data, rng, rows = parser(__doc__).parse_args().data, np.random.default_rng(0), []
    cv2.setNumThreads(0)  # as it is while photos are inspected
    small, large = unrelated(data), large_photos(data)
    gauge = read_photo(data / "files/gauge-cards/close.jpg")[120:790, 230:1280]
    with tempfile.TemporaryDirectory() as scratch:
        inspection_seconds(small[:1], scratch)
        small_seconds = inspection_seconds(small[::INSPECTED_SHARE], scratch)
        for title, paths, has_props, inspecting in (
            ("Small", small, False, small_seconds),
            ("Small, with one card or bonnet and a date stamp", small[:300], True, small_seconds),
            ("Large", large, False, inspection_seconds(large, scratch)),
        ):
            photos = (
                (
                    path,
                    with_props(read_photo(path), k, gauge, rng) if has_props else read_photo(path),
                )
                for k, path in enumerate(paths)
            )
            joined, seconds = search(photos, scratch)
            for pair in joined:
                print("Joined:", *pair)
            each = seconds / len(paths)
            rows.append(
                [title, len(paths), len(joined), f"{1000 * each:.1f}", f"{each / inspecting:.1%}"]
            )
    print_table(["Photos", "Count", "Pairs joined", "CPU ms a photo", "Of inspecting"], rows)


if __name__ == "__main__":
    main()
