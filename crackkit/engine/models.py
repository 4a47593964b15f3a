"""Building the model that a config describes."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.modeling import build_model

from crackkit.config.files import config_path
from crackkit.engine.checkpoint import StrictCheckpointer
from crackkit.engine.config import load_config
from crackkit.engine.fitting import fitted_to_weights
from crackkit.engine.tasks import task_of
from crackkit.errors import CrackkitError
from crackkit.inference.segmenter import Model
from crackkit.modeling.sources import checkpoint_path


def build_untrained_model(cfg: CfgNode) -> Any:
    """The model that `cfg` describes, with random weights."""
    try:
        return build_model(cfg)
    except KeyError as error:  # how a registry reports an unknown name
        raise CrackkitError(f"{error.args[0]} Check the component names in the config.") from error


def load_trained_model(cfg: CfgNode, weights: str) -> Any:
    """A model ready for inference.

    Args:
        cfg: The config that it was trained with.
        weights: The checkpoint that every one of its weights comes from.
    """
    cfg = fitted_to_weights(cfg, weights)
    model = build_untrained_model(cfg)
    StrictCheckpointer(model, cfg.MODEL.CLASS_NAMES).load(weights)
    return model.eval()


def load_for_inspection(config_file: str | Path, weights: str | Path) -> Model:
    """A trained model that `crackkit.inspect` can run in torch, without exporting it.

    Args:
        config_file: The YAML file that it was trained with.
        weights: Its checkpoint.
    """
    cfg, path = load_config(Path(config_file)), checkpoint_path(str(weights))
    task, model = task_of(cfg), load_trained_model(cfg, str(weights))
    task.complete(model, cfg)
    segmenter = task.segmenter(model)
    reload = partial(load_for_inspection, config_path(Path(config_file)).resolve(), path.resolve())
    return Model(segmenter, path.name, hashlib.sha256(path.read_bytes()).hexdigest(), reload)
