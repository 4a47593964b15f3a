"""Rewriting a vision transformer so that it is quick and still accurate in 8 bits."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_SHARE_MOVED = 0.6  # of each input channel's range into the weights, as in SmoothQuant (Xiao 2023)


def rewrite_for_8_bits(blocks: nn.Module, run: Callable[[], Any]) -> None:
    """Replace the linear layers of timm's transformer blocks with ones that compute the same.

    A few channels are far larger than the rest, and would leave those a level or two, so all are
    brought to one range. And OpenVINO's 8-bit kernels are twice as quick for 1x1 convolutions.

    Args:
        blocks: They are changed in place.
        run: Passes typical pictures through them.
    """
    peaks: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].abs().amax(dim=(0, 1))
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    for layer in blocks.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_pre_hook(note)
    with torch.no_grad():
        run()
    block: Any
    for block in blocks.children():
        layers = block.attn.qkv, block.attn.proj, block.mlp.fc1, block.mlp.fc2
        qkv, proj, fc1, fc2 = (_Balanced(layer, peaks[layer]) for layer in layers)
        block.attn.qkv, block.attn.proj = _OnTokens(qkv), _OnTokens(proj)
        block.mlp = _OnTokens(fc1, block.mlp.act, fc2)


class _Balanced(nn.Module):
    gains: Tensor

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        weight = linear.weight.detach()
        ranges = (peaks**_SHARE_MOVED / weight.abs().amax(dim=0) ** (1 - _SHARE_MOVED)).clamp(1e-4)
        self.conv = nn.Conv2d(linear.in_features, linear.out_features, 1)
        self.conv.weight = nn.Parameter((weight * ranges)[..., None, None])
        self.conv.bias = linear.bias
        self.register_buffer("gains", 1 / ranges.view(-1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return self.conv(images * self.gains)


class _OnTokens(nn.Module):
    """Runs convolutions on (N, tokens, channels)."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(tokens.transpose(1, 2)[..., None]).squeeze(3).transpose(1, 2)
