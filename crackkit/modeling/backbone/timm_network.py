"""Any of timm's convolutional networks as a backbone."""

from typing import Any

import timm
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor

from crackkit.errors import CrackkitError


@BACKBONE_REGISTRY.register()
class TimmBackbone(Backbone):
    """The last features at each of the network's strides, named `stride4` and so on."""

    @configurable
    def __init__(self, *, name: str) -> None:
        super().__init__()
        # A name with a source in front, such as hf-hub:, would make timm fetch a config.
        if not timm.is_model(name):
            raise CrackkitError(
                f"MODEL.TIMM.NAME is {name!r}. Use one of `timm.list_models()`, such as resnet18."
            )
        self.network: Any = timm.create_model(name, num_classes=0)
        described: Any = self.network.feature_info
        stages = {f"stride{stage['reduction']}": stage for stage in described}
        self._out_features = list(stages)
        self._out_feature_strides = {name: stage["reduction"] for name, stage in stages.items()}
        self._out_feature_channels = {name: stage["num_chs"] for name, stage in stages.items()}
        if len(stages) < max(len(described), 2):
            raise CrackkitError(
                f"{name} has stages of equal stride. Set MODEL.TIMM.NAME to a network that halves "
                "its features at each, such as convnext_tiny or resnet18."
            )

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        return {"name": cfg.MODEL.TIMM.NAME}

    def fit_timm_weights(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """timm's `weights` under this backbone's names."""
        return {f"network.{key}": value for key, value in weights.items()}

    @property
    def size_divisibility(self) -> int:
        return max(self._out_feature_strides.values())

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.network.forward_intermediates(images, intermediates_only=True)
        return dict(zip(self._out_features, features, strict=True))
