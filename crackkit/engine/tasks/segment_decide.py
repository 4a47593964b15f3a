"""Segment-and-decide, and its denoiser."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode

from crackkit.data.datasets import Record
from crackkit.data.loaders import build_test_loader
from crackkit.data.noisy_mapper import NoisyMapper
from crackkit.engine.tasks.dense import DenseTask, lacks_denoiser
from crackkit.engine.tasks.task import Task, TrainingStage, stage_weights
from crackkit.evaluation.psnr_evaluator import PSNREvaluator
from crackkit.modeling import ResidualDenoiser, SegmentDecide


class SegmentDecideTask(DenseTask):
    """Trains in turn a denoiser if one is needed, the segmenter and the decision network."""

    model_type = SegmentDecide

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        stages = "all", "segmentation", "decision"
        return super().rules(cfg) | {
            "MODEL.DENSE.RESIZE_PX must be set, as a verdict is on the whole photo": (
                cfg.MODEL.DENSE.RESIZE_PX > 0
            ),
            f"MODEL.SEGMENT_DECIDE.STAGE must be one of {stages}": (
                cfg.MODEL.SEGMENT_DECIDE.STAGE in stages
            ),
        }

    def stages(self, cfg: CfgNode) -> list[TrainingStage]:
        if cfg.MODEL.SEGMENT_DECIDE.STAGE != "all":
            return [("", [])]
        out, stages, denoiser = Path(cfg.OUTPUT_DIR), [], []
        if lacks_denoiser(cfg):
            stages.append(("denoiser", _denoiser_settings(cfg)))
            denoiser = ["MODEL.DENOISER.WEIGHTS", stage_weights(out / "denoiser", cfg)]
        segmentation = ["MODEL.SEGMENT_DECIDE.STAGE", "segmentation", *denoiser]
        decision = [
            *("MODEL.SEGMENT_DECIDE.STAGE", "decision", "MODEL.FRESH_PARAMETERS", ()),
            *("MODEL.WEIGHTS", stage_weights(out / "segmentation", cfg)),
            *("SOLVER.MAX_ITER", cfg.MODEL.SEGMENT_DECIDE.DECISION_ITERS),
            *("TEST.BEST_METRIC", "verdict/log_loss"),
        ]
        return [*stages, ("segmentation", segmentation), ("", decision)]


class DenoiserTask(Task):
    """Trains a denoiser by itself, on a dense model's crops."""

    model_type = ResidualDenoiser

    def train_loader(self, cfg: CfgNode) -> Iterable[list[Record]]:
        return DenseTask().train_loader(cfg)

    def test_loader(self, cfg: CfgNode, name: str) -> Iterable[list[Record]]:
        return build_test_loader(cfg, name, NoisyMapper(cfg.MODEL.DENOISER.SIGMA))

    def evaluator(self, cfg: CfgNode, name: str) -> Any:
        return PSNREvaluator()


def _denoiser_settings(cfg: CfgNode) -> list[Any]:
    """The recipe of paper_denoiser.yaml, at this config's width and steps."""
    return [
        *("MODEL.META_ARCHITECTURE", ResidualDenoiser.__name__, "MODEL.WEIGHTS", ""),
        *("MODEL.DENSE.RESIZE_PX", 0, "INPUT.CROP_PX", 48, "INPUT.ZOOM_RANGE", (1.0, 1.0)),
        *("INPUT.TURNS", "quarter", "INPUT.CAMERA_JITTER", False, "INPUT.SOUND_CROP_SHARE", 0),
        *("SOLVER.OPTIMIZER", "Adam", "SOLVER.BASE_LR", 0.002, "SOLVER.WEIGHT_DECAY", 0),
        *("SOLVER.LR_SCHEDULER_NAME", "WarmupCosineLR", "SOLVER.IMS_PER_BATCH", 16),
        *("SOLVER.MAX_ITER", cfg.MODEL.DENOISER.ITERS, "TEST.BEST_METRIC", "PSNR/denoised"),
    ]
