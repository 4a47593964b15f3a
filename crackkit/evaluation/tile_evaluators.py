"""Scores of the networks that judge whole tiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm
from scipy.special import log_softmax

from crackkit.screening.metrics import Counts, area_under_roc


class _TileEvaluator(DatasetEvaluator):
    def __init__(self, class_names: Sequence[str]) -> None:
        self._class_names = class_names
        self.reset()

    def reset(self) -> None:
        self._seen: list[tuple[int, dict[str, np.ndarray]]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for example, output in zip(inputs, outputs, strict=True):
            self._seen.append((example["class_id"], {k: v.numpy() for k, v in output.items()}))

    def evaluate(self) -> dict[str, dict[str, float]] | None:
        seen = [tile for part in comm.gather(self._seen) for tile in part]
        if not comm.is_main_process():
            return None
        if not seen:  # a small dataset has no photo in some folds
            return {}
        outputs = {key: np.array([output[key] for _, output in seen]) for key in seen[0][1]}
        return {"tiles": self._scores(np.array([class_id for class_id, _ in seen]), **outputs)}

    def _scores(self, classes: np.ndarray, *args: Any, **outputs: Any) -> dict[str, float]:
        raise NotImplementedError


class ClassifierEvaluator(_TileEvaluator):
    """Recall, precision and their kin are of any defect against sound, with no offset."""

    def metric_names(self) -> list[str]:
        return [f"tiles/{name}" for name in ("loss", "accuracy", "mean_accuracy", "AUROC", "F1")]

    def _scores(self, classes: np.ndarray, logits: np.ndarray) -> dict[str, float]:
        log_chances, chosen = log_softmax(logits, axis=1), logits.argmax(axis=1)
        counts = Counts.of(chosen > 0, classes > 0)
        of_class = {
            f"accuracy_{name}": float((chosen[classes == k] == k).mean())
            for k, name in enumerate(["sound", *self._class_names])
            if k in classes
        }
        return {
            "loss": float(-log_chances[np.arange(len(classes)), classes].mean()),
            "accuracy": float((chosen == classes).mean()),
            "mean_accuracy": float(np.mean(list(of_class.values()))),
            **of_class,
            "AUROC": area_under_roc(logits[:, 1:].max(axis=1) - logits[:, 0], classes > 0),
            "precision": counts.precision,
            "recall": counts.recall,
            "true_negative_rate": counts.true_negative_rate,
            "F1": counts.f1,
        }


class ScorerEvaluator(_TileEvaluator):
    """The loss is of the sound tiles, so a set without defect labels has one too."""

    def metric_names(self) -> list[str]:
        return ["tiles/loss", "tiles/AUROC"]

    def _scores(
        self, classes: np.ndarray, score: np.ndarray, error: np.ndarray
    ) -> dict[str, float]:
        loss = float(error[classes == 0].mean()) if 0 in classes else np.nan
        return {"loss": loss, "AUROC": area_under_roc(score, classes > 0)}
