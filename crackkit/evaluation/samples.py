"""A few validation photos beside their labels and the model's prediction."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from detectron2.evaluation import DatasetEvaluator

from crackkit.evaluation.predictions import predicted_labels
from crackkit.formats.class_colours import class_rgb
from crackkit.formats.labels import IGNORED
from crackkit.io.read import read_photo

_PER_DATASET = 3
_WIDTH_PX = 400


class SamplePictures(DatasetEvaluator):
    """Scores nothing. Takes the first photos with defects from each dataset that it is run on."""

    def __init__(self) -> None:
        self._rows: list[np.ndarray] = []

    def reset(self) -> None:
        self._wanted = len(self._rows) + _PER_DATASET

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for example, output in zip(inputs, outputs, strict=False):
            if len(self._rows) == self._wanted or "sem_seg" not in example:
                continue
            true, predicted = example["sem_seg"].numpy(), predicted_labels(output)
            if true.any() and predicted is not None:
                rgb, maps = read_photo(Path(example["file_name"])), (0 * true, true, predicted)
                self._rows.append(np.hstack([_painted(rgb, labels) for labels in maps]))

    def sheet(self) -> np.ndarray | None:
        """An RGB row of photo, labels and prediction for each sample, if there are any."""
        return np.vstack(self._rows) if self._rows else None


def _painted(rgb: np.ndarray, labels: np.ndarray) -> np.ndarray:
    picture = rgb.copy()
    for label in np.unique(labels[(labels > 0) & (labels != IGNORED)]).tolist():
        picture[labels == label] = class_rgb(label - 1)
    height_px = int(np.clip(_WIDTH_PX * rgb.shape[0] / rgb.shape[1], 1, 2 * _WIDTH_PX))
    return cv2.resize(picture, (_WIDTH_PX, height_px), interpolation=cv2.INTER_AREA)
