"""Whether a photo's length of crack stays put when the photo is turned, flipped or shifted."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import print_table
from PIL import Image

import crackkit
from crackkit.io.read import IMAGE_SUFFIXES, read_photo
from crackkit.weights import SHIPPED_MODEL

CHANGES = {
    "As it is": lambda rgb: rgb,
    "Turned 90°": np.rot90,
    "Turned 180°": lambda rgb: np.rot90(rgb, 2),
    "Flipped": np.fliplr,
    "Shifted 3 px": lambda rgb: rgb[3:, 3:],
}


def lengths_px(path, model):
    rgb = read_photo(path)
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, f"{number}.bmp") for number in range(len(CHANGES))]
        for copy, change in zip(copies, CHANGES.values(), strict=True):
            Image.fromarray(change(rgb)).save(copy)
        images = crackkit.inspect(copies, Path(scratch, "out"), model=model).images
        return [sum(defect.length_px or 0 for defect in image.defects) for image in images]


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folders", type=Path, nargs="+", help="of cracked photos")
    arguments.add_argument("--model", default=SHIPPED_MODEL)
    arguments.add_argument("--most", type=int, default=30, help="photos from each folder")
    args, rows = arguments.parse_args(), []
    for folder in args.folders:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
        paths = paths[:: max(len(paths) // args.most, 1)][: args.most]
        lengths = np.array([lengths_px(path, args.model) for path in paths])
        moved = abs(lengths[:, 1:] - lengths[:, :1]) > 0.2 * lengths[:, :1]
        rows.append([folder, len(paths), *moved.sum(axis=0), moved.any(axis=1).sum()])
    rows.append(["All", *np.sum([row[1:] for row in rows], axis=0)])
    print("Photos whose length moves by over 20%:\n")
    print_table(["Folder", "Photos", *list(CHANGES)[1:], "Any"], rows)
