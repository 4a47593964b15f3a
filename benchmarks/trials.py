"""Training the rows of a table, each once, and scoring them on test splits."""

import argparse
import json
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from common import median_seconds
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.evaluation.testing import flatten_results_dict

import crackkit
from crackkit.data.datasets import load_dataset
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.config_changes import changed
from crackkit.engine.models import build_untrained_model


@dataclass
class Trial:
    """`tests` gives each column's COCO files. The threshold is chosen on `val`."""

    folder: str
    config: str
    train: list[str]
    tests: dict[str, list[str]]
    thresholds: tuple[float, ...] = ()
    overrides: list[str] = field(default_factory=list)

    @property
    def out(self):
        return Path("output", self.folder)

    def scores(self):
        return json.loads((self.out / "trial.json").read_text())

    def untrained_model(self, class_names=("crack",)):
        cfg = load_config(Path("configs", self.config), [*self.overrides, "MODEL.DEVICE", "cpu"])
        model = build_untrained_model(changed(cfg, ["MODEL.CLASS_NAMES", class_names]))
        return model.eval().to(memory_format=torch.channels_last)


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, for a GPU")
    parser.add_argument("--only", nargs="+", default=[""], help="train folders with these words")
    parser.add_argument("--no-table", action="store_true", help="only train")
    return parser.parse_args()


def run_trials(trials, args):
    """Those without a trial.json in their folder; a killed run carries on."""
    wanted = [t for t in trials if any(word in t.folder for word in args.only)]
    wanted = [trial for trial in wanted if not (trial.out / "trial.json").exists()]
    if args.jobs > 1:
        os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for done in [pool.submit(_run, trial, args.jobs > 1) for trial in wanted]:
            done.result()
    if args.no_table:
        raise SystemExit


def inference_seconds(model, side_px=512):
    photo = np.random.default_rng(0).integers(0, 255, (side_px, side_px, 3), np.uint8)
    network = model.segmenter().network
    network(photo)
    return median_seconds(lambda: network(photo), 7)


def million_parameters(model):
    return sum(parameter.numel() for parameter in model.parameters()) / 1e6


def _run(trial, shares_the_cores):
    multiprocessing.set_start_method("fork", force=True)  # for the loaders
    settings = ["DATASETS.TRAIN", str(trial.train), "OUTPUT_DIR", str(trial.out), *trial.overrides]
    started = time.perf_counter()
    settings += ["DATALOADER.NUM_WORKERS", "1", "SOLVER.CUDA_GRAPH", "True"] * shares_the_cores
    crackkit.train(Path("configs", trial.config), settings, resume=True)
    result = {"minutes": (time.perf_counter() - started) / 60}
    weights = str(trial.out / "model_best.pth")

    def scored(*more):
        scores = crackkit.evaluate(trial.out / "config.yaml", ["MODEL.WEIGHTS", weights, *more])
        return flatten_results_dict(scores)

    def val_f1(threshold):
        scores = scored("MODEL.DENSE.THRESHOLD", str(threshold), "TEST.DEFECT_SCORES", "False")
        return np.nanmean([v for name, v in scores.items() if name.endswith("dense/F1")])

    chosen = []
    if trial.thresholds:
        result["threshold"] = max(trial.thresholds, key=val_f1)
        chosen = ["MODEL.DENSE.THRESHOLD", str(result["threshold"])]
    names = read_checkpoint(weights)["class_names"]
    for column, files in trial.tests.items():
        records = [record for name in files for record in load_dataset(name, names)]
        DatasetCatalog.register(name := f"{trial.folder}/{column}", records.copy)
        MetadataCatalog.get(name).thing_classes = names
        result[column] = scored("DATASETS.TEST", name, *chosen)
    (trial.out / "trial.json").write_text(json.dumps(result, indent=1, default=float))
