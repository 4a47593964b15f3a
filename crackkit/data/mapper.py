"""From a dataset record to a dense model's input."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.data.transforms import AugInput, Augmentation, AugmentationList

from crackkit.data.augmentation import RandomCamera, RandomDefectCrop
from crackkit.data.datasets import Record
from crackkit.errors import CrackkitError
from crackkit.formats.labels import IGNORED, rasterise
from crackkit.images.read import read_photo


class DenseMapper:
    """Gives `image`, (3, H, W) uint8 RGB, and `sem_seg`, an (H, W) label map. Never resizes."""

    @configurable
    def __init__(self, *, augmentations: Sequence[Augmentation]) -> None:
        self._augment = AugmentationList(augmentations)

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool) -> dict[str, Any]:
        if not is_train:
            return {"augmentations": []}
        crop = RandomDefectCrop(
            cfg.INPUT.CROP_PX, cfg.INPUT.ZOOM_RANGE, cfg.INPUT.DEFECT_CROP_SHARE
        )
        return {"augmentations": [crop, RandomCamera()] if cfg.INPUT.CAMERA_JITTER else [crop]}

    def __call__(self, record: Record) -> Record:
        rgb = read_photo(Path(record["file_name"]))
        if rgb.shape[:2] != (record["height"], record["width"]):
            raise CrackkitError(
                f"{record['file_name']} is {rgb.shape[1]}x{rgb.shape[0]} px when upright, but its "
                f"labels are for {record['width']}x{record['height']}. Label the upright photo."
            )
        example = AugInput(rgb, sem_seg=_label_map(record))
        self._augment(example)
        return {
            "file_name": record["file_name"],
            "image": torch.tensor(example.image).permute(2, 0, 1),
            "sem_seg": torch.tensor(example.sem_seg),
        }


def _label_map(record: Record) -> np.ndarray:
    shape = record["height"], record["width"]
    labels = np.zeros(shape, np.uint8, order="F")  # the order that RLE decodes to
    # Crowds first, so that a defect drawn over an ignored region still counts.
    for annotation in sorted(record["annotations"], key=lambda a: not a.get("iscrowd")):
        label = IGNORED if annotation.get("iscrowd") else annotation["category_id"] + 1
        labels[rasterise([annotation["segmentation"]], shape)] = label
    return np.ascontiguousarray(labels)
