"""A training or evaluation run, from a config file to its scores."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import torch
from detectron2.config import CfgNode
from detectron2.engine import launch
from detectron2.utils import comm
from detectron2.utils.env import seed_all_rng

from crackkit.cores import core_count
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.config_changes import changed
from crackkit.engine.fitting import fitted_to_data, fitted_to_weights
from crackkit.engine.logs import logging_to
from crackkit.engine.models import load_trained_model
from crackkit.engine.tasks import task_of
from crackkit.engine.trainer import Trainer
from crackkit.errors import CrackkitError
from crackkit.io.files import read_text, replacing


def train(
    config_file: str | Path,
    overrides: Sequence[str] = (),
    *,
    resume: bool = False,
    num_gpus: int = 1,
    num_machines: int = 1,
    machine_rank: int = 0,
    dist_url: str = "auto",
) -> dict[str, Any]:
    """Train a model into its config's `OUTPUT_DIR`.

    Args:
        config_file: A YAML file, such as those in `configs/`.
        overrides: Config keys and their values in turn, as on the command line.
        resume: Whether to go on from the run's last checkpoint.
        num_gpus: How many each machine uses. It is 1 on a CPU too.
        num_machines: How many machines train together.
        machine_rank: Which of them this is, from 0.
        dist_url: With several machines, `tcp://FIRST_MACHINE:PORT`.

    Returns:
        The last scores on `DATASETS.TEST`; for several stages or folds, by their folder.
    """
    cfg = load_config(Path(config_file), overrides)
    _check_launch(cfg, num_gpus, num_machines, dist_url)
    out, stages = Path(cfg.OUTPUT_DIR), task_of(cfg).stages(cfg)
    if not resume and any(any((out / folder).glob("*.pth")) for folder, _ in stages):
        raise CrackkitError(f"{out} holds an earlier run. Add --resume, or set another OUTPUT_DIR.")
    minutes, scores = cfg.SOLVER.MAX_MINUTES / len(stages), {}
    for folder, settings in stages:
        stage = changed(cfg, ["OUTPUT_DIR", out / folder, "SOLVER.MAX_MINUTES", minutes, *settings])
        launch(_train_stage, num_gpus, num_machines, machine_rank, dist_url, args=(stage,))
        if machine_rank == 0:
            scores[folder] = json.loads(read_text(out / folder / "scores.json"))
    return scores.get("", scores)


def evaluate(
    config_file: str | Path, overrides: Sequence[str] = (), *, resume: bool = False
) -> dict[str, Any]:
    """Score `MODEL.WEIGHTS` on `DATASETS.TEST`. Nothing is written.

    Args:
        config_file: A YAML file, such as a run's `config.yaml`.
        overrides: Config keys and their values in turn, as on the command line.
        resume: Whether to score the last checkpoint in `OUTPUT_DIR` instead.

    Returns:
        Groups of scores, such as `{"dense": {"F1": ...}}`; for several datasets, by dataset.
    """
    cfg = load_config(Path(config_file), overrides)
    if not cfg.DATASETS.TEST:
        raise CrackkitError("DATASETS.TEST is empty, so there is nothing to score. Name a dataset.")
    weights = (resume and _last_checkpoint(cfg)) or cfg.MODEL.WEIGHTS
    cfg = fitted_to_weights(cfg, weights)
    cv2.setNumThreads(0)  # its threads do not survive a loader's fork
    with logging_to(None):
        return dict(Trainer.test(cfg, load_trained_model(cfg, weights)))


def _train_stage(cfg: CfgNode) -> None:
    """Runs in each process. Results come back in scores.json, as `launch` returns nothing."""
    out, last = Path(cfg.OUTPUT_DIR), _last_checkpoint(cfg)
    cfg = fitted_to_weights(cfg, last) if last else fitted_to_data(cfg)
    for name in cfg.DATASETS.TEST:
        Trainer.build_test_loader(cfg, name)  # fail now, not after the training
    steps_done = read_checkpoint(last)["iteration"] + 1 if last else 0
    # Or a resumed run would replay its first batches.
    seed_all_rng(cfg.SEED + steps_done + comm.get_rank() if cfg.SEED >= 0 else None)
    cv2.setNumThreads(0)  # its threads would fight torch's, and do not survive a loader's fork
    torch.backends.cudnn.benchmark = cfg.CUDNN_BENCHMARK
    threads = torch.get_num_threads()
    torch.set_num_threads(max(min(threads, core_count() - cfg.DATALOADER.NUM_WORKERS), 1))
    out.mkdir(parents=True, exist_ok=True)
    try:
        with logging_to(out / "log.txt" if comm.is_main_process() else None):
            results = _trained(cfg)
    finally:
        torch.set_num_threads(threads)
    if comm.is_main_process():
        _write(out / "scores.json", json.dumps(results, indent=2, default=float))


def _trained(cfg: CfgNode) -> dict[str, Any]:
    trainer = Trainer(cfg)
    trainer.resume_or_load()
    if trainer.is_finished(trainer.start_iter):
        return dict(trainer.test(cfg, trainer.model))
    if comm.is_main_process():
        _write(Path(cfg.OUTPUT_DIR, "config.yaml"), cfg.dump())
        logging.getLogger(__name__).info(
            "Training %s for %s on %s, into %s",
            *(cfg.MODEL.META_ARCHITECTURE, ", ".join(cfg.MODEL.CLASS_NAMES)),
            *(cfg.MODEL.DEVICE, cfg.OUTPUT_DIR),
        )
    trainer.train()
    return trainer.validation.results


def _check_launch(cfg: CfgNode, num_gpus: int, num_machines: int, dist_url: str) -> None:
    if min(num_gpus, num_machines) < 1:
        raise CrackkitError("--num-gpus and --num-machines must be 1 or more, on a CPU too.")
    if (processes := num_gpus * num_machines) == 1:
        return
    if num_gpus > (usable := torch.cuda.device_count() * (cfg.MODEL.DEVICE == "cuda")):
        raise CrackkitError(
            f"Each of several processes needs a GPU, but {usable} of {num_gpus} are usable here. "
            "Leave out --num-gpus and --num-machines."
        )
    if cfg.SOLVER.IMS_PER_BATCH % processes:
        raise CrackkitError(f"SOLVER.IMS_PER_BATCH must be a multiple of the {processes} GPUs.")
    if num_machines > 1 and dist_url == "auto":
        raise CrackkitError("Several machines need --dist-url tcp://FIRST_MACHINE:PORT.")


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _last_checkpoint(cfg: CfgNode) -> str | None:
    pointer = Path(cfg.OUTPUT_DIR, "last_checkpoint")
    return str(pointer.with_name(pointer.read_text().strip())) if pointer.exists() else None
