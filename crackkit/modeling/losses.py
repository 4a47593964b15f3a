"""Losses for dense prediction."""

from dataclasses import dataclass

import torch
from detectron2.config import CfgNode
from torch import Tensor
from torch.nn import functional

from crackkit.formats.labels import IGNORED

RARE_DEFECT_LOGIT = -3.0  # a head that starts near the true odds saves a few hundred steps

_DICE_SMOOTHING_PX = 50  # makes a few false pixels on a sound crop a small error, not a total one
_CELL_PX = 8


@dataclass(frozen=True, kw_only=True)
class DenseLosses:
    """`MODEL.DENSE` in `engine/defaults.py` explains the weights."""

    defect_weight: float
    dice_weight: float
    centreline_weight: float = 0
    dice_by_image: bool = False

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "DenseLosses":
        dense = cfg.MODEL.DENSE
        return cls(
            defect_weight=dense.DEFECT_WEIGHT,
            dice_weight=dense.DICE_WEIGHT,
            centreline_weight=dense.CENTRELINE_WEIGHT,
            dice_by_image=dense.DICE_BY_IMAGE,
        )

    def __call__(self, logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """Of (N, classes, H, W) logits against (N, H, W) label maps.

        Dice of one class is taken per image, so that a hairline counts as much as a wide crack.
        With several, most images lack most classes, and that would teach never to say a rare one.
        """
        logits, targets = logits.float(), class_masks(labels, logits.shape[1])
        known = (labels[:, None] != IGNORED).float()
        weights = known + (self.defect_weight - 1) * targets
        entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights)
        found = logits.sigmoid() * known
        axes = (2, 3) if self.dice_by_image or logits.shape[1] == 1 else (0, 2, 3)
        overlap, total = (found * targets).sum(dim=axes), (found + targets).sum(dim=axes)
        dice = (total - 2 * overlap) / (total + _DICE_SMOOTHING_PX)
        losses = {"loss_entropy": entropy, "loss_dice": self.dice_weight * dice.mean()}
        if self.centreline_weight:
            losses["loss_line"] = self.centreline_weight * _line_loss(logits, targets, known)
        return losses


def class_masks(labels: Tensor, class_count: int) -> Tensor:
    """(N, H, W) label maps as (N, classes, H, W) zeros and ones."""
    class_ids = torch.arange(1, class_count + 1, device=labels.device).view(1, -1, 1, 1)
    return (labels[:, None] == class_ids).float()


def _line_loss(logits: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """Each small cell that a defect crosses needs one sure pixel, and a cell far from any, none.

    A gap or a false line then costs by its length, however thin, and a loose label costs nothing.
    """
    peaks = functional.max_pool2d(logits, _CELL_PX)
    crossed = (functional.avg_pool2d(targets, _CELL_PX) >= 1 / _CELL_PX).float()
    doubtful = functional.max_pool2d(torch.maximum(targets, 1 - known), _CELL_PX)
    clear = 1 - functional.max_pool2d(doubtful, 3, stride=1, padding=1)
    return functional.binary_cross_entropy_with_logits(peaks, crossed, crossed + clear)
