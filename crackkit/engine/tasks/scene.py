"""The scene network, whose head learns from a frozen backbone's stored features."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.modeling import build_model
from torch import Tensor

from crackkit.data.datasets import Record, load_dataset
from crackkit.data.feature_bank import bank_batches, feature_bank
from crackkit.engine.checkpoint import StrictCheckpointer
from crackkit.engine.tasks.dense import DenseTask
from crackkit.modeling import SceneSegmenter


class SceneTask(DenseTask):
    model_type = SceneSegmenter

    def add_config(self, cfg: CfgNode) -> None:
        scene = cfg.MODEL.SCENE = CfgNode()
        scene.BLOCKS = (4, 8)  # of DINOv2's 12, whose features the head gets
        scene.CHANNELS = 128
        scene.DROPOUT = 0.2
        scene.BANK_DIR = "output/features"  # 0.6 MB for each training picture; runs share it

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        return super().rules(cfg) | {
            "A SceneSegmenter needs MODEL.WEIGHTS for its backbone": bool(cfg.MODEL.WEIGHTS),
            "A SceneSegmenter needs a number in DATASETS.TRAIN_SHARES for each dataset, or none": (
                len(cfg.DATASETS.TRAIN_SHARES) in (0, len(cfg.DATASETS.TRAIN))
            ),
        }

    def train_loader(self, cfg: CfgNode) -> Iterable[list[Record]]:
        model: Any = build_model(cfg).eval()
        StrictCheckpointer(model, cfg.MODEL.CLASS_NAMES).start_from(cfg.MODEL.WEIGHTS, ["head."])

        def extract(photos: Tensor) -> dict[str, Tensor]:
            return model.backbone(model.normalised(photos.to(model.pixel_mean.device)))

        mapper, folder = self.mapper_type(cfg, is_train=True), Path(cfg.MODEL.SCENE.BANK_DIR)
        settings = repr((cfg.INPUT, cfg.MODEL.WEIGHTS, list(cfg.MODEL.SCENE.BLOCKS)))
        banks = [
            feature_bank(
                load_dataset(name, cfg.MODEL.CLASS_NAMES), mapper, extract, folder, settings
            )
            for name in cfg.DATASETS.TRAIN
        ]
        shares = cfg.DATASETS.TRAIN_SHARES or [len(bank) for bank in banks]
        return bank_batches(banks, shares, cfg.SOLVER.IMS_PER_BATCH)
