"""Any model that takes and returns Detectron2's standard dictionaries."""

from collections.abc import Iterable
from typing import Any, ClassVar

import torch
from detectron2.config import CfgNode
from detectron2.evaluation import DatasetEvaluators
from torch import nn

from crackkit.data import loaders
from crackkit.data.datasets import Record
from crackkit.data.standard_mapper import StandardMapper
from crackkit.engine.checkpoint import starts_from_checkpoint
from crackkit.engine.tasks.anchors import fit_anchors
from crackkit.engine.tasks.task import Task
from crackkit.evaluation.dense_evaluator import DenseEvaluator
from crackkit.evaluation.instance_evaluator import InstanceEvaluator


class StandardTask(Task):
    """Trains what no other task serves, such as `GeneralizedRCNN`, on whole, resized photos."""

    model_type: ClassVar[type[nn.Module]] = nn.Module
    keeps_stock_defaults = True
    memory_format = torch.contiguous_format

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        model = cfg.MODEL
        is_from_timm = model.WEIGHTS and not starts_from_checkpoint(model.WEIGHTS)
        return {
            "INPUT.FORMAT must be RGB or BGR": cfg.INPUT.FORMAT in ("RGB", "BGR"),
            "MODEL.LOAD_PROPOSALS must be False, as pickles can run code": not model.LOAD_PROPOSALS,
            "timm's weights need the INPUT.FORMAT and MODEL.PIXEL_STD of configs/base.yaml": (
                not is_from_timm or (cfg.INPUT.FORMAT == "RGB" and min(model.PIXEL_STD) > 1)
            ),
        }

    def prepare(self, model: Any, cfg: CfgNode) -> None:
        fit_anchors(model, cfg, self)

    def train_loader(self, cfg: CfgNode) -> Iterable[list[Record]]:
        mapper = StandardMapper(cfg, is_train=True)
        return loaders.build_photo_loader(cfg, mapper, with_boxes=_learns_from_boxes(cfg))

    def test_loader(self, cfg: CfgNode, name: str) -> Iterable[list[Record]]:
        mapper = StandardMapper(cfg, is_train=False)
        return loaders.build_test_loader(cfg, name, mapper, with_boxes=_learns_from_boxes(cfg))

    def evaluator(self, cfg: CfgNode, name: str) -> Any:
        names = cfg.MODEL.CLASS_NAMES
        return DatasetEvaluators([DenseEvaluator(names), InstanceEvaluator(len(names))])


def _learns_from_boxes(cfg: CfgNode) -> bool:
    return not cfg.MODEL.MASK_ON and cfg.MODEL.META_ARCHITECTURE != "SemanticSegmentor"
