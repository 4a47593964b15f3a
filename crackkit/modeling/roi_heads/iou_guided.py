"""IoU-guided NMS on the final detections, as in IoU-Net (Jiang et al. 2018)."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROI_HEADS_REGISTRY, StandardROIHeads, build_box_head
from detectron2.structures import Boxes, ImageList, Instances
from torch import Tensor, nn

from crackkit.modeling.layers.nms import iou_guided_nms
from crackkit.modeling.proposal_generator.iou_rpn import best_ious, iou_loss

_JITTERED_AN_IMAGE = 32
_JITTER_SHARE = 0.3  # of a box's width and height, at most


@ROI_HEADS_REGISTRY.register()
class CrackROIHeads(StandardROIHeads):
    """Detectron2's heads and, with `ROI_HEADS.IOU_GUIDED_NMS`, one that predicts a box's IoU."""

    @configurable
    def __init__(self, *, iou_head: nn.Module | None, **standard: Any) -> None:
        super().__init__(**standard)
        self.iou_head = iou_head

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        iou_head, side = None, cfg.MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION
        if cfg.MODEL.ROI_HEADS.IOU_GUIDED_NMS:
            channels = input_shape[cfg.MODEL.ROI_HEADS.IN_FEATURES[0]].channels
            hidden = build_box_head(cfg, ShapeSpec(channels=channels, height=side, width=side))
            iou_head = nn.Sequential(hidden, nn.Linear(hidden.output_shape.channels, 1))
        return super().from_config(cfg, input_shape) | {"iou_head": iou_head}

    def forward(
        self,
        images: ImageList,
        features: dict[str, Tensor],
        proposals: list[Instances],
        targets: list[Instances] | None = None,
    ) -> tuple[list[Instances], dict[str, Tensor]]:
        instances, losses = super().forward(images, features, proposals, targets)
        if self.training and targets and self.iou_head is not None:
            # Sampled proposals are too alike to teach a ranking.
            boxes = [_jittered(target.gt_boxes) for target in targets]
            true = [best_ious(b.tensor, t.gt_boxes) for b, t in zip(boxes, targets, strict=True)]
            logits = self.iou_head(self._pooled(features, boxes))[:, 0]
            losses["loss_iou"] = iou_loss(logits, torch.cat(true))
        return instances, losses

    def _forward_box(self, features: dict[str, Tensor], proposals: list[Instances]) -> Any:
        if self.training or self.iou_head is None:
            return super()._forward_box(features, proposals)
        predictor = self.box_predictor
        pooled = self._pooled(features, [image.proposal_boxes for image in proposals])
        predictions = predictor(self.box_head(pooled))
        found = [
            self._candidates(image.image_size, boxes, probabilities)
            for image, boxes, probabilities in zip(
                proposals,
                predictor.predict_boxes(predictions, proposals),
                predictor.predict_probs(predictions, proposals),
                strict=True,
            )
        ]
        ious = self.iou_head(self._pooled(features, [image.pred_boxes for image in found]))[:, 0]
        results = []
        for image, own in zip(found, ious.split([len(image) for image in found]), strict=True):
            kept, scores = iou_guided_nms(
                *(image.pred_boxes.tensor, image.scores, own, image.pred_classes),
                predictor.test_nms_thresh,
            )
            results.append(image[kept[: predictor.test_topk_per_image]])
            results[-1].scores = scores[: predictor.test_topk_per_image]
        return results

    def _candidates(self, size: tuple[int, int], boxes: Tensor, probabilities: Tensor) -> Instances:
        """A regressed box for each proposal and class that scores enough."""
        scores = probabilities[:, :-1]
        rows, classes = (scores > self.box_predictor.test_score_thresh).nonzero().T
        chosen = Boxes(
            torch.unflatten(boxes, 1, (-1, 4)).expand(-1, self.num_classes, -1)[rows, classes]
        )
        chosen.clip(size)
        return Instances(
            size, pred_boxes=chosen, scores=scores[rows, classes], pred_classes=classes
        )

    def _pooled(self, features: dict[str, Tensor], boxes: list[Boxes]) -> Tensor:
        return self.box_pooler([features[name] for name in self.box_in_features], boxes)


def _jittered(true_boxes: Boxes) -> Boxes:
    if not len(true_boxes):
        return true_boxes
    boxes = true_boxes.tensor[torch.randint(len(true_boxes), (_JITTERED_AN_IMAGE,))]
    reach = (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2) * torch.rand_like(boxes[:, :1])
    return Boxes(boxes + _JITTER_SHARE * reach * (2 * torch.rand_like(boxes) - 1))
