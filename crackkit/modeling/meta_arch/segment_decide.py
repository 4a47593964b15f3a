"""Segment and decide (Zhang): a segmenter, and a network that gives each photo a verdict."""

from typing import Any, Self

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from torch.nn import functional

from crackkit.modeling.heads.dense_head import class_logits, enlarged
from crackkit.modeling.layers.conv import conv_norm_relu
from crackkit.modeling.losses import class_masks
from crackkit.modeling.meta_arch.dense_segmenter import DenseSegmenter, as_scores


class DecisionNetwork(nn.Module):
    """Decides on the highest and mean of its own 32 maps and of each class's: 66 for one class."""

    def __init__(self, channels: int, class_count: int) -> None:
        super().__init__()
        pool = nn.MaxPool2d(2, ceil_mode=True)
        self.convolutions = nn.Sequential(
            pool, conv_norm_relu(channels + class_count, 16), pool, conv_norm_relu(16, 32), pool
        )
        self.dense = nn.Linear(2 * (32 + class_count), class_count)
        # The highest score of a class's map is most of its verdict, so start from that.
        with torch.no_grad():
            self.dense.weight.zero_()[:, -2 * class_count : -class_count] = torch.eye(class_count)
            self.dense.get_parameter("bias").zero_()

    def forward(self, features: Tensor, logits: Tensor) -> Tensor:
        """(N, classes) logits, from features and the segmentation's logits at the same size."""
        own = self.convolutions(torch.cat([features, logits.sigmoid()], dim=1))
        pooled = [pool(maps, (2, 3)) for maps in (own, logits) for pool in (torch.amax, torch.mean)]
        return self.dense(torch.cat(pooled, dim=1))


@META_ARCH_REGISTRY.register()
class SegmentDecide(DenseSegmenter):
    """Trains one of its two networks at a time; the other is frozen, norms included."""

    score_names = ("scores", "photo_scores")

    @configurable
    def __init__(self, *, decision_input: str, trains_decision: bool, **dense: Any) -> None:
        super().__init__(**dense)
        shape = self.backbone.output_shape()[decision_input]
        self.decision = DecisionNetwork(shape.channels, len(self.spec.class_names))
        self._input, self._stride_px = decision_input, shape.stride
        self._trains_decision = trains_decision
        self._frozen = [self.backbone, self.head] if trains_decision else [self.decision]
        for part in self._frozen:
            part.requires_grad_(False)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        settings = cfg.MODEL.SEGMENT_DECIDE
        return super().from_config(cfg) | {
            "decision_input": settings.DECISION_INPUT,
            "trains_decision": settings.STAGE != "segmentation",
        }

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for part in self._frozen:
            part.eval()
        return self

    def training_losses(self, photos: Tensor, *targets: Tensor) -> dict[str, Tensor]:
        if not self._trains_decision:
            return self.losses(self._outlines(self.features(photos)), *targets)
        _, verdicts = self._logits(photos)
        present = class_masks(targets[0], verdicts.shape[1]).amax(dim=(2, 3))
        return {"loss_verdict": functional.binary_cross_entropy_with_logits(verdicts, present)}

    def features(self, photos: Tensor) -> dict[str, Tensor]:
        """The backbone's, and for a `GuidedHead` the normalised `image`."""
        images = self.normalised(photos)
        return self.backbone(images) | {"image": images}

    def scores(self, photos: Tensor) -> tuple[Tensor, ...]:
        logits, verdicts = self._logits(photos)
        return as_scores(logits), verdicts.sigmoid()

    def _outlines(self, features: dict[str, Tensor]) -> Tensor:
        return enlarged(class_logits(self.head, features), getattr(self.head, "common_stride", 1))

    def _logits(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(photos)
        logits = self._outlines(features)
        coarse = functional.avg_pool2d(logits, self._stride_px)
        return logits, self.decision(features[self._input], coarse)
