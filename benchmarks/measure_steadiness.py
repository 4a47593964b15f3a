"""Whether a real photo's widest crack stays put when the photo is changed a little.

With --sheets, also cut out the widest point of every crack, with a circle of the stated width.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from common import print_table

from crackkit.inference.runtime import load_exported
from crackkit.io.read import IMAGE_SUFFIXES, read_photo
from crackkit.measure import measure_mask
from crackkit.weights import SHIPPED_MODEL

CROP_PX = 200
SHEET = (6, 8)


def same(image):
    return image


def as_jpeg(image):
    encoded = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def reduced(image):
    return cv2.resize(image, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)


# What happens to the photo, what happens to its mask, and a new pixel's size in old ones.
CHANGES = {
    "Turned 90°": (np.rot90, np.rot90, 1),
    "Flipped": (np.fliplr, np.fliplr, 1),
    "Shifted 1 px": (lambda image: image[1:, 1:], lambda mask: mask[1:, 1:], 1),
    "Darkened to 60%": (lambda image: cv2.convertScaleAbs(image, alpha=0.6), same, 1),
    "JPEG of quality 75": (as_jpeg, same, 1),
    "Reduced to 75%": (reduced, lambda mask: reduced(mask * np.uint8(255)) > 127, 1 / 0.75),
}


def measured(mask, rgb, pixel_size=1):
    cracks = measure_mask(mask, rgb, mm_per_px=pixel_size).defects
    return [crack for crack in cracks if crack.max_width_px is not None]


def widest(cracks):
    """The width and half its interval; NaN, which counts as moved, if there is no crack."""
    pairs = ((crack.max_width_mm, crack.max_width_uncertainty_mm) for crack in cracks)
    return max(pairs, default=(np.nan, np.nan))


def cut_out(rgb, crack, title):
    zoom = CROP_PX / 2 / max(20, 2.2 * crack.max_width_px)
    to_crop = np.column_stack([zoom * np.eye(2), CROP_PX / 2 - zoom * np.array(crack.marked_xy())])
    crop = cv2.warpAffine(rgb, to_crop, (CROP_PX, CROP_PX), flags=cv2.INTER_CUBIC)
    radius_px = max(round(crack.max_width_px * zoom / 2), 1)
    cv2.circle(crop, (CROP_PX // 2, CROP_PX // 2), radius_px, (0, 255, 0), 1, cv2.LINE_AA)
    crop[:16] = 0
    text = f"{title} {'<=' * crack.width_is_upper_bound}{crack.max_width_px:.1f} px"
    return cv2.putText(crop, text, (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 0))


def write_sheets(folder, crops):
    folder.mkdir(parents=True, exist_ok=True)
    crops = crops + [np.zeros_like(crops[0])] * (-len(crops) % np.prod(SHEET))
    for number, sheet in enumerate(np.reshape(crops, (-1, *SHEET, CROP_PX, CROP_PX, 3))):
        cv2.imwrite(str(folder / f"{number}.png"), np.hstack(np.hstack(sheet))[..., ::-1])


def main(args):
    find = load_exported(SHIPPED_MODEL).segmenter
    paths = sorted(
        p for f in args.folders for p in f.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES
    )
    results, crops = [], []
    for number, path in enumerate(paths):
        rgb = read_photo(path)
        mask = find(rgb) == 1
        if not (cracks := measured(mask, rgb)):
            continue
        crops += [
            cut_out(rgb, crack, f"{number}.{crack.defect_id}")
            for crack in cracks
            if crack.max_width_x_px is not None
        ]
        before, doubt = widest(cracks)
        for change_photo, change_mask, pixel_size in CHANGES.values():
            changed = np.ascontiguousarray(change_photo(rgb))
            for new_mask in (change_mask(mask), find(changed) == 1):
                after, its_doubt = widest(measured(new_mask, changed, pixel_size))
                gap = abs(after - before)
                results.append([not gap <= 0.2 * before, gap <= doubt + its_doubt])
    results = np.reshape(results, (-1, len(CHANGES), 4))
    shares = dict(zip(CHANGES, results.mean(axis=0), strict=True))
    shares["All"] = results.mean(axis=(0, 1))
    print(f"{len(results)} of {len(paths)} photos have a crack with a width.\n")
    print_table(
        ["Change", "Same mask: moved", "Overlap", "Found again: moved", "Overlap"],
        [[name, *(f"{share:.1%}" for share in row)] for name, row in shares.items()],
    )
    if args.sheets:
        write_sheets(args.sheets, crops)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folders", type=Path, nargs="+", help="of real photos")
    arguments.add_argument("--sheets", type=Path, metavar="DIR")
    main(arguments.parse_args())
