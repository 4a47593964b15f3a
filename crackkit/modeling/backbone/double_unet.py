"""Double U-Net (Gao, Zhou, Gui, Zhu and Wen), and the U-Nets that it is compared with."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn
from torch.nn import functional

from crackkit.modeling.layers.inception import LAYERS, SqueezeExcitation

_POOLINGS = 4


@BACKBONE_REGISTRY.register()
class DoubleUNet(Backbone):
    """Gives `decoded`, `width` channels at full size. `MODEL.DOUBLE_UNET` explains the settings."""

    @configurable
    def __init__(self, *, width: int, layer: str, se_ratio: int, second_network: bool) -> None:
        super().__init__()
        self.first = _UNet(width, layer, se_ratio, is_guide=second_network)
        self.second = (
            _UNet(width, "plain", 0, self.first.guide_channels) if second_network else None
        )
        self._out_features = ["decoded"]
        self._out_feature_strides, self._out_feature_channels = {"decoded": 1}, {"decoded": width}

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        return {key.lower(): value for key, value in cfg.MODEL.DOUBLE_UNET.items()}

    @property
    def size_divisibility(self) -> int:
        return int(2**_POOLINGS)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        decoded, guides = self.first(images)
        return {"decoded": decoded if self.second is None else self.second(images, guides)[0]}


class _UNet(nn.Module):
    """A block is two layers. At width 16 they have 16 and 32 filters at the top, 64 and 16 last.

    A guide ends at its full-size map, which takes no skip connection.
    """

    def __init__(
        self,
        width: int,
        layer: str,
        se_ratio: int,
        guide_channels: Sequence[int] = (0,) * _POOLINGS,
        *,
        is_guide: bool = False,
    ) -> None:
        super().__init__()

        def block(channels_in: int, middle: int, channels_out: int) -> nn.Sequential:
            return nn.Sequential(
                LAYERS[layer](channels_in, middle), LAYERS[layer](middle, channels_out)
            )

        def excitation(channels: int) -> nn.Module:
            return SqueezeExcitation(channels, se_ratio) if se_ratio else nn.Identity()

        skips = [2 * width * 2**level for level in range(_POOLINGS)]
        self.encoder = nn.ModuleList([block(3, width, 2 * width)])
        self.encoder.extend(nn.Sequential(excitation(c), block(c, c, 2 * c)) for c in skips)
        self.enlarge, self.decoder = nn.ModuleList(), nn.ModuleList()
        below = 2 * skips[-1]
        for skip, guide in zip(reversed(skips), guide_channels, strict=True):
            self.enlarge.append(nn.ConvTranspose2d(below, skip, 2, stride=2))
            below = skip // 2
            self.decoder.append(block(2 * skip + guide, 2 * skip, below).append(excitation(below)))
        if is_guide:
            del self.decoder[-1]
        self.guide_channels = [2 * skip for skip in skips[:0:-1]] + skips[:1]

    def forward(self, images: Tensor, guides: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        """The last map, and each decoder level's input, coarsest first."""
        skips = [self.encoder[0](images)]
        for block in self.encoder[1:]:
            skips.append(block(functional.max_pool2d(skips[-1], 2)))
        latest = skips.pop()
        joined: list[Tensor] = []
        for level, enlarge in enumerate(self.enlarge):
            latest = enlarge(latest)
            if level == len(self.decoder):
                return latest, [*joined, latest]
            joined.append(torch.cat([latest, skips.pop(), *guides[level : level + 1]], dim=1))
            latest = self.decoder[level](joined[-1])
        return latest, joined
