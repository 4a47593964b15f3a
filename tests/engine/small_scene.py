"""Overrides for a scene network that trains in a second."""

from pathlib import Path

from crackkit.engine.checkpoint import StrictCheckpointer
from crackkit.engine.config import load_config
from crackkit.engine.models import build_untrained_model
from tests.builders import CONFIG

SCENE = CONFIG.with_name("scene.yaml")


def small_scene(folder: Path):
    overrides = ["INPUT.CROP_PX", "56", "MODEL.DENSE.RESIZE_PX", "56", "MODEL.SCENE.BLOCKS", "[1]"]
    cfg, weights = load_config(SCENE, overrides), folder / "random.safetensors"
    StrictCheckpointer(build_untrained_model(cfg), cfg.MODEL.CLASS_NAMES).save_weights(weights)
    return [*overrides, "MODEL.WEIGHTS", str(weights), "MODEL.SCENE.BANK_DIR", str(folder / "bank")]
