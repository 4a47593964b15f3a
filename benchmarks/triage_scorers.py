"""Each exported scorer's AUROC per tile, and the tiles that `triage` passes on with it."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import print_table

import crackkit
from crackkit.anomalies.heat import heat_map
from crackkit.anomalies.models import compile_scorer
from crackkit.inference.model_file import ModelFile
from crackkit.screening.metrics import Counts, area_under_roc
from crackkit.screening.scored_tiles import read_labelled
from crackkit.screening.tile_labels import MIN_CRACK_SHARE, UNCLEAR

# NHA12D's val and test frames that share road with a frame of another split.
OVERLAPPING = {f"CPVD_{number:02}" for number in (3, 4, 8, 9, 23)}


def row(labels, scorer):
    photos = [photo for photo in read_labelled(labels) if photo.path.stem not in OVERLAPPING]
    network, spec = compile_scorer(ModelFile.read(scorer))
    with tempfile.TemporaryDirectory() as out:
        triaged = crackkit.triage([photo.path for photo in photos], out, scorer=scorer).photos
    peaks, classes, passed = [], [], []
    for photo, result in zip(photos, triaged, strict=True):
        heat = heat_map(photo.read(), spec.input_px, network, spec)
        peaks.append(heat.tile_peaks())
        classes.append(photo.tile_classes(heat.grid.windows(), ["crack"], [MIN_CRACK_SHARE]))
        passed.append(np.isin(range(len(heat.grid)), [tile.number for tile in result.suspects]))
    known = np.concatenate(classes) != UNCLEAR
    peaks, classes, passed = (np.concatenate(own)[known] for own in (peaks, classes, passed))
    cracked = classes > 0
    rng = np.random.default_rng(0)
    draws = rng.integers(len(peaks), size=(1000, len(peaks)))
    low, high = np.percentile([area_under_roc(peaks[d], cracked[d]) for d in draws], [2.5, 97.5])
    auroc = f"{area_under_roc(peaks, cracked):.3f} ({low:.3f} to {high:.3f})"
    cells = Counts.of(passed, cracked).cells()
    return [labels.parent.name, scorer.stem, auroc, cells["Recall"], cells["True-negative rate"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="such as datasets/metu/test.json")
    parser.add_argument("scorers", type=Path, nargs="+", help="exported models")
    args = parser.parse_args()
    header = ["Set", "Scorer", "AUROC", "Cracked tiles passed on", "Sound tiles held back"]
    print_table(header, [row(args.labels, scorer) for scorer in args.scorers])


if __name__ == "__main__":
    main()
