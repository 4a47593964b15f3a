"""The segmentation network of Zhang's segment-and-decide."""

from typing import Any

from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn

from crackkit.modeling.layers.conv import conv_norm_relu

# The channels of each convolution in units of `width`, with a pooling between the stages.
_STAGES = ((1, 1), (2, 2, 2), (2, 2, 2, 2), (16,))


@BACKBONE_REGISTRY.register()
class TenConvolutions(Backbone):
    """Ten 3x3 convolutions and three poolings. Gives `stride8`, of 16 times `width` channels."""

    @configurable
    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.layers, channels = nn.Sequential(), 3
        for stage in _STAGES:
            if len(self.layers):
                self.layers.append(nn.MaxPool2d(2))
            for units in stage:
                self.layers.append(conv_norm_relu(channels, channels := units * width))
        self._out_features = ["stride8"]
        self._out_feature_strides, self._out_feature_channels = (
            {"stride8": 8},
            {"stride8": channels},
        )

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        return {"width": cfg.MODEL.SEGMENT_DECIDE.WIDTH}

    @property
    def size_divisibility(self) -> int:
        return 8

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return {"stride8": self.layers(images)}
