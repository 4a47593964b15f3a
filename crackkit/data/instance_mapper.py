"""From a dataset record to a Mask R-CNN's input."""

import numpy as np
import torch
from detectron2.data.transforms import Transform
from detectron2.structures import BitMasks, Instances

from crackkit.data.datasets import Record
from crackkit.data.mapper import DenseMapper
from crackkit.formats.labels import rasterise


class InstanceMapper(DenseMapper):
    """In training, also gives `instances`: none for a defect-free crop."""

    mirrors_edges = False  # a crack and its mirror image would share one box

    def extras(self, record: Record, transform: Transform, shape: tuple[int, int]) -> Record:
        if not self._crop_px:
            return super().extras(record, transform, shape)
        masks, classes = [np.zeros((0, *shape), np.uint8)], []
        for annotation in record["annotations"]:
            if annotation.get("iscrowd") or not _may_show(annotation, transform, shape):
                continue
            whole = rasterise([annotation["segmentation"]], (record["height"], record["width"]))
            if (mask := transform.apply_segmentation(whole.view(np.uint8))).any():
                masks.append(mask[None])
                classes.append(annotation["category_id"])
        bit_masks = BitMasks(torch.from_numpy(np.concatenate(masks)))
        instances = Instances(shape, gt_masks=bit_masks, gt_boxes=bit_masks.get_bounding_boxes())
        instances.gt_classes = torch.tensor(classes, dtype=torch.int64)
        return {"instances": instances}


def _may_show(annotation: Record, transform: Transform, shape: tuple[int, int]) -> bool:
    """Saves drawing the defects that lie elsewhere on a large photo."""
    if not annotation.get("bbox"):
        return True
    left, top, width, height = annotation["bbox"]
    (box,) = transform.apply_box(np.array([left, top, left + width, top + height], float))
    return bool((box[2:] > 0).all() and (box[:2] < shape[::-1]).all())
