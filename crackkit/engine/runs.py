"""A training or evaluation run, from a config file to its scores."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
from detectron2.config import CfgNode
from detectron2.engine import default_setup
from detectron2.utils.env import seed_all_rng
from detectron2.utils.logger import setup_logger

from crackkit.data.datasets import load_dataset
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.engine.trainer import Trainer
from crackkit.errors import CrackkitError


def train(
    config_file: str | Path, overrides: Sequence[str] = (), *, resume: bool = False
) -> dict[str, Any]:
    """Train, and return the last scores on `DATASETS.TEST`."""
    cfg = load_config(Path(config_file), overrides)
    last = _last_checkpoint(cfg)
    if not resume and any(Path(cfg.OUTPUT_DIR).glob("*.pth")):
        raise CrackkitError(
            f"{cfg.OUTPUT_DIR} holds an earlier run. Add --resume, or set another OUTPUT_DIR."
        )
    steps_done = read_checkpoint(last)["iteration"] + 1 if last else 0
    if steps_done >= cfg.SOLVER.MAX_ITER:
        return evaluate(config_file, overrides, resume=True)
    for name in cfg.DATASETS.TEST:
        load_dataset(name, cfg.MODEL.CLASS_NAMES)  # fail now, not after the training
    default_setup(cfg, Namespace())
    setup_logger(cfg.OUTPUT_DIR, name="crackkit")
    if cfg.SEED >= 0:
        seed_all_rng(cfg.SEED + steps_done)  # or a resumed run would replay its first batches
    cv2.setNumThreads(0)  # its threads would fight torch's, and do not survive a loader's fork
    trainer = Trainer(cfg)
    trainer.resume_or_load(resume)
    trainer.train()
    return trainer.results


def evaluate(
    config_file: str | Path, overrides: Sequence[str] = (), *, resume: bool = False
) -> dict[str, Any]:
    """Score `MODEL.WEIGHTS`, or with `resume` the run's last checkpoint. Writes nothing."""
    cfg = load_config(Path(config_file), overrides)
    if not cfg.DATASETS.TEST:
        raise CrackkitError("DATASETS.TEST is empty, so there is nothing to score. Name a dataset.")
    setup_logger()
    model = load_trained_model(cfg, (resume and _last_checkpoint(cfg)) or cfg.MODEL.WEIGHTS)
    return dict(Trainer.test(cfg, model))


def _last_checkpoint(cfg: CfgNode) -> str | None:
    pointer = Path(cfg.OUTPUT_DIR, "last_checkpoint")
    return str(pointer.with_name(pointer.read_text().strip())) if pointer.exists() else None
