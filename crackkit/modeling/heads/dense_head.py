"""What crackkit's heads share: Detectron2's signature round one logit for each class."""

from typing import Any

from detectron2.config import CfgNode
from torch import Tensor, nn
from torch.nn import functional

from crackkit.formats.labels import IGNORED
from crackkit.modeling.losses import DenseLosses

_PLAIN_LOSSES = DenseLosses(defect_weight=1, dice_weight=0)


class DenseHead(nn.Module):
    """A head for `DenseSegmenter` and for Detectron2's `SemanticSegmentor`. Give it `layers`.

    Args:
        losses: Of logits against label maps; by default, the plain cross-entropy.
        ignore_value: The label of the pixels that count in no loss.

    Attributes:
        common_stride: How many of the image's pixels one logit spans.
    """

    common_stride = 1

    def __init__(self, *, losses: DenseLosses = _PLAIN_LOSSES, ignore_value: int = IGNORED) -> None:
        super().__init__()
        self._losses, self.ignore_value = losses, ignore_value

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: Any) -> dict[str, Any]:
        head = cfg.MODEL.SEM_SEG_HEAD
        return {
            "class_count": len(cfg.MODEL.CLASS_NAMES) or head.NUM_CLASSES - 1,
            "losses": DenseLosses.from_config(cfg),
            "ignore_value": head.IGNORE_VALUE,
        }

    def layers(self, features: dict[str, Tensor]) -> Tensor:
        """The logits of a backbone's `features`: (N, classes, H, W), over `common_stride`."""
        raise NotImplementedError

    def forward(
        self, features: dict[str, Tensor], targets: Tensor | None = None, *, raw: bool = False
    ) -> Any:
        """Return `(None, losses)` in training, else `(logits, {})`, as Detectron2's heads do.

        Args:
            features: A backbone's.
            targets: (N, H, W) label maps, in which 0 is background.
            raw: Whether to return only what `layers` gives. Otherwise the logits are
                (N, 1 + classes, H, W), and the first plane is the background's.
        """
        logits, stride = self.layers(features), self.common_stride
        if raw:
            return logits
        if self.training and targets is not None:
            labels = targets.masked_fill(targets == self.ignore_value, IGNORED)
            return None, self._losses(logits, labels[:, ::stride, ::stride])
        return functional.pad(enlarged(logits, stride), (0, 0, 0, 0, 1, 0)), {}


def class_logits(head: nn.Module, features: dict[str, Tensor]) -> Tensor:
    """The (N, classes, H, W) logits of a `DenseHead`, or of a plain module that returns those."""
    # Not by calling `layers`: an export finds a head's nodes by its name, which only a call gives.
    return head(features, raw=True) if isinstance(head, DenseHead) else head(features)


def enlarged(logits: Tensor, factor: int) -> Tensor:
    """(N, classes, H, W) `logits`, interpolated to `factor` times their size."""
    if factor == 1:
        return logits
    return functional.interpolate(logits, scale_factor=float(factor), mode="bilinear")
