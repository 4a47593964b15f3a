"""Models that learn sound tiles, and score how unlike them a place is."""

from typing import Any

import onnx
from detectron2.config import CfgNode

from crackkit.engine.tasks.tile_task import TileTask, tile_graph, with_spec
from crackkit.evaluation.tile_evaluators import ScorerEvaluator
from crackkit.modeling.meta_arch.anomaly_scorer import AnomalyScorer
from crackkit.modeling.meta_arch.autoencoder import AutoencoderScorer


class AnomalyTask(TileTask):
    """Trains and exports an anomaly scorer, on sound tiles only."""

    model_type = AnomalyScorer
    learns_sound_only = True

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        anomaly, own, tiles = cfg.MODEL.ANOMALY, cfg.MODEL.AUTOENCODER, cfg.INPUT.TILES
        percentiles = anomaly.GLOBAL_PERCENTILE, anomaly.LOCAL_PERCENTILE
        is_autoencoder = AutoencoderScorer.__name__ == cfg.MODEL.META_ARCHITECTURE
        halves_evenly = (tiles.INPUT_PX + 2 * anomaly.MARGIN_PX) % 2**own.DEPTH == 0
        return super().rules(cfg) | {
            "MODEL.ANOMALY.MARGIN_PX must be a multiple of 32 under INPUT.TILES.INPUT_PX": (
                anomaly.MARGIN_PX in range(0, tiles.INPUT_PX, 32)
            ),
            "MODEL.ANOMALY.SOUND_SHARE must be from 0 to 1": 0 <= anomaly.SOUND_SHARE <= 1,
            "MODEL.ANOMALY.GLOBAL_THRESHOLD must be above 0": anomaly.GLOBAL_THRESHOLD > 0,
            "MODEL.ANOMALY's percentiles must be from 0 to 100": all(
                0 <= percentile <= 100 for percentile in percentiles
            ),
            "MODEL.ANOMALY.ALPHA must be between 0 and 1": 0 < anomaly.ALPHA < 1,
            "INPUT.TILES.GREY_CORRECTION is for classifiers only": not tiles.GREY_CORRECTION,
            "MODEL.AUTOENCODER.CELL_PX must divide 32": own.CELL_PX in (1, 2, 4, 8, 16, 32),
            "A tile with its margins must halve MODEL.AUTOENCODER.DEPTH times": (
                halves_evenly or not is_autoencoder
            ),
        }

    def evaluator(self, cfg: CfgNode, name: str) -> Any:
        return ScorerEvaluator(cfg.MODEL.CLASS_NAMES)

    def export(self, model: Any, cfg: CfgNode, *, quantise: bool) -> onnx.ModelProto:
        """Always 32 bits: to a scorer, rounding errors are anomalies."""
        return with_spec(tile_graph(model, model.spec.input_px + 2 * model.spec.margin_px), model)
