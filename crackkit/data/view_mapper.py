"""Training crops at the scale at which a scene network sees each photo."""

import cv2
import numpy as np
from detectron2.config import CfgNode

from crackkit.data.augmentation import RandomCamera, RandomDefectCrop
from crackkit.data.datasets import Record
from crackkit.data.mapper import DenseMapper
from crackkit.imaging.sampling import resized
from crackkit.inference.scene import SceneSpec

_CROP_PATCHES = 13
_ZOOM_RANGE = 0.7, 1.4
_CROPS_A_PHOTO = 2


class ViewMapper(DenseMapper):
    """Reduces each photo as `spec` says, and turns and jitters its crops as `cfg.INPUT` does."""

    def __init__(self, cfg: CfgNode, spec: SceneSpec) -> None:
        self._spec, side_px, settings = spec, _CROP_PATCHES * spec.patch_px, cfg.INPUT
        crop = RandomDefectCrop(
            side_px, _ZOOM_RANGE, settings.DEFECT_CROP_SHARE, turns=settings.TURNS
        )
        camera = [RandomCamera()] * settings.CAMERA_JITTER
        super().__init__(augmentations=[crop, *camera], crop_px=side_px)

    def crop_count(self, record: Record) -> int:
        return _CROPS_A_PHOTO

    def read(self, record: Record) -> tuple[np.ndarray, np.ndarray]:
        rgb, labels = super().read(record)
        height, width = self._spec.view_shape(labels.shape)
        return (
            resized(rgb, height, width, average=len(rgb) > height),
            cv2.resize(labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT),
        )
