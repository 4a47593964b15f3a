"""Two things that stock Detectron2 0.6 lacks. Importing this module adds them."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from detectron2.evaluation import sem_seg_evaluation
from detectron2.utils.file_io import PathHandler, PathManager

from crackkit.modeling.sources import SHIPPED_PREFIX, checkpoint_path


class _ShippedWeights(PathHandler):
    """Hands out a temporary `.pth` copy, as Detectron2 cannot read `.safetensors`."""

    def _get_supported_prefixes(self) -> list[str]:
        return [SHIPPED_PREFIX]

    def _get_local_path(self, path: str, **_: Any) -> str:
        source = checkpoint_path(path)
        copy = Path(_scratch().name, f"{source.stem}.pth")
        torch.save({"model": safetensors.torch.load_file(source)}, copy)
        return str(copy)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


class _NumpyWithAliases:
    """NumPy with the `int` and `float` that it dropped in 1.24."""

    int, float = int, float

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


PathManager.register_handler(_ShippedWeights())
# iopath's telemetry has nowhere to go, and says so with a traceback at each first use.
PathManager.set_logging(False)
sem_seg_evaluation.np = _NumpyWithAliases()  # in that one module; NumPy itself is untouched
