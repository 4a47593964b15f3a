"""The time and memory of comparing two surveys, beside those of inspecting one."""

import tempfile
from itertools import islice, product
from pathlib import Path

import numpy as np
from common import parser, print_table
from survey_common import large_photos, new_folder, rows, timed
from synthetic.revisits import revisit

from crackkit.io.read import read_photo
from crackkit.io.write import write_jpeg

SETS = {
    "small": lambda data: sorted(data.glob("research/deepcrack/*/images/*")),
    "road": lambda data: sorted(data.glob("research/nha12d/*/images/*")),
    "large": large_photos,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--set", choices=SETS, default="small", help="0.2, 2 or 10 megapixels")
    arguments.add_argument("--photos", type=int, default=500, help="at most twice the set's")
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the inputs for reruns")
    args = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.keep or Path(scratch)) / f"{args.set}-{args.photos}"
        if not (work / "before/run.json").exists():
            prepare(SETS[args.set](args.data), args.photos, work)
        after, out = new_folder(scratch), new_folder(scratch)
        runs = {
            "inspect": timed("inspect", work / "after-photos", "--out", after),
            "compare": timed("compare", work / "before", after, "--out", out),
        }
        count, changes = len(rows(after / "images.csv")), rows(out / "changes.csv")
    print_table(
        ["Command", "Photos", "Seconds", "CPU seconds", "Peak MB"],
        [
            [name, count, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"]
            for name, run in runs.items()
        ],
    )
    kinds, counts = np.unique([row["change"] for row in changes], return_counts=True)
    print_table(kinds, [counts])


def prepare(photos, count, work):
    """The second visit sees each photo anew, in another order. A mirror image is another place."""
    rng = np.random.default_rng(0)
    names = rng.permutation(count)
    for k, (step, photo) in enumerate(islice(product((1, -1), photos), count)):
        rgb = np.ascontiguousarray(read_photo(photo)[:, ::step])
        write_jpeg(work / f"before-photos/{k:04}.jpg", rgb, 90)
        write_jpeg(
            work / f"after-photos/{names[k]:04}.jpg", revisit(rng, np.float32(rgb), 10, 0.95)[0], 90
        )
    timed("inspect", work / "before-photos", "--out", work / "before")


if __name__ == "__main__":
    main()
