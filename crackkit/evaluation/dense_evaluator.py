"""Detectron2's view of `scores`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from crackkit.evaluation.scores import count_matches, pooled_scores
from crackkit.evaluation.verdicts import mean_of_known


class DenseEvaluator(DatasetEvaluator):
    """Scores label maps at native size: `dense` is the mean over classes."""

    def __init__(self, class_names: Sequence[str]) -> None:
        self._class_names = class_names
        self.reset()

    def metric_names(self) -> list[str]:
        """The results for which higher is better."""
        classes = [f"class_{name}" for name in self._class_names if len(self._class_names) > 1]
        scores = [name for name in pooled_scores([]) if name != "flagged"]
        names = [f"{task}/{score}" for task in ("dense", *classes) for score in scores]
        return [*names, "verdict/F1", "verdict/log_loss"]

    def reset(self) -> None:
        self._counts: list[list[Counter[str]]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        class_ids = range(1, len(self._class_names) + 1)
        for example, output in zip(inputs, outputs, strict=True):
            predicted, true = output["labels"], example["sem_seg"].numpy()
            self._counts.append([count_matches(predicted, true, k) for k in class_ids])

    def evaluate(self) -> dict[str, dict[str, float]] | None:
        counts = [image for part in comm.gather(self._counts) for image in part]
        if not comm.is_main_process():
            return None
        by_class = [pooled_scores(of_class) for of_class in zip(*counts, strict=True)]
        results = {
            "dense": {name: mean_of_known([s[name] for s in by_class]) for name in by_class[0]}
        }
        if len(by_class) > 1:
            for class_name, scores in zip(self._class_names, by_class, strict=True):
                results[f"class_{class_name}"] = scores
        return results
