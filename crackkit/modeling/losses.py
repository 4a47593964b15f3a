"""Losses for dense prediction."""

import torch
from torch import Tensor
from torch.nn import functional

from crackkit.formats.labels import IGNORED

_DICE_SMOOTHING_PX = 50  # makes a few false pixels on a sound crop a small error, not a total one


def dense_losses(
    logits: Tensor, labels: Tensor, *, defect_weight: float, dice_weight: float
) -> dict[str, Tensor]:
    """Cross-entropy and Dice of (N, classes, H, W) logits against (N, H, W) label maps.

    Dice is taken per image, so that a hairline counts as much as a wide crack.
    """
    logits = logits.float()
    class_ids = torch.arange(1, logits.shape[1] + 1, device=labels.device).view(1, -1, 1, 1)
    targets = (labels[:, None] == class_ids).float()
    known = (labels[:, None] != IGNORED).float()
    weights = known + (defect_weight - 1) * targets
    entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights)
    found = logits.sigmoid() * known
    overlap, total = (found * targets).sum(dim=(2, 3)), (found + targets).sum(dim=(2, 3))
    dice = (total - 2 * overlap) / (total + _DICE_SMOOTHING_PX)
    return {"loss_entropy": entropy, "loss_dice": dice_weight * dice.mean()}
