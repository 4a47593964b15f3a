"""Crack Mask R-CNN's proposal generator."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import PROPOSAL_GENERATOR_REGISTRY, RPN_HEAD_REGISTRY
from detectron2.modeling.proposal_generator.rpn import RPN, StandardRPNHead
from detectron2.structures import Boxes, ImageList, Instances
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou

from crackkit.modeling.layers.nms import iou_guided_nms


@RPN_HEAD_REGISTRY.register()
class IoURPNHead(StandardRPNHead):
    """Detectron2's head, whose `with_ious` also predicts each box's IoU with the truth."""

    @configurable
    def __init__(self, **standard: Any) -> None:
        super().__init__(**standard)
        scorer = self.objectness_logits
        self.iou_logits = nn.Conv2d(scorer.in_channels, scorer.out_channels, 1)
        nn.init.normal_(self.iou_logits.weight, std=0.01)

    def with_ious(self, features: list[Tensor]) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
        """For each level: objectness (N, anchors), deltas (N, anchors, 4) and IoU (N, anchors)."""
        hidden = [self.conv(level) for level in features]
        objectness, deltas, ious = (
            [branch(level).permute(0, 2, 3, 1).flatten(1) for level in hidden]
            for branch in (self.objectness_logits, self.anchor_deltas, self.iou_logits)
        )
        return objectness, [level.unflatten(1, (-1, 4)) for level in deltas], ious


@PROPOSAL_GENERATOR_REGISTRY.register()
class IoUGuidedRPN(RPN):
    """Of overlapping proposals, keeps the one that is placed best, not the one that scores best."""

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        arguments = super().from_config(cfg, input_shape)
        if not isinstance(arguments["head"], IoURPNHead):
            arguments["head"] = IoURPNHead(cfg, [input_shape[f] for f in cfg.MODEL.RPN.IN_FEATURES])
        return arguments

    def forward(
        self,
        images: ImageList,
        features: dict[str, Tensor],
        gt_instances: list[Instances] | None = None,
    ) -> tuple[list[Instances], dict[str, Tensor]]:
        levels = [features[name] for name in self.in_features]
        anchors = self.anchor_generator(levels)
        objectness, deltas, ious = self.rpn_head.with_ious(levels)
        with torch.no_grad():
            boxes = torch.cat(self._decode_proposals(anchors, deltas), dim=1)
            candidates, level_ids = self._candidates(objectness)
            scores, confidences = torch.cat(objectness, dim=1), torch.cat(ious, dim=1)
            proposals = [
                self._proposals(size, boxes[k, at], scores[k, at], confidences[k, at], level_ids)
                for k, (size, at) in enumerate(zip(images.image_sizes, candidates, strict=True))
            ]
        if not self.training or gt_instances is None:
            return proposals, {}
        labels, matched_boxes = self.label_and_sample_anchors(anchors, gt_instances)
        losses = self.losses(anchors, objectness, labels, deltas, matched_boxes)
        # The branch learns on the boxes that it will have to rank, and on the positive anchors.
        taught = torch.stack(labels) == 1
        taught.scatter_(1, candidates.gather(1, _top(scores.gather(1, candidates), 128)), True)
        true_ious = [
            best_ious(boxes[k, taught[k]], target.gt_boxes) for k, target in enumerate(gt_instances)
        ]
        losses["loss_rpn_iou"] = iou_loss(torch.cat(ious, dim=1)[taught], torch.cat(true_ious))
        return proposals, losses

    def _candidates(self, objectness: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each level's best anchors, as (N, count) indices into all levels, and their levels."""
        indices, level_ids, first = [], [], 0
        for level_id, logits in enumerate(objectness):
            indices.append(first + _top(logits, self.pre_nms_topk[self.training]))
            level_ids.append(torch.full_like(indices[-1][0], level_id))
            first += logits.shape[1]
        return torch.cat(indices, dim=1), torch.cat(level_ids)

    def _proposals(
        self, size: tuple[int, int], xyxy: Tensor, scores: Tensor, ious: Tensor, level_ids: Tensor
    ) -> Instances:
        boxes = Boxes(xyxy)
        boxes.clip(size)
        real = boxes.nonempty(self.min_box_size).nonzero()[:, 0]
        kept, best = iou_guided_nms(
            boxes.tensor[real], scores[real], ious[real], level_ids[real], self.nms_thresh
        )
        count = self.post_nms_topk[self.training]
        return Instances(
            size, proposal_boxes=boxes[real[kept[:count]]], objectness_logits=best[:count]
        )


def best_ious(xyxy: Tensor, true_boxes: Boxes) -> Tensor:
    """Each box's IoU with the true box that it fits best; 0 on a defect-free image."""
    return functional.pad(box_iou(xyxy, true_boxes.tensor), (0, 1)).amax(dim=1)


def iou_loss(logits: Tensor, true_ious: Tensor) -> Tensor:
    """The mean cross-entropy of predicted IoUs, as `logits`, against `true_ious`."""
    total = functional.binary_cross_entropy_with_logits(logits.float(), true_ious, reduction="sum")
    return total / max(len(logits), 1)


def _top(logits: Tensor, count: int) -> Tensor:
    return logits.topk(min(count, logits.shape[1]), dim=1).indices
