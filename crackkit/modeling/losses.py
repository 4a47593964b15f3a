"""Losses for dense prediction."""

from dataclasses import dataclass
from functools import partial

import torch
from detectron2.config import CfgNode
from torch import Tensor
from torch.nn import functional

from crackkit.formats.labels import IGNORED

RARE_DEFECT_LOGIT = -3.0  # a head that starts near the true odds saves a few hundred steps

_DICE_SMOOTHING_PX = 50  # makes a few false pixels on a sound crop a small error, not a total one
_SLIVER_SHARE = 0.0002  # of a batch; a class with less is only grazed by the crops
_CELL_PX = 8
_WORST_CELLS = 16  # as many as a short false line crosses
_TEMPERATURE = 2  # brings out which of the sound pixels a teacher finds most like a defect


@dataclass(frozen=True, kw_only=True)
class DenseLosses:
    """`MODEL.DENSE` in `config/defaults.py` explains the weights."""

    defect_weight: float
    dice_weight: float
    least_class_share: float = 0
    centreline_weight: float = 0
    false_alarm_weight: float = 0
    dice_by_image: bool = False
    teacher_share: float = 0

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "DenseLosses":
        dense = cfg.MODEL.DENSE
        return cls(
            defect_weight=dense.DEFECT_WEIGHT,
            dice_weight=dense.DICE_WEIGHT,
            least_class_share=dense.LEAST_CLASS_SHARE,
            centreline_weight=dense.CENTRELINE_WEIGHT,
            false_alarm_weight=dense.FALSE_ALARM_WEIGHT,
            dice_by_image=dense.DICE_BY_IMAGE,
            teacher_share=dense.TEACHER_SHARE,
        )

    def __call__(
        self,
        logits: Tensor,
        labels: Tensor,
        teacher_logits: Tensor | None = None,
        teacher_mask: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Of (N, classes, H, W) logits against (N, H, W) label maps, and a teacher's logits.

        Where the (N,) booleans of `teacher_mask` are false, an image has only its labels' losses.
        """
        logits = logits.float()
        if teacher_logits is not None and teacher_mask is not None:
            return self._partly_taught(logits, labels, teacher_logits, teacher_mask)
        losses = self._against_labels(logits, labels)
        if teacher_logits is None:
            if self.false_alarm_weight:
                losses["loss_alarm"] = self.false_alarm_weight * _false_alarm_loss(logits, labels)
            return losses
        taught = self._against_teacher(logits, teacher_logits.float())
        labelled = {name: (1 - self.teacher_share) * loss for name, loss in losses.items()}
        return labelled | {"loss_teacher": self.teacher_share * taught}

    def _partly_taught(
        self, logits: Tensor, labels: Tensor, teacher: Tensor, mask: Tensor
    ) -> dict[str, Tensor]:
        losses: dict[str, Tensor] = {}
        for chosen, wanted in ((mask, teacher[mask]), (~mask, None)):
            if chosen.any():
                for name, loss in self(logits[chosen], labels[chosen], wanted).items():
                    losses[name] = losses.get(name, 0) + chosen.float().mean() * loss
        return losses

    def _against_labels(self, logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
        targets = class_masks(labels, logits.shape[1])
        known = (labels[:, None] != IGNORED).float()
        weights = known + (self._defect_weights(targets) - 1) * targets
        entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights)
        found = logits.sigmoid() * known
        axes = self._dice_axes(logits)
        overlap, total = (found * targets).sum(dim=axes), (found + targets).sum(dim=axes)
        dice = (total - 2 * overlap) / (total + _DICE_SMOOTHING_PX)
        losses = {"loss_entropy": entropy, "loss_dice": self.dice_weight * dice.mean()}
        if self.centreline_weight:
            losses["loss_line"] = self.centreline_weight * _line_loss(logits, targets, known)
        return losses

    def _defect_weights(self, targets: Tensor) -> Tensor | float:
        """By class. Unweighted, a tiny one's pixels are outvoted before any feature serves it."""
        if not self.least_class_share:
            return self.defect_weight
        shares = targets.mean(dim=(0, 2, 3), keepdim=True).clamp(min=_SLIVER_SHARE)
        return (self.least_class_share / shares).clamp(min=self.defect_weight)

    def _against_teacher(self, logits: Tensor, teacher: Tensor) -> Tensor:
        """The same three terms, in forms that are 0 where the two agree."""
        found, wanted, axes = logits.sigmoid(), teacher.sigmoid(), self._dice_axes(logits)
        total = (found.square() + wanted.square()).sum(dim=axes) + _DICE_SMOOTHING_PX
        dice = (found - wanted).square().sum(dim=axes) / total
        peaks = (functional.max_pool2d(scores, _CELL_PX) for scores in (logits, teacher))
        line = self.centreline_weight * _divergence(*peaks)
        return _divergence(logits, teacher) + self.dice_weight * dice.mean() + line

    def _dice_axes(self, logits: Tensor) -> tuple[int, ...]:
        """Dice of one class is taken per image, so that a hairline counts as much as a wide crack.

        With several, most images lack most classes, and that would teach never to say a rare one.
        """
        return (2, 3) if self.dice_by_image or logits.shape[1] == 1 else (0, 2, 3)


def class_masks(labels: Tensor, class_count: int) -> Tensor:
    """(N, H, W) label maps as (N, classes, H, W) zeros and ones."""
    class_ids = torch.arange(1, class_count + 1, device=labels.device).view(1, -1, 1, 1)
    return (labels[:, None] == class_ids).float()


def _divergence(logits: Tensor, teacher: Tensor) -> Tensor:
    logits, teacher = logits / _TEMPERATURE, teacher / _TEMPERATURE
    entropy = partial(functional.binary_cross_entropy_with_logits, target=teacher.sigmoid())
    return _TEMPERATURE**2 * (entropy(logits) - entropy(teacher))


def _line_loss(logits: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """Each small cell that a defect crosses needs one sure pixel, and a cell far from any, none.

    A gap or a false line then costs by its length, however thin, and a loose label costs nothing.
    """
    peaks = functional.max_pool2d(logits, _CELL_PX)
    crossed = (functional.avg_pool2d(targets, _CELL_PX) >= 1 / _CELL_PX).float()
    clear = _clear_cells(torch.maximum(targets, 1 - known))
    return functional.binary_cross_entropy_with_logits(peaks, crossed, crossed + clear)


def _false_alarm_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The cross-entropy of each image's worst cells that are far from any label.

    One false line flags a photo, yet it is lost in a mean over pixels, and on a sound crop Dice
    has next to no gradient.
    """
    clear = _clear_cells((labels[:, None] != 0).float())
    costs = (functional.softplus(functional.max_pool2d(logits, _CELL_PX)) * clear).flatten(2)
    return costs.topk(min(_WORST_CELLS, costs.shape[2])).values.mean()


def _clear_cells(marked: Tensor) -> Tensor:
    """1 for a cell that neither holds a marked pixel nor touches a cell that does."""
    cells = functional.max_pool2d(marked, _CELL_PX)
    return 1 - functional.max_pool2d(cells, 3, stride=1, padding=1)
