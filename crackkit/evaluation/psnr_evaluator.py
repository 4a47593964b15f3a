"""Scoring a denoiser."""

from typing import Any

import cv2
import numpy as np
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm


class PSNREvaluator(DatasetEvaluator):
    """Peak signal-to-noise ratios in dB, as means over the images."""

    def metric_names(self) -> list[str]:
        return ["PSNR/denoised"]

    def reset(self) -> None:
        self._ratios_db: list[list[float]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for example, output in zip(inputs, outputs, strict=True):
            images = example["clean"], example["image"], output["image"]
            clean, *others = (image.permute(1, 2, 0).numpy() for image in images)
            self._ratios_db.append([cv2.PSNR(clean, other) for other in others])

    def evaluate(self) -> dict[str, dict[str, float]] | None:
        ratios_db = [image for part in comm.gather(self._ratios_db) for image in part]
        if not comm.is_main_process():
            return None
        noisy, denoised = np.mean(ratios_db, axis=0).tolist()
        return {"PSNR": {"noisy": noisy, "denoised": denoised}}
