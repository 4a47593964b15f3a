"""The meta-architecture for every network that labels each pixel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone, build_sem_seg_head
from torch import Tensor, nn

from crackkit.modeling.losses import dense_losses
from crackkit.segment.segmenter import Segmenter
from crackkit.segment.spec import SegmenterSpec


@META_ARCH_REGISTRY.register()
class DenseSegmenter(nn.Module):
    """Any registered backbone, under any registered head that returns full-size logits."""

    pixel_mean: Tensor
    pixel_std: Tensor

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        head: nn.Module,
        losses: Callable[[Tensor, Tensor], dict[str, Tensor]],
        spec: SegmenterSpec,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
    ) -> None:
        super().__init__()
        self.backbone, self.head, self.losses, self.spec = backbone, head, losses, spec
        # Saved with the weights, so that no config can pair them with other preprocessing.
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).float().view(3, 1, 1))
        self.register_buffer("pixel_std", torch.tensor(pixel_std).float().view(3, 1, 1))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        backbone, dense = build_backbone(cfg), cfg.MODEL.DENSE
        return {
            "backbone": backbone,
            "head": build_sem_seg_head(cfg, backbone.output_shape()),
            "losses": partial(
                dense_losses, defect_weight=dense.DEFECT_WEIGHT, dice_weight=dense.DICE_WEIGHT
            ),
            "spec": SegmenterSpec(
                class_names=tuple(cfg.MODEL.CLASS_NAMES),
                stride_px=max(backbone.size_divisibility, 1),
                tile_px=dense.TILE_PX,
                margin_px=dense.MARGIN_PX,
                threshold=dense.THRESHOLD,
                peak_threshold=dense.PEAK_THRESHOLD,
                min_span_px=dense.MIN_SPAN_PX,
                coarse_factors=tuple(dense.COARSE_FACTORS),
                coarse_min_width_px=dense.COARSE_MIN_WIDTH_PX,
            ),
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def forward(self, batch: list[dict[str, Any]]) -> dict[str, Tensor] | list[dict[str, Tensor]]:
        """Take `DenseMapper`'s output. Return losses in training, else `labels` for each image."""
        photos = [example["image"].permute(1, 2, 0) for example in batch]
        if not self.training:
            segment = self.segmenter()
            return [{"labels": torch.from_numpy(segment(photo.numpy()))} for photo in photos]
        logits = self.logits(torch.stack(photos).to(self.pixel_mean.device))
        labels = torch.stack([example["sem_seg"] for example in batch]).to(logits.device)
        return self.losses(logits, labels)

    def logits(self, photos: Tensor) -> Tensor:
        """(N, H, W, 3) uint8 RGB to (N, classes, H, W). Channels-last trains fastest on a CPU."""
        images = (photos.permute(0, 3, 1, 2).float() - self.pixel_mean) / self.pixel_std
        logits: Tensor = self.head(self.backbone(images))
        return logits

    def scores(self, photos: Tensor) -> Tensor:
        """As `logits`, but uint8 with 255 for certainty. This is the graph that is exported."""
        return (self.logits(photos).sigmoid() * 255).to(torch.uint8)

    def segmenter(self) -> Segmenter:
        @torch.inference_mode()
        def network(rgb: np.ndarray) -> np.ndarray:
            photos = torch.from_numpy(rgb)[None].to(self.pixel_mean.device)
            return self.scores(photos)[0].cpu().numpy()

        return Segmenter(network, self.spec)
