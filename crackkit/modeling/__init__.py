"""Importing this package registers crackkit's components with Detectron2."""

from crackkit.modeling.backbone.mobilenet import MobileNetV4Backbone
from crackkit.modeling.heads.pixel_shuffle import PixelShuffleHead
from crackkit.modeling.meta_arch.dense_segmenter import DenseSegmenter

__all__ = ["DenseSegmenter", "MobileNetV4Backbone", "PixelShuffleHead"]
