"""Anchors that take their shapes from a dataset's boxes."""

from typing import Any

import numpy as np
import torch
from detectron2.config import configurable
from detectron2.modeling import ANCHOR_GENERATOR_REGISTRY
from detectron2.modeling.anchor_generator import DefaultAnchorGenerator
from scipy.cluster.vq import kmeans

_FEWEST_BOXES_AN_ANCHOR = 5


@ANCHOR_GENERATOR_REGISTRY.register()
class FittedAnchorGenerator(DefaultAnchorGenerator):
    """The configured anchors until `fit` is called. They are saved with the weights."""

    @configurable
    def __init__(self, **default: Any) -> None:
        super().__init__(**default)
        for name, anchors in list(self.cell_anchors.named_buffers()):
            self.cell_anchors.register_buffer(name, anchors, persistent=True)

    def fit(self, boxes_wh: np.ndarray) -> None:
        """Give each box to the level nearest in size, and cluster each level's boxes by shape."""
        logs_wh = np.log(boxes_wh)
        level_sizes = [(2 * anchors[:, 2:]).log().mean().item() for anchors in self.cell_anchors]
        levels = abs(logs_wh.mean(axis=1, keepdims=True) - level_sizes).argmin(axis=1)
        for level, anchors in enumerate(self.cell_anchors):
            if len(own := logs_wh[levels == level]) >= _FEWEST_BOXES_AN_ANCHOR * len(anchors):
                # There are fewer centres than asked for where boxes repeat.
                half_wh = torch.tensor(np.exp(kmeans(own, len(anchors), rng=0)[0]) / 2)
                anchors[: len(half_wh)] = torch.cat([-half_wh, half_wh], dim=1).to(anchors)
