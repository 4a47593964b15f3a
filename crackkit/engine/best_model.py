"""Keeping the weights that validate best."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from detectron2.evaluation.testing import flatten_results_dict

from crackkit.engine.checkpoint import StrictCheckpointer, read_checkpoint
from crackkit.evaluation.dense_evaluator import mean_of_known


def keep_if_best(
    checkpointer: StrictCheckpointer, results: dict[str, Any], metric: str, iteration: int
) -> None:
    """Write `model_best.pth` if the mean of `metric` over the datasets beats the one stored in it.

    Detectron2's own hook forgets its best score on resume, and redirects `last_checkpoint`.
    """
    scores = flatten_results_dict(results)
    wanted = [value for name, value in scores.items() if f"/{name}".endswith(f"/{metric}")]
    score = mean_of_known(wanted)
    path = Path(checkpointer.save_dir, "model_best.pth")
    if score > (read_checkpoint(str(path))["score"] if path.exists() else -np.inf):
        checkpointer.save_weights(path, score=score, iteration=iteration)
        logging.getLogger(__name__).info("Best %s so far, %.4f: saved %s", metric, score, path)
