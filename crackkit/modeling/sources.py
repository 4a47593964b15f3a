"""The files that a config names for a model's weights."""

from pathlib import Path

from crackkit.weights import WEIGHTS_DIR

SHIPPED_PREFIX = "crackkit://"
SHIPPED_WEIGHTS = f"{SHIPPED_PREFIX}cracknet.safetensors"


def checkpoint_path(source: str) -> Path:
    """The file that `source` names. `crackkit://NAME` is among the shipped weights."""
    shipped = source.startswith(SHIPPED_PREFIX)
    return WEIGHTS_DIR / source.removeprefix(SHIPPED_PREFIX) if shipped else Path(source)
