"""Time `crackkit inspect` from process start, and the Python call, beside plain decoding."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import median_seconds, parser, print_table
from PIL import Image
from survey_common import copies, large_photos, new_folder, one_scale_table, small_photos, timed

import crackkit
from crackkit.scales import ScaleTable


def decode(photos):
    """Return their megapixels."""
    megapixels = 0
    for path in photos.iterdir():
        with Image.open(path) as image:
            image.load()
            megapixels += image.width * image.height / 1e6
    return megapixels


def heavily_cracked(small, scratch):
    """12 megapixels: 56 small photos of cracks, side by side."""
    tiles = [cv2.resize(cv2.imread(path), (544, 384)) for path in small[:56]]
    cv2.imwrite(
        path := scratch / "cracked.jpg", np.vstack([np.hstack(tiles[k::8]) for k in range(8)])
    )
    return path


def row(title, photos, scratch, earlier):
    """The two releases take turns, so that a drift of the machine's speed falls on both."""
    table = one_scale_table(0.1, scratch)
    options = crackkit.Options(scale=ScaleTable(table))
    command = ["inspect", photos, "--scale-table", table, "--out"]
    checkouts = [None, earlier] if earlier else [None]
    turns = [
        [timed(*command, new_folder(scratch), checkout=c) for c in checkouts] for _ in range(3)
    ]
    seconds, *earlier_s = np.median([[run.seconds for run in turn] for turn in turns], axis=0)
    megapixels, repeats = decode(photos), 3 if seconds < 3 else 1
    decode_s = median_seconds(lambda: decode(photos), repeats)
    python_s = median_seconds(
        lambda: crackkit.inspect(photos, new_folder(scratch), options=options), repeats
    )
    figures = [f"{seconds:.2f}", f"{megapixels / seconds:.1f}", f"{seconds / decode_s:.1f}"]
    peak_mb = max(turn[0].megabytes for turn in turns)
    others = (f"{s:.2f}" for s in (python_s, *earlier_s))
    return [title, f"{megapixels:.1f}", *figures, f"{peak_mb:.0f}", *others]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--earlier", type=Path, help="a checkout of another release to time")
    args = arguments.parse_args()
    large, small = large_photos(args.data), small_photos(args.data)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        crackkit.inspect(small[0], new_folder(scratch))  # loads the model
        cases = {
            "48 large photos": (large, 48),
            "1 large photo": (large[-1:], 1),
            "8 heavily cracked": ([heavily_cracked(small, scratch)], 8),
            f"{len(small)} small photos": (small, len(small)),
            "1 small photo": (small, 1),
        }
        rows = [
            row(title, copies(*case, scratch), scratch, args.earlier)
            for title, case in cases.items()
        ]
    header = ["Input", "Megapixels", "Seconds", "Megapixels/s", "Times decoding", "Peak MB"]
    header += ["Python call, seconds", *["Earlier release, seconds"] * bool(args.earlier)]
    print_table(header, rows)


if __name__ == "__main__":
    main()
