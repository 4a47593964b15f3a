"""Training the rows of a table, each once, and scoring them on test splits."""

import argparse
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch
from common import median_seconds
from detectron2.evaluation.testing import flatten_results_dict

import crackkit
from crackkit.data.datasets import load_dataset
from crackkit.data.mapper import label_map, read_labelled_photo
from crackkit.engine.config import load_config
from crackkit.engine.config_changes import changed
from crackkit.engine.fitting import fitted_to_weights
from crackkit.engine.models import build_untrained_model, load_trained_model
from crackkit.engine.trainer import Trainer


@dataclass
class Trial:
    """`tests` gives each column's COCO files. Thresholds are chosen on `val`."""

    folder: str
    config: str
    train: list[str]
    tests: dict[str, list[str]]
    thresholds: tuple[float, ...] = ()
    overrides: list[str] = field(default_factory=list)
    mask_thresholds: tuple[float, ...] = (0.5,)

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


def f1_by_threshold(segmenter, files, thresholds):
    """Pooled over the files, of the first class. Each image goes through the network once."""
    hits, totals = np.zeros((2, len(thresholds)))
    for record in (r for name in files for r in load_dataset(name, segmenter.spec.class_names)):
        scores, true = segmenter.find(read_labelled_photo(record)).scores, label_map(record) == 1
        for k, threshold in enumerate(thresholds):
            cut = replace(segmenter, spec=replace(segmenter.spec, threshold=threshold))
            found = cut.findings(scores).labels == 1
            hits[k] += np.count_nonzero(found & true)
            totals[k] += np.count_nonzero(found) + np.count_nonzero(true)
    return 2 * hits / totals


def _run(trial, shares_a_gpu):
    multiprocessing.set_start_method("fork", force=True)  # for the loaders
    settings = ["DATASETS.TRAIN", str(trial.train), "OUTPUT_DIR", str(trial.out), *trial.overrides]
    settings += ["DATALOADER.NUM_WORKERS", "1", "SOLVER.CUDA_GRAPH", "True"] * shares_a_gpu
    crackkit.train(Path("configs", trial.config), settings, resume=True)
    _score(trial)


def _tuned(trial, mask_threshold):
    """The model at its best threshold, after its F1 on `val`."""
    settings = [*trial.overrides, "MODEL.ROI_MASK_HEAD.PIXEL_THRESHOLD", str(mask_threshold)]
    weights = str(trial.out / "model_best.pth")
    cfg = fitted_to_weights(load_config(trial.out / "config.yaml", settings), weights)
    model = load_trained_model(cfg, weights).to(memory_format=torch.channels_last)
    if not trial.thresholds:
        return 0, cfg, model, {}
    f1s = f1_by_threshold(model.segmenter(), cfg.DATASETS.TEST, trial.thresholds)
    model.spec = replace(model.spec, threshold=trial.thresholds[f1s.argmax()])
    return f1s.max(), cfg, model, {"threshold": model.spec.threshold, "masks": mask_threshold}


def _score(trial):
    choices = (_tuned(trial, threshold) for threshold in trial.mask_thresholds)
    _, cfg, model, result = max(choices, key=lambda choice: choice[0])
    evaluators = {column: Trainer.build_evaluator(cfg, column) for column in trial.tests}
    for evaluator in evaluators.values():
        evaluator.reset()
    # A file that is in several columns goes through the network once.
    for name in dict.fromkeys(name for files in trial.tests.values() for name in files):
        for batch in Trainer.build_test_loader(cfg, name):
            with torch.no_grad():
                outputs = model(batch)
            for column in (column for column, files in trial.tests.items() if name in files):
                evaluators[column].process(batch, outputs)
    result |= {column: flatten_results_dict(e.evaluate()) for column, e in evaluators.items()}
    (trial.out / "trial.json").write_text(json.dumps(result, indent=1, default=float))
