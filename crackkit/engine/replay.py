"""Fine-tuning that keeps what was known: generated scenes, as the first weights score them."""

import random
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from detectron2.config import CfgNode
from torch import Tensor

from crackkit.data.datasets import Record
from crackkit.datasets.synthetic.scenes import random_scene
from crackkit.engine.config_changes import changed
from crackkit.engine.fitting import finds_only_cracks, whole_first_checkpoint
from crackkit.engine.models import load_trained_model
from crackkit.modeling import DenseSegmenter
from crackkit.modeling.added_classes import is_one_crack_class

_POOL_PX = 12_000_000  # scenes are only reused once they add up to this; each costs 0.1 steps


def wants_replay(cfg: CfgNode) -> bool:
    """Whether `cfg` asks for it, and goes from a checkpoint of cracks to a model of cracks."""
    is_asked_for = cfg.DATASETS.REPLAY_SHARE and is_one_crack_class(cfg.MODEL.CLASS_NAMES)
    first = whole_first_checkpoint(cfg) if is_asked_for else None
    return first is not None and finds_only_cracks(first)


def with_replay(batches: Iterable[list[Record]], cfg: CfgNode) -> Iterator[list[Record]]:
    """Add generated scenes to the `batches` of a model of cracks alone.

    Args:
        batches: Of square crops. They are learned from their labels.
        cfg: `DATASETS.REPLAY_SHARE` says how many scenes, and `MODEL.WEIGHTS` scores them.
    """
    first = load_trained_model(changed(cfg, ["MODEL.CLASS_NAMES", ()]), cfg.MODEL.WEIGHTS)
    rng, side_px = np.random.default_rng(random.getrandbits(32)), cfg.INPUT.CROP_PX
    logits = torch.zeros(1, side_px, side_px)
    untaught = {"teacher_logits": logits, "teacher_mask": torch.tensor(False)}
    pool: list[dict[str, Tensor]] = []
    for batch in batches:
        if len(pool) * side_px**2 < _POOL_PX:
            pool.append(_scored_scene(first, rng, side_px))
        scenes = random.choices(pool, k=max(round(cfg.DATASETS.REPLAY_SHARE * len(batch)), 1))
        yield [example | untaught for example in batch] + list(map(_turned, scenes))


@torch.no_grad()
def _scored_scene(
    teacher: DenseSegmenter, rng: np.random.Generator, side_px: int
) -> dict[str, Tensor]:
    rgb, cracks = map(torch.from_numpy, random_scene(rng, (side_px, side_px)))
    logits = teacher.logits(rgb[None].to(teacher.device))[0].float().cpu()
    return {"image": rgb.permute(2, 0, 1), "sem_seg": cracks.byte(), "teacher_logits": logits}


def _turned(scene: dict[str, Tensor]) -> Record:
    turns, axes = random.randrange(4), random.choice([(), (-1,)])
    views = {key: planes.rot90(turns, (-2, -1)).flip(axes) for key, planes in scene.items()}
    return views | {"teacher_mask": torch.tensor(True)}
