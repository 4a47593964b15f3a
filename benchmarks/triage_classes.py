"""Accuracy by class of the folds' vote, on a test set's tiles at the four scales."""

import argparse
from pathlib import Path

import numpy as np
from common import print_table
from screening_stage_scores import torch_network, trained_model

from crackkit.anomalies.voters import Voters
from crackkit.data.tile_bank import tile_bank
from crackkit.engine.config import load_config
from crackkit.engine.tasks.tile_task import cutting_of
from crackkit.screening.metrics import share_text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path, help="such as datasets/hrcds/test.json")
    parser.add_argument("run", type=Path, help="the OUTPUT_DIR that holds fold0, fold1, ...")
    args = parser.parse_args()
    folds = sorted(args.run.glob("fold*"))
    models = [trained_model(fold, "model_best.pth") for fold in folds]
    voters = Voters([torch_network(model) for model in models], models[0].spec)
    bank = tile_bank(str(args.test), cutting_of(load_config(folds[0] / "config.yaml")))
    chosen = np.array([voters.chances(tile).argmax() for tile in bank.pixels])
    names, rows = ["sound", *voters.spec.class_names], []
    for class_id, name in enumerate(names):
        own = bank.classes == class_id
        called = np.bincount(chosen[own], minlength=len(names))
        photos = len(set(bank.photo_ranks[own]))
        rows.append([name, photos, share_text(called[class_id], own.sum()), *called])
    print_table(["Class", "Photos", "Accuracy", *(f"Called {name}" for name in names)], rows)


if __name__ == "__main__":
    main()
