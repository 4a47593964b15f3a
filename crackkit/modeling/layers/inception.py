"""The blocks that Double U-Net and its baselines are made of."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from crackkit.modeling.layers.conv import conv_norm_relu

Kernels = tuple[int | tuple[int, int], ...]


class Inception(nn.Module):
    """Four branches with a quarter of the channels: 1x1, 3x3, the `wide` kernels, and pooling."""

    def __init__(self, channels_in: int, channels_out: int, wide: Kernels) -> None:
        super().__init__()
        quarter = channels_out // 4
        self.reduce = conv_norm_relu(channels_in, 3 * quarter, 1)  # three branches' 1x1 at once
        self.near = conv_norm_relu(quarter, quarter)
        self.wide = nn.Sequential(*(conv_norm_relu(quarter, quarter, kernel) for kernel in wide))
        self.pooled = nn.Sequential(
            nn.MaxPool2d(3, stride=1, padding=1), conv_norm_relu(channels_in, quarter, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        point, near, wide = self.reduce(features).chunk(3, dim=1)
        return torch.cat([point, self.near(near), self.wide(wide), self.pooled(features)], dim=1)


class SqueezeExcitation(nn.Module):
    """Weighs each channel by what the whole map shows (Hu et al. 2018)."""

    def __init__(self, channels: int, ratio: int) -> None:
        super().__init__()
        squeezed = max(channels // ratio, 4)
        self.gate = nn.Sequential(
            *(nn.AdaptiveAvgPool2d(1), nn.Conv2d(channels, squeezed, 1), nn.ReLU()),
            *(nn.Conv2d(squeezed, channels, 1), nn.Sigmoid()),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(features)


LAYERS: dict[str, Callable[[int, int], nn.Module]] = {
    "plain": conv_norm_relu,
    "inception_v1": partial(Inception, wide=(5,)),
    "inception_v2": partial(Inception, wide=(3, 3)),
    "asymmetric": partial(Inception, wide=((1, 5), (5, 1))),
}
