"""A frozen crack network inside a model whose fine network learns further classes.

A small network cannot learn those from a few photos and also stay as it was on cracks.
"""

from typing import Self

import torch
from detectron2.config import CfgNode
from detectron2.modeling import build_backbone, build_sem_seg_head
from torch import Tensor, nn

from crackkit.modeling.heads.dense_head import class_logits
from crackkit.structures.category import is_crack

KEPT_PREFIX = "kept_cracks."  # of its weights' names in a `DenseSegmenter`
_ABSENT_LOGIT = -8.0


class KeptCracks(nn.Module):
    """The backbone and head in `cfg`, for its one class of cracks. Training never changes them."""

    def __init__(self, cfg: CfgNode) -> None:
        super().__init__()
        names, own = cfg.MODEL.CLASS_NAMES, cfg.clone()
        self._class_id = [is_crack(name) for name in names].index(True)
        self._threshold = cfg.MODEL.DENSE.THRESHOLD
        own.defrost()
        own.MODEL.CLASS_NAMES = (names[self._class_id],)
        self.backbone = build_backbone(own)
        self.head = build_sem_seg_head(own, self.backbone.output_shape())
        self.requires_grad_(False).eval()

    @staticmethod
    def is_wanted(cfg: CfgNode) -> bool:
        """Whether `cfg` asks for it, and has one class of cracks among several."""
        names = cfg.MODEL.CLASS_NAMES
        return cfg.MODEL.DENSE.KEEP_CRACKS and sum(map(is_crack, names)) == 1 < len(names)

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, images: Tensor, logits: Tensor) -> Tensor:
        """The (N, classes, H, W) `logits` of normalised `images`, with its own for the cracks.

        A pixel goes to its best class, so where it marks a crack, the others give way.
        """
        cracks = class_logits(self.head, self.backbone(images))
        others = logits.masked_fill(cracks.sigmoid() > self._threshold, _ABSENT_LOGIT)
        planes = list(torch.split(others, 1, dim=1))
        planes[self._class_id] = cracks
        return torch.cat(planes, dim=1)
