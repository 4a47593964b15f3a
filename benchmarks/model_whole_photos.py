"""Score `crackkit inspect` on SDNET2018's whole 16-megapixel photos, by their authors' tiles."""

import tempfile
from collections import Counter

import numpy as np
from common import parser, print_table

import crackkit
from crackkit.data.sdnet import TILE_PX, cracked_tiles
from crackkit.weights import SHIPPED_MODEL

FEWEST_PX = 40  # of crack in a tile, for it to count as marked


def scores(folder, model):
    """For each tier, the tiles that it marks; and the photos whose widest point is on a crack."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as out:
        crackkit.inspect(folder, out, model=model)
        survey = crackkit.open_survey(out)
        for image in survey.images:
            is_cracked = cracked_tiles(folder / image.image)
            marked_px, findings = np.zeros(is_cracked.shape), survey.record(image.image).findings
            for status in ("found", "possible"):
                for finding in findings:
                    if finding.status == status and finding.category == "crack":
                        rows, columns = finding.outline.pixels()
                        np.add.at(marked_px, (rows // TILE_PX, columns // TILE_PX), 1)
                counts[status, "marked"] += np.count_nonzero(marked_px > FEWEST_PX)
                counts[status, "right"] += np.count_nonzero(marked_px[is_cracked] > FEWEST_PX)
            counts.update(photos=1, cracked=is_cracked.sum())
            if cracks := [defect for defect in image.defects if defect.max_width_px]:
                widest = max(cracks, key=lambda crack: crack.max_width_px)
                x, y = (int(at // TILE_PX) for at in (widest.max_width_x_px, widest.max_width_y_px))
                counts["widest"] += int(is_cracked[y, x])
    return counts


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", default=SHIPPED_MODEL)
    args = arguments.parse_args()
    counts = scores(args.data / "open/sdnet/val/images", args.model)
    print_table(
        ["Tiles marked by", "Precision", "Recall"],
        [
            [name, *(f"{counts[status, 'right'] / of:.2f}" for of in totals)]
            for status, name in (("found", "Found cracks"), ("possible", "Possible ones too"))
            for totals in [(counts[status, "marked"], counts["cracked"])]
        ],
    )
    print(f"The widest point is in a cracked tile in {counts['widest']} of {counts['photos']}.")
