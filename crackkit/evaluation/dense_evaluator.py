"""Detectron2's view of the pixel, verdict and defect scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from crackkit.datasets.average_precision import AP_NAMES
from crackkit.datasets.scores import count_matches, mean_of_known, mean_scores, pooled_scores
from crackkit.datasets.size_errors import MaskSize, mask_size, size_errors
from crackkit.evaluation.instance_evaluator import InstanceEvaluator
from crackkit.evaluation.predictions import predicted_labels
from crackkit.evaluation.verdicts import verdict_scores
from crackkit.structures.category import is_crack


@dataclass
class _Image:
    """The lists have an entry for each class."""

    counts: list[Counter[str]]
    photo_scores: list[float]
    present: list[bool]
    sizes: list[tuple[MaskSize, MaskSize]] | None = None


class DenseEvaluator(DatasetEvaluator):
    """Scores outlines, if the outputs have any, at native size. `dense` is the classes' mean.

    Args:
        class_names: The model's classes.
        verdicts: Whether to score what it says of whole photos too.
        defects: Whether to add COCO's AP, and the errors of length, width and area.
    """

    def __init__(
        self, class_names: Sequence[str], *, verdicts: bool = False, defects: bool = False
    ) -> None:
        self._class_names, self._verdicts, self._defects = class_names, verdicts, defects
        self.reset()

    def metric_names(self) -> list[str]:
        """The results that can choose the best checkpoint."""
        classes = [f"class_{name}" for name in self._class_names if len(self._class_names) > 1]
        scores = [name for name in pooled_scores([]) | mean_scores([]) if name != "flagged"]
        return [
            *(f"{task}/{score}" for task in ("dense", *classes) for score in scores),
            *(["verdict/F1", "verdict/log_loss"] * self._verdicts),
            *([f"coco/{name}" for name in AP_NAMES] * self._defects),
        ]

    def reset(self) -> None:
        self._images: list[_Image] = []
        self._instances = InstanceEvaluator(len(self._class_names))

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        classes = list(enumerate(self._class_names, start=1))
        for example, output in zip(inputs, outputs, strict=True):
            if (predicted := predicted_labels(output)) is None:
                continue
            true, photo_scores = example["sem_seg"].numpy(), output.get("photo_scores")
            if photo_scores is None:
                photo_scores = [(predicted == k).any() for k, _ in classes]
            image = _Image(
                [count_matches(predicted, true, k) for k, _ in classes],
                [float(score) for score in photo_scores],
                [bool((true == k).any()) for k, _ in classes],
            )
            if self._defects:
                has_width = not any("lines" in fields for fields in example["annotations"])
                image.sizes = [
                    (
                        mask_size(predicted == k, is_crack=is_crack(name)),
                        mask_size(true == k, is_crack=is_crack(name), has_width=has_width),
                    )
                    for k, name in classes
                ]
                self._instances.process([example], [output])
            self._images.append(image)

    def evaluate(self) -> dict[str, dict[str, float]] | None:
        images = [image for part in comm.gather(self._images) for image in part]
        coco = self._instances.evaluate() or {}
        if not images:
            return {} if comm.is_main_process() else None
        by_class = []
        for k in range(len(self._class_names)):
            counts = [image.counts[k] for image in images]
            sizes = [image.sizes[k] for image in images if image.sizes]
            errors = size_errors(sizes) if self._defects else {}
            by_class.append(pooled_scores(counts) | mean_scores(counts) | errors)
        results = {"dense": {n: mean_of_known(s[n] for s in by_class) for n in by_class[0]}}
        if len(by_class) > 1:
            for class_name, scores in zip(self._class_names, by_class, strict=True):
                results[f"class_{class_name}"] = scores
        if self._verdicts:
            said, present = [i.photo_scores for i in images], [i.present for i in images]
            results |= verdict_scores(np.array(said), np.array(present), self._class_names)
        return results | coco
