"""Training and test loaders."""

from collections.abc import Iterable

import torch
from detectron2.config import CfgNode
from detectron2.data import build_detection_test_loader, build_detection_train_loader
from detectron2.data.samplers import RepeatFactorTrainingSampler

from crackkit.data.datasets import Record, load_dataset
from crackkit.data.mapper import DenseMapper
from crackkit.errors import CrackkitError


def build_train_loader(cfg: CfgNode) -> Iterable[list[Record]]:
    """An endless stream of batches that draws on each dataset by its share."""
    if not cfg.DATASETS.TRAIN:
        raise CrackkitError("DATASETS.TRAIN is empty. Name at least one COCO file there.")
    datasets = [load_dataset(name, cfg.MODEL.CLASS_NAMES) for name in cfg.DATASETS.TRAIN]
    sizes = torch.tensor([len(records) for records in datasets])
    shares = torch.tensor(cfg.DATASETS.TRAIN_SHARES) if cfg.DATASETS.TRAIN_SHARES else sizes
    if len(shares) != len(sizes) or (shares <= 0).any():
        raise CrackkitError(
            f"DATASETS.TRAIN_SHARES needs {len(sizes)} positive numbers, one for each dataset, "
            "or '[]' to draw every image equally often."
        )
    repeats = shares / shares.sum() * sizes.sum() / sizes
    loader: Iterable[list[Record]] = build_detection_train_loader(
        [record for records in datasets for record in records],
        mapper=DenseMapper(cfg, is_train=True),
        sampler=RepeatFactorTrainingSampler(repeats.repeat_interleave(sizes)),
        total_batch_size=cfg.SOLVER.IMS_PER_BATCH,
        aspect_ratio_grouping=False,
        num_workers=cfg.DATALOADER.NUM_WORKERS,
    )
    return loader


def build_test_loader(cfg: CfgNode, name: str) -> Iterable[list[Record]]:
    loader: Iterable[list[Record]] = build_detection_test_loader(
        load_dataset(name, cfg.MODEL.CLASS_NAMES),
        mapper=DenseMapper(cfg, is_train=False),
        num_workers=cfg.DATALOADER.NUM_WORKERS,
    )
    return loader
