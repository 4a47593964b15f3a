"""A segmenter's findings as Detectron2's standard output dictionary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from detectron2.structures import Boxes, Instances
from torch import Tensor

from crackkit.imaging.sampling import resized
from crackkit.inference.segmenter import Findings, Segmenter
from crackkit.modeling.inputs import output_shape, photo_of, renumbered
from crackkit.structures.regions import Regions, find_regions

_HALF_SCORE_PX = 100


def segmented(
    segmenter: Segmenter,
    example: dict[str, Any],
    most_instances: int,
    class_names: Sequence[str] = (),
) -> dict[str, Any]:
    """Run a segmenter as `inspect` does, in tiles. The tensors are on the CPU.

    Args:
        segmenter: Finds the defects.
        example: A standard input. The outputs have its `height` and `width`.
        most_instances: How many of the best defects become `instances`. All are in `sem_seg`.
        class_names: Those of the segmenter's classes to give; by default, its fine network's.

    Returns:
        `sem_seg`, `instances` and, from a decision network, `photo_scores`.
    """
    scores, photo_scores, scene = segmenter.scores(photo_of(example))
    if (shape := output_shape(example)) != scores.shape[1:]:
        scores = np.stack([resized(plane, *shape) for plane in scores])
    findings = segmenter.findings(scores, scene=scene and replace(scene, shape=shape))
    names, own = class_names or segmenter.spec.class_names, segmenter.spec.class_names
    planes = dict(zip(own, scores, strict=True))
    if scene:
        planes |= {name: resized(scene.planes[name], *shape) for name in names if name not in own}
    labels = renumbered(torch.from_numpy(findings.labels), segmenter.class_names, names)
    findings = Findings(labels.numpy(), np.stack([planes[name] for name in names]))
    output = {"sem_seg": sem_seg_of(findings), "instances": _instances(findings, most_instances)}
    if photo_scores is not None:
        output["photo_scores"] = torch.tensor(photo_scores)
    return output


def sem_seg_of(findings: Findings) -> Tensor:
    """(1 + classes, H, W), from 0 to 1, whose highest plane is a pixel's label; 0 is background.

    Each value is half the network's score, and a further half for the label. The two can differ,
    as doubtful regions are dropped and gaps are closed.
    """
    scores = np.concatenate([255 - findings.scores.max(axis=0, keepdims=True), findings.scores])
    planes = scores.astype(np.float32)
    for label, plane in enumerate(planes):
        np.add(plane, 256, out=plane, where=findings.labels == label)
    planes /= 511
    return torch.from_numpy(planes)


def _instances(findings: Findings, most: int) -> Instances:
    """Connected defects. A score rises with the sum of its pixels', so long cracks rank first."""
    defects: list[tuple[float, int, Regions]] = []
    for class_id, scores in enumerate(findings.scores):
        regions = find_regions(findings.labels == class_id + 1)
        if regions.count:
            sums_px = regions.total(regions.run_sums(scores)) / 255
            defects += zip(sums_px, [class_id] * regions.count, regions.split(), strict=True)
    defects = sorted(defects, key=lambda defect: -defect[0])[:most]
    masks = np.zeros((len(defects), *findings.labels.shape), np.uint8)
    boxes = np.zeros((len(defects), 4))
    for mask, box, (_, _, region) in zip(masks, boxes, defects, strict=True):
        region.paint(mask, 1)
        box[:] = region.boxes_xywh()[0]
    boxes[:, 2:] += boxes[:, :2]
    return Instances(
        findings.labels.shape,
        pred_boxes=Boxes(torch.from_numpy(boxes)),
        scores=torch.tensor([px / (px + _HALF_SCORE_PX) for px, _, _ in defects]).float(),
        pred_classes=torch.tensor([class_id for _, class_id, _ in defects], dtype=torch.int64),
        pred_masks=torch.from_numpy(masks.view(bool)),
    )
