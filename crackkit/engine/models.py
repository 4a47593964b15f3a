"""Building the model that a config describes."""

import hashlib
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.modeling import build_model

from crackkit.engine.checkpoint import StrictCheckpointer, checkpoint_path
from crackkit.engine.config import load_config
from crackkit.errors import CrackkitError
from crackkit.modeling import DenseSegmenter
from crackkit.segment.runtime import Model


def build_untrained_model(cfg: CfgNode) -> DenseSegmenter:
    try:
        model = build_model(cfg)
    except KeyError as error:  # how a registry reports an unknown name
        raise CrackkitError(f"{error.args[0]} Check the component names in the config.") from error
    if not isinstance(model, DenseSegmenter):
        raise CrackkitError(
            f"MODEL.META_ARCHITECTURE is {cfg.MODEL.META_ARCHITECTURE!r}, but crackkit trains "
            "DenseSegmenter and its subclasses. Start from a file in configs/."
        )
    return model


def load_trained_model(cfg: CfgNode, weights: str) -> DenseSegmenter:
    """Return the model ready for inference. Every one of its weights comes from `weights`."""
    model = build_untrained_model(cfg)
    StrictCheckpointer(model, cfg.MODEL.CLASS_NAMES).load(weights)
    return model.eval()


def load_for_inspection(config_file: str | Path, weights: str | Path) -> Model:
    """A trained model that `crackkit.inspect` can run in torch, without exporting it."""
    segmenter = load_trained_model(load_config(Path(config_file)), str(weights)).segmenter()
    path = checkpoint_path(str(weights))
    return Model(segmenter, path.name, hashlib.sha256(path.read_bytes()).hexdigest())
