"""The settings that follow from a run's data and weights, so that nobody has to type them."""

from detectron2.config import CfgNode

from crackkit.data.datasets import dataset_class_names
from crackkit.engine.checkpoint import read_checkpoint, starts_from_checkpoint
from crackkit.engine.config_changes import changed
from crackkit.errors import CrackkitError
from crackkit.modeling import MobileNetV4Backbone, PixelShuffleHead


def fitted_to_weights(cfg: CfgNode, weights: str) -> CfgNode:
    """For using a checkpoint as it is: its class names, unless the config has some, and size."""
    checkpoint = read_checkpoint(weights)
    names = cfg.MODEL.CLASS_NAMES or checkpoint.get("class_names", ["crack"])
    return changed(_sized(cfg, checkpoint["model"]), ["MODEL.CLASS_NAMES", tuple(names)])


def fitted_to_data(cfg: CfgNode) -> CfgNode:
    """For a new run: the training sets' classes, unless the config has some."""
    if not cfg.DATASETS.TRAIN:
        raise CrackkitError("DATASETS.TRAIN is empty. Name a folder from `crackkit convert` there.")
    fresh = cfg.MODEL.FRESH_PARAMETERS
    # With a fresh part in the backbone, the user is changing the network's size on purpose.
    if starts_from_checkpoint(cfg.MODEL.WEIGHTS) and not any(
        p.startswith("backbone") for p in fresh
    ):
        weights = read_checkpoint(cfg.MODEL.WEIGHTS)["model"]
        cfg = _sized(cfg, {key: weights[key] for key in weights if not key.startswith(fresh)})
    names = cfg.MODEL.CLASS_NAMES or dataset_class_names(cfg.DATASETS.TRAIN) or ["crack"]
    return changed(cfg, ["MODEL.CLASS_NAMES", tuple(names)])


def _sized(cfg: CfgNode, weights: dict[str, object]) -> CfgNode:
    """CrackNet's checkpoints differ in depth, and each must load under any of its configs."""
    if MobileNetV4Backbone.__name__ == cfg.MODEL.BACKBONE.NAME:
        cfg = changed(cfg, MobileNetV4Backbone.settings_of(weights))
    if PixelShuffleHead.__name__ == cfg.MODEL.SEM_SEG_HEAD.NAME:
        cfg = changed(cfg, PixelShuffleHead.settings_of(weights))
    return cfg
