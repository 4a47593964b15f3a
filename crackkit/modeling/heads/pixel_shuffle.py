"""CrackNet's decoder."""

from collections.abc import Sequence
from typing import Any

from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import SEM_SEG_HEADS_REGISTRY
from torch import Tensor, nn
from torch.nn import functional

from crackkit.modeling.heads.dense_head import DenseHead
from crackkit.modeling.layers.conv import conv_norm_relu
from crackkit.modeling.losses import RARE_DEFECT_LOGIT


@SEM_SEG_HEADS_REGISTRY.register()
class PixelShuffleHead(DenseHead):
    """Merges features from coarse to fine; each cell of the finest predicts all its pixels.

    No convolution runs at full resolution, which is where other segmenters spend their time.
    """

    @configurable
    def __init__(
        self,
        *,
        input_shape: dict[str, ShapeSpec],
        channels: Sequence[int],
        class_count: int,
        convolutions: int = 1,
        **head: Any,
    ) -> None:
        """`channels` gives the width after each merge, coarsest first."""
        super().__init__(**head)
        by_stride = sorted(input_shape, key=lambda name: -input_shape[name].stride)
        self._names = by_stride[-1 - len(channels) :]
        coarsest, *finer = (input_shape[name] for name in self._names)
        widths = [channels[0], *channels]
        self.top = conv_norm_relu(coarsest.channels, widths[0], 1)
        self.laterals, self.merges = nn.ModuleList(), nn.ModuleList()
        for shape, before, after in zip(finer, widths[:-1], channels, strict=True):
            fits = shape.channels == before
            self.laterals.append(
                nn.Identity() if fits else conv_norm_relu(shape.channels, before, 1)
            )
            further = (conv_norm_relu(after, after) for _ in range(convolutions - 1))
            self.merges.append(conv_norm_relu(before, after).extend(further))
        self._cell_px = finer[-1].stride
        self.predictor = nn.Conv2d(channels[-1], class_count * self._cell_px**2, 1)
        nn.init.constant_(self.predictor.get_parameter("bias"), RARE_DEFECT_LOGIT)

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        return super().from_config(cfg, input_shape) | {
            "input_shape": input_shape,
            "channels": cfg.MODEL.PIXEL_SHUFFLE_HEAD.CHANNELS,
            "convolutions": cfg.MODEL.PIXEL_SHUFFLE_HEAD.CONVOLUTIONS,
        }

    def layers(self, features: dict[str, Tensor]) -> Tensor:
        """Return logits, (N, classes, H, W) for images of H by W."""
        merged = self.top(features[self._names[0]])
        for name, lateral, merge in zip(self._names[1:], self.laterals, self.merges, strict=True):
            merged = merge(
                functional.interpolate(merged, scale_factor=2.0) + lateral(features[name])
            )
        return functional.pixel_shuffle(self.predictor(merged), self._cell_px)
