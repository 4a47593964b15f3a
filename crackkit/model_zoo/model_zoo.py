"""Shipped configs by name."""

from pathlib import Path

from detectron2.config import CfgNode

from crackkit.config.files import missing_config, shipped_config
from crackkit.engine.config import load_config
from crackkit.engine.fitting import fitted_to_weights
from crackkit.errors import CrackkitError
from crackkit.modeling.sources import SHIPPED_WEIGHTS

_SHIPPED_NETWORK = "DenseSegmenter", "MobileNetV4Backbone", "PixelShuffleHead"


def get_config_file(config_path: str) -> str:
    """The path of a shipped config.

    Args:
        config_path: Its name under `configs/`, such as `cracknet/finetune.yaml`.

    Raises:
        CrackkitError: If there is none of that name.
    """
    name = Path("configs", config_path.removeprefix("configs/"))
    if path := shipped_config(name):
        return str(path)
    raise missing_config(name)


def get_config(config_path: str, trained: bool = False) -> CfgNode:
    """A shipped config that may still be changed, with this computer's device.

    Args:
        config_path: Its name under `configs/`, such as `cracknet/finetune.yaml`.
        trained: Whether to name the shipped weights in it. Only CrackNet has any.

    Example:
        >>> predictor = DefaultPredictor(get_config("cracknet/base.yaml", trained=True))
    """
    path = Path(get_config_file(config_path))
    cfg = load_config(path, ["MODEL.WEIGHTS", SHIPPED_WEIGHTS] * trained)
    if trained:
        model = cfg.MODEL
        network = model.META_ARCHITECTURE, model.BACKBONE.NAME, model.SEM_SEG_HEAD.NAME
        if network != _SHIPPED_NETWORK:
            raise CrackkitError(
                f"No weights are shipped for {config_path}. Train it, or use cracknet/base.yaml."
            )
        cfg = fitted_to_weights(cfg, SHIPPED_WEIGHTS)
    cfg.defrost()
    return cfg
