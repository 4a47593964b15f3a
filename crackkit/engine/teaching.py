"""Distillation: a larger, trained segmenter scores each batch, and the model learns to agree."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from detectron2.config import CfgNode

from crackkit.data.datasets import Record
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.errors import CrackkitError
from crackkit.modeling import DenseSegmenter


def taught(batches: Iterable[list[Record]], cfg: CfgNode) -> Iterable[list[Record]]:
    """Give each example `teacher_logits`, from the checkpoint that `MODEL.TEACHER` names."""
    teacher = _teacher(cfg)

    def scored() -> Iterator[list[Record]]:
        for batch in batches:
            photos = torch.stack([example["image"].permute(1, 2, 0) for example in batch])
            photos = photos.to(cfg.MODEL.DEVICE)
            with torch.no_grad(), torch.autocast("cuda", torch.bfloat16, photos.is_cuda):
                logits = teacher.logits(photos)
            yield [
                example | {"image": photo.permute(2, 0, 1), "teacher_logits": own}
                for example, photo, own in zip(batch, photos, logits, strict=True)
            ]

    return scored()


def _teacher(cfg: CfgNode) -> DenseSegmenter:
    weights = Path(cfg.MODEL.TEACHER)
    if not (weights.is_file() and (config_file := weights.with_name("config.yaml")).is_file()):
        raise CrackkitError(
            f"MODEL.TEACHER is {weights}, which is no checkpoint with its run's config.yaml beside "
            "it. Train a teacher first, such as configs/cracknet/teacher.yaml."
        )
    # The checkpoint must find the same classes, or it is refused.
    same = ["MODEL.DEVICE", cfg.MODEL.DEVICE, "MODEL.CLASS_NAMES", repr(cfg.MODEL.CLASS_NAMES)]
    teacher = load_trained_model(load_config(config_file, same), str(weights))
    teacher = teacher.to(memory_format=torch.channels_last)
    if not isinstance(teacher, DenseSegmenter):
        raise CrackkitError(f"MODEL.TEACHER must be a DenseSegmenter, and {weights} is not.")
    return teacher
