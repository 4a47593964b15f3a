"""Whether every public mask comes back exactly, read from `convert`'s files by pycocotools."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from common import parser, print_table
from PIL import Image
from pycocotools.coco import COCO

HRCDS_RGB = {
    "crack": (255, 0, 0),
    "spalling": (128, 128, 128),
    "corrosion": (0, 255, 255),
    "rebar": (0, 255, 0),
}


def source_mask(name, photo, category):
    folder = f"masks_{category}" if name == "dnit" else "masks"
    with Image.open(photo.parent.parent / folder / f"{photo.stem}.png") as mask:
        if name == "hrcds":
            return (np.asarray(mask.convert("RGB")) == HRCDS_RGB[category]).all(axis=2)
        return np.asarray(mask.convert("L")) > 0


def compare(name, path):
    with redirect_stdout(io.StringIO()):
        coco = COCO(path)
    for image in coco.imgs.values():
        photo, differing = (path.parent / image["file_name"]).resolve(), 0
        for category_id, category in coco.cats.items():
            back = np.zeros((image["height"], image["width"]), bool, order="F")
            for annotation in coco.loadAnns(coco.getAnnIds(image["id"], category_id)):
                back |= coco.annToMask(annotation).view(bool)
            differing += np.count_nonzero(back != source_mask(name, photo, category["name"]))
        yield differing


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--converted", type=Path, default=Path("datasets"))
    args, rows = arguments.parse_args(), []
    for name in sorted({masks.parts[-3] for masks in args.data.glob("*/*/*/masks*")}):
        counts = [n for path in (args.converted / name).glob("*.json") for n in compare(name, path)]
        rows.append([name, len(counts), sum(counts)])
    print_table(["Set", "Images", "Pixels that differ"], rows)
