"""Reading Detectron2's standard input dictionaries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from detectron2.structures import BitMasks, Instances, PolygonMasks
from torch import Tensor
from torch.nn import functional

from crackkit.formats.labels import IGNORED
from crackkit.imaging.sampling import resized


def photo_of(example: dict[str, Any]) -> np.ndarray:
    """The (3, H, W) `image`, of any type and on any device, as (H, W, 3) uint8."""
    image = example["image"]
    if image.is_floating_point():
        image = image.round().clamp_(0, 255)
    return np.ascontiguousarray(image.byte().permute(1, 2, 0).cpu().numpy())


def output_shape(example: dict[str, Any]) -> tuple[int, int]:
    """The `height` and `width` that the outputs should have; by default, the image's."""
    height, width = example["image"].shape[1:]
    return example.get("height", height), example.get("width", width)


def stacked_photos(batch: Sequence[dict[str, Any]], stride_px: int = 1) -> Tensor:
    """The images as (N, H, W, 3), padded with black to one size that `stride_px` divides."""
    shapes = np.array([example["image"].shape[1:] for example in batch])
    height, width = (-(-shapes.max(axis=0) // stride_px) * stride_px).tolist()
    images = (_padded(example["image"], (height, width), 0) for example in batch)
    return torch.stack([image.permute(1, 2, 0) for image in images])


def stacked_tiles(batch: Sequence[dict[str, Any]], side_px: int) -> Tensor:
    """(N, side, side, 3) uint8: each `tile`, or else each `image` resized to `side_px`."""
    return torch.stack(
        [
            e["tile"] if "tile" in e else torch.from_numpy(resized(photo_of(e), side_px, side_px))
            for e in batch
        ]
    )


def stacked_labels(label_maps: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
    """The `label_maps` as (N, H, W), padded with `IGNORED` to the (H, W) of `shape`."""
    return torch.stack([_padded(labels, shape, IGNORED) for labels in label_maps])


def true_labels(example: dict[str, Any]) -> Tensor:
    """The (H, W) label map of an `example`: its `sem_seg`, or else that of its `instances`."""
    return example["sem_seg"] if "sem_seg" in example else instance_labels(example["instances"])


def renumbered(labels: Tensor, names: Sequence[str], kept_names: Sequence[str]) -> Tensor:
    """Label maps of the classes `names`, as those of `kept_names`. Others become background."""
    numbers = torch.arange(IGNORED + 1, dtype=labels.dtype, device=labels.device)
    for label, name in enumerate(names, start=1):
        numbers[label] = kept_names.index(name) + 1 if name in kept_names else 0
    return numbers[labels.long()]


def true_class(example: dict[str, Any]) -> int:
    """The `class_id` of an `example`, or else its commonest defect's label; 0 if it has none."""
    if "class_id" in example:
        return example["class_id"]
    labels = true_labels(example)
    defects = labels[(labels > 0) & (labels != IGNORED)]
    return int(defects.bincount(minlength=1).argmax())


def instance_labels(target: Instances) -> Tensor:
    """The (H, W) label map of the true instances in `target`."""
    labelled = instance_masks(target) * (target.gt_classes + 1).byte().view(-1, 1, 1)
    return functional.pad(labelled, (0, 0, 0, 0, 0, 1)).amax(dim=0)


def instance_masks(target: Instances) -> Tensor:
    """The (instances, H, W) boolean masks of `target`, which may hold polygons or nothing."""
    device = target.gt_classes.device
    if not len(target):
        return torch.zeros(0, *target.image_size, dtype=torch.bool, device=device)
    if isinstance(masks := target.gt_masks, PolygonMasks):
        masks = BitMasks.from_polygon_masks(masks, *target.image_size)
    return masks.tensor.to(device)


def _padded(planes: Tensor, shape: Sequence[int], value: int) -> Tensor:
    below, right = shape[0] - planes.shape[-2], shape[1] - planes.shape[-1]
    return functional.pad(planes, (0, right, 0, below), value=value) if below or right else planes
