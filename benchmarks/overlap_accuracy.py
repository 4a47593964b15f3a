"""Whether overlapping views of a large photo give the crack length of the whole."""

import shutil
import tempfile
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from common import parser, print_table
from synthetic.overlapping import camera, photographed

import crackkit
from crackkit.io.read import read_photo
from crackkit.io.write import write_jpeg
from crackkit.scales import ScaleTable
from crackkit.structures.scale import Scale

PHOTOS = (
    *("photos/IMG_3691.JPG", "photos/floor-branching.jpg", "photos/floor.jpg"),
    *("photos/panel-with-gauge.JPG", "panel-again/panel.JPG"),
)
GRIDS = (3, 2), (4, 3)
FADE_PX = 60


def faded(rgb):
    """Into its mean colour at the edge, which views that reach beyond it would take for a crack."""
    x, y = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in rgb.shape[1::-1])
    weights = (np.minimum(x, y[:, None]) / FADE_PX).clip(max=1).astype(np.float32)
    return cv2.blendLinear(rgb, np.full_like(rgb, cv2.mean(rgb)[:3]), weights, 1 - weights)


def cut(surface, mask, grid, folder, rng):
    """Views that overlap by a third or more, row by row. Returns each one's mm per pixel.

    A pixel of the surface stands for a millimetre. Only the first view is square on.
    """
    whole_xy, grid = np.array(surface.shape[1::-1]), np.array(grid)
    part_xy = whole_xy / (1 + (grid - 1) * 2 / 3)
    size_xy, scales = tuple((1.1 * part_xy).astype(int).tolist()), {}
    for k, place in enumerate(product(range(grid[1]), range(grid[0]))):
        middle_xy = part_xy * (0.5 + np.array(place[::-1]) * 2 / 3)
        zoom, tilt_deg = rng.uniform(0.7, 1), rng.uniform(0, 15) * bool(k)
        to_view = camera(
            middle_xy, size_xy, zoom, tilt_deg, rng.uniform(0, 360), rng.uniform(-6, 6)
        )
        write_jpeg(
            folder / f"photos/{k:02}.jpg", photographed(surface, to_view, size_xy, zoom, rng)
        )
        (folder / "masks").mkdir(exist_ok=True)
        solid = cv2.warpPerspective(mask, to_view, size_xy) > 100
        cv2.imwrite(str(folder / f"masks/{k:02}.png"), solid * np.uint8(255))
        at_xy = cv2.perspectiveTransform(np.array([[size_xy]]) / 2 - 0.5, np.linalg.inv(to_view))[0]
        scales[f"{k:02}"] = Scale(to_view, "", 1).mm2_per_px(at_xy)[0] ** -0.5
    return scales


def change(length, whole):
    return f"{100 * (length / whole - 1):+.1f}%"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a new folder for the views and results")
    args = arguments.parse_args()
    work, rng = args.keep or Path(tempfile.mkdtemp()), np.random.default_rng(0)
    rows, sums, scale_errors = [], np.zeros((len(GRIDS), 4)), []
    for name in PHOTOS:
        surface, own = faded(read_photo(args.data / "files" / name)), work / Path(name).stem
        write_jpeg(own / "whole.jpg", surface, 95)
        whole = crackkit.inspect(own / "whole.jpg", own / "whole").crack_length()
        mask = np.uint8(255) * (cv2.imread(str(own / "whole/masks/whole.jpg.png"), 0) == 255)
        for grid, total in zip(GRIDS, sums, strict=True):
            folder = own / f"{grid[0]}x{grid[1]}"
            scales = cut(surface, mask, grid, folder, rng)
            (folder / "scale.csv").write_text(f"image,mm_per_px\n00,{scales['00']}\n")
            options = crackkit.Options(scale=ScaleTable(folder / "scale.csv"))
            found = crackkit.inspect(folder / "photos", folder / "found", options=options)
            given = crackkit.measure_masks(
                folder / "masks", folder / "given", photos=folder / "photos", options=options
            )
            added = sum(crack.length_mm for crack in found.cracks)
            lengths = [whole, added, found.crack_length(), given.crack_length()]
            total += lengths
            joined = f"{len(found.images) - len(found.failed)} of {len(found.images)}"
            rows.append([Path(name).name, joined, *(change(own, whole) for own in lengths[1:])])
            scale_errors += [
                (
                    100 * abs(image.mm_per_px / scales[image.image[:2]] - 1),
                    image.scale_uncertainty_percent,
                )
                for image in found.images
                if image.scale_from
            ]
    for grid, (whole, *lengths) in zip(GRIDS, sums, strict=True):
        rows.append(["All", f"{np.prod(grid)} each", *(change(own, whole) for own in lengths)])
    print_table(["Photo", "Views joined", "Rows added up", "Counted once", "With one mask"], rows)
    errors, stated = np.array(scale_errors).T
    print(
        f"Carried scales: {len(errors)}, off by {errors.max():.2f}% at most. The stated error is "
        f"{stated.min():.2f} to {stated.max():.2f}%, and holds for {(errors <= stated).sum()}."
    )
    if not args.keep:
        shutil.rmtree(work)


if __name__ == "__main__":
    main()
