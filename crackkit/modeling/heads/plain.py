"""Heads of 1x1 convolutions."""

from typing import Any

from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import SEM_SEG_HEADS_REGISTRY
from torch import Tensor, nn

from crackkit.modeling.heads.dense_head import DenseHead, enlarged
from crackkit.modeling.losses import RARE_DEFECT_LOGIT


@SEM_SEG_HEADS_REGISTRY.register()
class FCNHead(DenseHead):
    """Scores each of `SEM_SEG_HEAD.IN_FEATURES`, enlarges the scores and adds them up.

    With strides 8, 16 and 32 that is FCN-8s (Long et al. 2015); with one, a network's last layer.
    """

    @configurable
    def __init__(self, *, input_shape: dict[str, ShapeSpec], class_count: int, **head: Any) -> None:
        super().__init__(**head)
        self._strides = {name: shape.stride for name, shape in input_shape.items()}
        self.predictor = nn.ModuleDict()
        for name, shape in input_shape.items():
            self.predictor[name] = scorer = nn.Conv2d(shape.channels, class_count, 1)
            nn.init.normal_(scorer.weight, std=0.01)
            nn.init.constant_(scorer.get_parameter("bias"), RARE_DEFECT_LOGIT / len(input_shape))

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        return super().from_config(cfg, input_shape) | {
            "input_shape": {name: input_shape[name] for name in cfg.MODEL.SEM_SEG_HEAD.IN_FEATURES},
        }

    def layers(self, features: dict[str, Tensor]) -> Tensor:
        """Return logits, (N, classes, H, W) for images of H by W."""
        first, *others = (
            enlarged(self.predictor[name](features[name]), stride)
            for name, stride in self._strides.items()
        )
        return sum(others, first)
