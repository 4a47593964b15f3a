"""Distillation: a larger, trained segmenter scores each batch, and the model learns to agree."""

import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import torch
from detectron2.config import CfgNode
from torch import Tensor

from crackkit.data.datasets import Record
from crackkit.data.loaders import by_example
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.errors import CrackkitError
from crackkit.modeling import DenseSegmenter

_ECHO_STEPS = 50


def taught(batches: Iterable[list[Record]], cfg: CfgNode) -> Iterable[list[Record]]:
    """Give each example `teacher_logits`, from the checkpoint that `MODEL.TEACHER` names.

    With `DATASETS.UNTAUGHT`, each also gets `teacher_mask`, which is false for those sets' crops.
    """
    score = partial(
        _scored,
        _teacher(cfg),
        turned_logits if cfg.MODEL.DENSE.TEACHER_TURNS else _logits,
        partly=bool(cfg.DATASETS.UNTAUGHT),
    )
    return _echoed(map(score, batches))


def turned_logits(teacher: DenseSegmenter, photos: Tensor) -> Tensor:
    """The logits of (N, side, side, 3) crops, which the teacher sees turned and shifted at random.

    A pupil then learns the mean over all such views, and depends less on how a photo is held.
    """
    side_px, stride_px = photos.shape[1], teacher.spec.stride_px
    turns, shifts = random.randrange(4), [random.randrange(stride_px) for _ in range(2)]
    places = torch.arange(side_px + stride_px, device=photos.device)
    # Mirrored at both ends.
    rows, columns = (side_px - 1 - (side_px - 1 - (places - by).abs()).abs() for by in shifts)
    views = photos[:, rows][:, :, columns].rot90(turns, (1, 2)).contiguous()
    logits = _logits(teacher, views).rot90(-turns, (2, 3))
    return logits[:, :, shifts[0] :, shifts[1] :][:, :, :side_px, :side_px]


def _scored(
    teacher: DenseSegmenter,
    logits_of: Callable[[DenseSegmenter, Tensor], Tensor],
    batch: list[Record],
    *,
    partly: bool,
) -> dict[str, Tensor]:
    photos = torch.stack([example["image"].permute(1, 2, 0) for example in batch])
    labels = torch.stack([example["sem_seg"] for example in batch])
    photos, labels = (part.to(teacher.pixel_mean.device) for part in (photos, labels))
    fields = {"image": photos.permute(0, 3, 1, 2), "sem_seg": labels}
    if not partly:
        return fields | {"teacher_logits": logits_of(teacher, photos)}
    is_taught = [example["is_taught"] for example in batch]
    mask = torch.tensor(is_taught, device=photos.device)
    shape = len(batch), len(teacher.spec.class_names), *labels.shape[1:]
    logits = torch.zeros(shape, device=photos.device)
    if any(is_taught):
        logits[mask] = logits_of(teacher, photos[mask]).float()
    return fields | {"teacher_logits": logits, "teacher_mask": mask}


def _logits(teacher: DenseSegmenter, photos: Tensor) -> Tensor:
    with torch.no_grad(), torch.autocast("cuda", torch.bfloat16, photos.is_cuda):
        return teacher.logits(photos)


def _echoed(batches: Iterable[dict[str, Tensor]]) -> Iterator[list[Record]]:
    """Each batch comes again later, mirrored, since the teacher costs more than its pupil."""
    earlier: deque[dict[str, Tensor]] = deque()
    for fields in batches:
        yield by_example(fields)
        earlier.append(fields)
        if 2 * len(earlier) > _ECHO_STEPS:
            parts = earlier.popleft().items()
            yield by_example({k: part.flip(-1) if part.ndim > 1 else part for k, part in parts})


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
