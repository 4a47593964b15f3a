"""Keeping the weights that validate best."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from detectron2.evaluation.testing import flatten_results_dict

from crackkit.datasets.scores import mean_of_known
from crackkit.engine.checkpoint import StrictCheckpointer, read_checkpoint

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """Weights that are kept or replaced together.

    Attributes:
        metrics: The scores whose mean judges them. Lower is better if they end in "loss".
        prefix: The start of their names. A weight belongs to the last part that it matches.
        wins_ties: Whether later weights are the better ones where validation cannot tell.
    """

    metrics: Sequence[str]
    prefix: str = ""
    wins_ties: bool = False

    def score(self, scores: dict[str, float]) -> float:
        """The mean over its metrics and over the datasets."""
        ends = tuple(f"/{metric}" for metric in self.metrics)
        return mean_of_known(value for name, value in scores.items() if f"/{name}".endswith(ends))

    def beats(self, score: float, best: float) -> bool:
        """Whether a `score` takes the place of the `best` so far. Either may be NaN."""
        if self.prefix or self.wins_ties:  # a class that validation lacks has an F1 of 0 or none
            score, best = np.nan_to_num([score, best])
        sign = -1 if self.metrics[0].endswith("loss") else 1
        is_better = sign * score > sign * best or (self.wins_ties and score == best)
        return bool(is_better or np.isnan(best))


def keep_if_best(
    checkpointer: StrictCheckpointer, results: dict[str, Any], parts: Sequence[Part], iteration: int
) -> bool:
    """Put each of the `parts` into `model_best.pth` if it beats the one stored there.

    Detectron2's own hook forgets its best score on resume, and redirects `last_checkpoint`.
    """
    path, flat = Path(checkpointer.save_dir, "model_best.pth"), flatten_results_dict(results)
    scores, weights = [part.score(flat) for part in parts], checkpointer.model.state_dict()
    stored = read_checkpoint(str(path)) if path.exists() else {"model": weights}
    bests = stored.get("part_scores", [stored.get("score")] * len(parts))
    kept, is_any_best = dict(stored["model"]), False
    for k, (part, score) in enumerate(zip(parts, scores, strict=True)):
        is_best = bests[k] is None or part.beats(score, bests[k])
        source = weights if is_best else stored["model"]
        kept |= {key: value for key, value in source.items() if key.startswith(part.prefix)}
        bests[k], is_any_best = score if is_best else bests[k], is_any_best or is_best
        note = f", the best so far: saved {path}" * is_best
        _log.info("Validation %s %.4f%s", ", ".join(part.metrics), score, note)
    if is_any_best:
        best = {"score": mean_of_known(bests), "part_scores": bests, "iteration": iteration}
        checkpointer.save_weights(path, model=kept, **best)
    return is_any_best
