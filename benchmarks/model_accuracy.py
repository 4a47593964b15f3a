"""Score what `crackkit inspect` reports, with its defaults, on public sets."""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import parser, print_table

from crackkit.data.cracknet_sets import hrcds_masks, mask_of, photo_with_polygons
from crackkit.datasets.scores import count_matches, pooled_scores
from crackkit.io.read import read_mask_values
from crackkit.measure.thinning import thin
from crackkit.weights import SHIPPED_MODEL

HEADLINE = {
    **dict.fromkeys(["deepcrack", "cfd", "crack500", "masonry"], "F1"),
    **dict.fromkeys(["uav75", "nha12d"], "clIoU"),
    "sound-walls": "flagged",
}
# By set and category, the true mask of a photo.
AREAS = {
    "pothole": {"pothole": lambda photo: photo_with_polygons(photo)[1]},
    "corrosion": {"corrosion": mask_of},
    "peer": {"spalling": lambda photo: mask_of(photo, "masks_spalling")},
    "dnit": {"pothole": lambda photo: mask_of(photo, "masks_pothole")},
    "hrcds": {
        name: lambda photo, name=name: hrcds_masks(photo)[name]
        for name in ("spalling", "rebar", "corrosion")
    },
}
CRACK_SETS = [*HEADLINE, "peer", "dnit", "facades"]
COLUMNS = ["cracked", "precision", "recall", "F1", "clIoU", "line precision", "line recall"]
COLUMNS += ["no crack found", "clean", "sound", "flagged", "with anything"]


def listed(out, table):
    """The images that have a row in the table. Releases up to 0.4 wrote no possible.csv."""
    if not (path := Path(out, f"{table}.csv")).exists():
        return set()
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return {row["image"] for row in csv.DictReader(stream)}


def found_mask(out, photo, category="crack"):
    run = Path(out, "run.json")  # the peers write only masks
    value = json.loads(run.read_text())["mask_values"].get(category) if run.exists() else 255
    return read_mask_values(Path(out, "masks", f"{photo.name}.png")) == value


def scores_of_masks(split_dir, out):
    """The cracks' pooled scores, and how many photos of each kind have something reported."""
    counts, photos, found_px = [], Counter(), 0
    reported = listed(out, "defects")
    doubted = listed(out, "possible")
    # Some sets name their masks by class. Their photos without a crack show other damage.
    has_classes = (split_dir / "masks_crack").exists()
    folder = "masks_crack" if has_classes else "masks"
    for photo in sorted((split_dir / "images").iterdir()):
        found = found_mask(out, photo)
        true = mask_of(photo, folder) if (split_dir / folder).exists() else np.zeros_like(found)
        is_flagged = found.any() or photo.name in reported
        has_anything = is_flagged or photo.name in doubted
        if true.any():
            photos.update(cracked=1, clean=not has_anything, **{"no crack found": not found.any()})
        elif not has_classes:
            photos.update(sound=1, flagged=is_flagged, **{"with anything": has_anything})
        elif split_dir.parent.name == "peer":
            continue
        counts.append(count_matches(found.view(np.uint8), true.view(np.uint8)))
        found_px += np.count_nonzero(thin(found))
    total = sum(counts, Counter())
    hits, missed = total["line_true_positive"], total["line_missed"]
    by_length = {
        "line precision": 1 - total["line_wrong"] / found_px if found_px and hits else np.nan,
        "line recall": hits / (hits + missed) if hits + missed else np.nan,
    }
    shares = {k: photos[k] / (photos["sound"] or np.nan) for k in ("flagged", "with anything")}
    counted = {name: int(photos[name]) for name in ("cracked", "no crack found", "clean", "sound")}
    return pooled_scores(counts) | by_length | shares | counted


def area_scores(split_dir, out, category, truth):
    """Pooled precision, recall and IoU. In a mask, a bar or rust hides the spall round it."""
    hits = found_px = true_px = 0
    for photo in sorted((split_dir / "images").iterdir()):
        found, true = found_mask(out, photo, category), truth(photo)
        if category == "spalling" and split_dir.parent.name == "peer":  # its spalls include bars
            found |= found_mask(out, photo, "rebar")
        hits += np.count_nonzero(found & true)
        found_px, true_px = found_px + found.sum(), true_px + true.sum()
    return [hits / (found_px or np.nan), hits / true_px, hits / (found_px + true_px - hits)]


def inspect(split_dir, model, out):
    command = ["crackkit", "inspect", split_dir / "images", "--out", out, "--model", model]
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)


def score(split_dir, model):
    with tempfile.TemporaryDirectory() as out:
        inspect(split_dir, model, out)
        return scores_of_masks(split_dir, out)


def cell(value):
    if isinstance(value, int):
        return value
    return "" if np.isnan(value) else f"{value:.3f}"


def main(args):
    cracks, areas = {}, []
    for name in args.sets:
        split = {"test": "valid", "val": "train"}[args.split] if name == "pothole" else args.split
        for split_dir in args.data.glob(f"*/{name}/{split}"):
            with tempfile.TemporaryDirectory() as out:
                inspect(split_dir, args.model, out)
                if name in CRACK_SETS:
                    cracks[name] = scores_of_masks(split_dir, out)
                for category, truth in AREAS.get(name, {}).items():
                    scores = area_scores(split_dir, out, category, truth)
                    areas.append([name, category, *map(cell, scores)])
    if not cracks and not areas:
        sys.exit(f"{args.data} has none of these sets. datasets/README.md gives the layout.")
    rows = [[name, *(cell(scores[key]) for key in COLUMNS)] for name, scores in cracks.items()]
    print_table(["Set", *COLUMNS], rows)
    print_table(["Set", "Category", "Precision", "Recall", "IoU"], areas)
    clean, total = (sum(scores[key] for scores in cracks.values()) for key in ("clean", "cracked"))
    print(f"{clean} of {total} cracked photos ({clean / max(total, 1):.1%}) come back clean.")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", default=SHIPPED_MODEL)
    arguments.add_argument("--split", default="test", choices=["test", "val"])
    arguments.add_argument("--sets", nargs="+", default=list(dict.fromkeys([*CRACK_SETS, *AREAS])))
    main(arguments.parse_args())
