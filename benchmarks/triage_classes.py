"""Accuracy by class of exported classifiers' vote, on test sets' tiles at the four scales."""

import argparse
from pathlib import Path

import numpy as np
from common import print_table

from crackkit.anomalies.models import compile_ensemble, read_classifiers
from crackkit.data.tile_bank import tile_bank
from crackkit.engine.config import load_config
from crackkit.engine.tasks.tile_task import cutting_of
from crackkit.screening.metrics import share_text

CONFIG = Path("configs/anomaly_triage/cpu-dinov2.yaml")


def rows(title, names, true, chosen):
    for class_id in np.unique(true):
        called = np.bincount(chosen[true == class_id], minlength=len(names))
        yield [title, names[class_id], share_text(called[class_id], called.sum()), *called]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classifier", type=Path, help="an exported one, or a folder of folds")
    parser.add_argument("tests", type=Path, nargs="+", help="such as datasets/hrcds/test.json")
    args = parser.parse_args()
    ensemble = compile_ensemble(read_classifiers([args.classifier]))
    cutting = cutting_of(load_config(CONFIG, ["INPUT.TILES.INPUT_PX", ensemble.spec.input_px]))
    names, sets = ["sound", *cutting.class_names], {}
    for test in args.tests:
        bank = tile_bank(str(test), cutting)
        chosen = [ensemble.chances(tile).argmax() for tile in bank.pixels]
        sets[test.parent.name] = np.array([bank.classes, chosen])
    sets = {"all": np.hstack(list(sets.values())), **sets}
    table = [row for title, pairs in sets.items() for row in rows(title, names, *pairs)]
    print_table(["Set", "Class", "Accuracy", *(f"Called {name}" for name in names)], table)


if __name__ == "__main__":
    main()
