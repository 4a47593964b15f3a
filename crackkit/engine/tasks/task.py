"""What the one trainer needs to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import onnx
import torch
from detectron2.config import CfgNode
from torch import nn

from crackkit.data.datasets import Record
from crackkit.errors import CrackkitError
from crackkit.inference.segmenter import Segmenter

# A folder under OUTPUT_DIR ("" for itself), and the KEY VALUE overrides of the run there.
TrainingStage = tuple[str, Sequence[Any]]


class Task(ABC):
    """Serves the meta-architecture `model_type` and its subclasses, once in `TASK_REGISTRY`.

    Attributes:
        model_type: Of two tasks for one class, the one that was registered later serves it.
        keeps_stock_defaults: Whether its configs start from Detectron2's values, and not from
            those of `configs/base.yaml`.
        memory_format: Of its models in training. Channels-last is fastest on a CPU.
    """

    model_type: ClassVar[type[nn.Module]]
    keeps_stock_defaults: ClassVar[bool] = False
    memory_format: ClassVar[torch.memory_format] = torch.channels_last

    def add_config(self, cfg: CfgNode) -> None:  # noqa: B027 (optional)
        """Add the keys that this task reads, beyond those of `add_crackkit_config`."""

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        """Whether the config keeps each rule, by the sentence that states it."""
        return {}

    def stages(self, cfg: CfgNode) -> list[TrainingStage]:
        """The runs that one `crackkit train` makes, in order."""
        if cfg.DATASETS.FOLDS and cfg.DATASETS.FOLD < 0:
            return [(f"fold{k}", ["DATASETS.FOLD", k]) for k in range(cfg.DATASETS.FOLDS)]
        return [("", [])]

    def prepare(self, model: Any, cfg: CfgNode) -> None:  # noqa: B027 (optional)
        """Called before a new run's first step, once `MODEL.WEIGHTS` is loaded."""

    @abstractmethod
    def train_loader(self, cfg: CfgNode) -> Iterable[list[Record]]:
        """An endless stream of batches."""

    @abstractmethod
    def test_loader(self, cfg: CfgNode, name: str) -> Iterable[list[Record]]:
        """The batches of one of `DATASETS.TEST`; it must have a length."""

    @abstractmethod
    def evaluator(self, cfg: CfgNode, name: str) -> Any:
        """A `DatasetEvaluator`. Any `metric_names()` of it lists what `TEST.BEST_METRIC` may be."""

    def complete(self, model: Any, cfg: CfgNode) -> None:  # noqa: B027 (optional)
        """Before a model is scored or inspects, give it what an export has beyond its weights."""

    def segmenter(self, model: Any) -> Segmenter:
        """For `crackkit inspect --config-file`."""
        raise CrackkitError(
            f"{type(model).__name__} does not outline defects, so `inspect` cannot run it."
        )

    def export(self, model: Any, cfg: CfgNode, *, quantise: bool) -> onnx.ModelProto:
        """The graph with its metadata. `engine.onnx_graphs` traces and quantises."""
        raise CrackkitError(
            f"{type(model).__name__} cannot be exported. Use its config and checkpoint as they are."
        )


def stage_weights(folder: Path, cfg: CfgNode) -> str:
    """The checkpoint that a finished stage hands on."""
    return str(folder / ("model_best.pth" if cfg.DATASETS.TEST else "model_final.pth"))
