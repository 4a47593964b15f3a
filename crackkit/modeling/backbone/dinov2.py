"""The first blocks of DINOv2-small (Oquab et al. 2023), frozen."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from timm.layers.pos_embed import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

_PATCH_PX = 14
_GRID = 16  # of the positions that are stored; other sizes are interpolated from it


@BACKBONE_REGISTRY.register()
class Dinov2Backbone(Backbone):
    """Normalised patch features, named `block4` and so on. Parameters keep timm's names.

    Args:
        blocks: After which of the 12 blocks features are taken, rising. Later ones are left out.
    """

    @configurable
    def __init__(self, *, blocks: Sequence[int]) -> None:
        super().__init__()
        whole: Any = timm.create_model(
            "vit_small_patch14_dinov2", img_size=_GRID * _PATCH_PX, depth=max(blocks)
        )
        self.patch_embed = nn.ModuleDict({"proj": whole.patch_embed.proj})
        self.cls_token, self.pos_embed = whole.cls_token, whole.pos_embed
        self.blocks, self.norm = whole.blocks, whole.norm
        self._out_features = [f"block{number}" for number in blocks]
        self._out_feature_strides = dict.fromkeys(self._out_features, _PATCH_PX)
        self._out_feature_channels = dict.fromkeys(self._out_features, whole.embed_dim)
        self.requires_grad_(False)

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        return {"blocks": cfg.MODEL.SCENE.BLOCKS}

    def fit_timm_weights(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """timm's `weights`, with fewer positions."""
        return weights | {"pos_embed": resample_abs_pos_embed(weights["pos_embed"], [_GRID] * 2)}

    @property
    def size_divisibility(self) -> int:
        return _PATCH_PX

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        patches = self.patch_embed["proj"](images)
        count, channels, rows, columns = patches.shape
        grid = self.pos_embed[:, 1:].reshape(1, _GRID, _GRID, -1).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(grid, (rows, columns), mode="bilinear")
        first = (self.cls_token + self.pos_embed[:, :1]).expand(count, -1, -1)
        tokens, features = torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1), {}
        for number, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if (name := f"block{number}") in self._out_features:
                own = self.norm(tokens[:, 1:]).reshape(count, rows, columns, channels)
                features[name] = own.permute(0, 3, 1, 2)
        return features
