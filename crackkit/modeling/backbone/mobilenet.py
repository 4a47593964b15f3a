"""The first stages of MobileNetV4-small (Qin et al. 2024), as timm builds it."""

from typing import Any

import timm
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor


@BACKBONE_REGISTRY.register()
class MobileNetV4Backbone(Backbone):
    """Features at strides 4, 8 and 16. Parameters keep timm's names, so its weights load."""

    @configurable
    def __init__(self, *, last_stage_blocks: int) -> None:
        super().__init__()
        whole: Any = timm.create_model("mobilenetv4_conv_small", pretrained=False)
        self.conv_stem, self.bn1, self.blocks = whole.conv_stem, whole.bn1, whole.blocks[:3]
        self.blocks[2] = self.blocks[2][:last_stage_blocks]
        self._out_feature_strides = {"stride4": 4, "stride8": 8, "stride16": 16}
        self._out_feature_channels = {"stride4": 32, "stride8": 64, "stride16": 96}
        self._out_features = list(self._out_feature_strides)

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        return {"last_stage_blocks": cfg.MODEL.MOBILENET.LAST_STAGE_BLOCKS}

    @property
    def size_divisibility(self) -> int:
        return 16

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = {}
        latest = self.bn1(self.conv_stem(images))
        for name, stage in zip(self._out_features, self.blocks, strict=True):
            features[name] = latest = stage(latest)
        return features
