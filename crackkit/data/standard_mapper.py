"""From a dataset record to the input of any Detectron2 model."""

import copy

import numpy as np
import torch
from detectron2.data import DatasetMapper
from detectron2.data.transforms import AugInput
from detectron2.structures import BitMasks, Boxes, Instances

from crackkit.data.datasets import Record
from crackkit.data.mapper import label_map, read_labelled_photo


class StandardMapper(DatasetMapper):
    """Detectron2's mapper with crackkit's reader of photos. It gives `sem_seg` and `instances`.

    For testing, `sem_seg` and `annotations` keep the photo's own size, which outputs have too.
    """

    def __call__(self, record: Record) -> Record:
        rgb, labels = read_labelled_photo(record), label_map(record)
        pixels = np.ascontiguousarray(rgb[..., ::-1]) if self.image_format == "BGR" else rgb
        view = AugInput(pixels, sem_seg=labels)
        transforms, shape = self.augmentations(view), view.image.shape[:2]
        image = torch.from_numpy(view.image.transpose(2, 0, 1).copy())
        if not self.is_train:
            return record | {"image": image, "sem_seg": torch.from_numpy(labels)}
        example = copy.deepcopy(record)
        if all(fields.get("iscrowd") for fields in example["annotations"]):
            example["instances"] = _no_instances(shape)  # Detectron2's own would lack masks
        else:
            self._transform_annotations(example, transforms, shape)
        return example | {"image": image, "sem_seg": torch.from_numpy(view.sem_seg.astype("int64"))}


def _no_instances(shape: tuple[int, int]) -> Instances:
    return Instances(
        shape,
        gt_boxes=Boxes(torch.zeros(0, 4)),
        gt_classes=torch.zeros(0, dtype=torch.int64),
        gt_masks=BitMasks(torch.zeros(0, *shape)),
    )
