"""Models that give a tile a class: the screening stages, and triage's second half."""

import itertools
from functools import partial
from typing import Any

import onnx
from detectron2.config import CfgNode
from detectron2.utils.env import seed_all_rng

from crackkit.engine.quantising import quantised_graph
from crackkit.engine.tasks.tile_task import TileTask, tile_graph, with_spec
from crackkit.evaluation.tile_evaluators import ClassifierEvaluator
from crackkit.modeling.meta_arch.tile_classifier import LOSSES, POOLINGS, TileClassifier

_CALIBRATION_TILES = 128


class ClassifierTask(TileTask):
    """Trains and exports a tile classifier."""

    model_type = TileClassifier

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        head = cfg.MODEL.CLASSIFIER
        return super().rules(cfg) | {
            f"MODEL.CLASSIFIER.POOLING must be {' or '.join(POOLINGS)}": head.POOLING in POOLINGS,
            f"MODEL.CLASSIFIER.LOSS must be {' or '.join(LOSSES)}": head.LOSS in LOSSES,
            "SOLVER.IMS_PER_BATCH must be 2 or more": cfg.SOLVER.IMS_PER_BATCH > 1,
            "MODEL.CLASSIFIER.DROPOUT must be from 0 to below 1": 0 <= head.DROPOUT < 1,
            "MODEL.ALEXNET.CHANNELS must be three numbers": len(cfg.MODEL.ALEXNET.CHANNELS) == 3,
        }

    def evaluator(self, cfg: CfgNode, name: str) -> Any:
        return ClassifierEvaluator(cfg.MODEL.CLASS_NAMES)

    def export(self, model: Any, cfg: CfgNode, *, quantise: bool) -> onnx.ModelProto:
        trace = partial(tile_graph, side_px=model.spec.input_px)
        # Patterns are comparisons of neighbouring greys, which rounding would change.
        if quantise and next(model.backbone.parameters(), None) is not None:
            seed_all_rng(0)
            examples = itertools.chain.from_iterable(self.train_loader(cfg))
            tiles = [
                e["tile"][None].numpy() for e in itertools.islice(examples, _CALIBRATION_TILES)
            ]
            return with_spec(quantised_graph(model, "outputs", trace, tiles), model)
        return with_spec(trace(model), model)
