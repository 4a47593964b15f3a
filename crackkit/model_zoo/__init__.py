"""The configs that ship with crackkit, as `detectron2.model_zoo` offers its own."""

from crackkit.model_zoo.model_zoo import get_config, get_config_file

__all__ = ["get_config", "get_config_file"]
