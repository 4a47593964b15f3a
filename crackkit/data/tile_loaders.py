"""Batches of labelled tiles: `tile`, (side, side, 3) uint8 RGB, and `class_id`, 0 being sound."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data.build import worker_init_reset_seed
from detectron2.data.samplers import InferenceSampler
from detectron2.utils import comm
from numpy import random  # Detectron2 seeds the global generator in each loader process
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from crackkit.data.datasets import Record
from crackkit.data.tile_bank import Cutting, TileBank, tile_bank
from crackkit.errors import CrackkitError

_TEST_BATCH = 32


def _flip(tile: np.ndarray) -> np.ndarray:
    return cv2.flip(tile, random.randint(-1, 2)) if random.rand() < 0.75 else tile


def _turn(tile: np.ndarray) -> np.ndarray:
    return cv2.rotate(tile, random.randint(3)) if random.rand() < 0.75 else tile


def _blur(tile: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(tile, (5, 5), random.uniform(0.4, 1.2)) if random.rand() < 0.3 else tile


def _contrast(tile: np.ndarray) -> np.ndarray:
    gain = np.exp(random.uniform(-0.4, 0.4))
    return cv2.addWeighted(tile, gain, tile, 0, (1 - gain) * np.mean(cv2.mean(tile)[:3]))


def _brightness(tile: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(tile, alpha=np.exp(random.uniform(-0.3, 0.3)))


def _sharpness(tile: np.ndarray) -> np.ndarray:
    amount = random.uniform(-0.7, 1)
    return cv2.addWeighted(tile, 1 + amount, cv2.blur(tile, (3, 3)), -amount, 0)


AUGMENTATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "flip": _flip,
    "turn": _turn,
    "blur": _blur,
    "contrast": _contrast,
    "brightness": _brightness,
    "sharpness": _sharpness,
}


def build_tile_train_loader(cfg: CfgNode, cutting: Cutting) -> Iterable[list[Record]]:
    """An endless stream of batches, without the photos of the fold that is held out."""
    banks = [tile_bank(name, cutting) for name in cfg.DATASETS.TRAIN]
    if (folds := cfg.DATASETS.FOLDS) and folds > len(
        {fold for bank in banks for fold in bank.fold_of_each(folds)}
    ):
        raise CrackkitError(f"There are too few photos for {folds} folds. Lower DATASETS.FOLDS.")
    chosen = [np.flatnonzero(~_held_out(cfg, bank)) for bank in banks]
    classes = np.concatenate([bank.classes[own] for bank, own in zip(banks, chosen, strict=True)])
    names = ("sound",) if cutting.sound_only else ("sound", *cutting.class_names)
    if missing := [name for class_id, name in enumerate(names) if class_id not in classes]:
        raise CrackkitError(
            f"No training tile is {' or '.join(missing)}. Add such photos to DATASETS.TRAIN (with "
            "folds, at least two), or check MODEL.CLASS_NAMES."
        )
    sizes = np.array([len(own) for own in chosen])
    weights = (np.array(cfg.DATASETS.TRAIN_SHARES or sizes) / sizes.clip(1)).repeat(sizes)
    if cfg.DATALOADER.BALANCE_CLASSES:
        weights /= np.bincount(classes, weights)[classes]
    draws = _Draws(
        [bank.pixels[index] for bank, own in zip(banks, chosen, strict=True) for index in own],
        classes,
        weights,
        cfg.SOLVER.IMS_PER_BATCH // comm.get_world_size(),
        cfg.INPUT.TILES.AUGMENTATIONS,
    )
    workers = cfg.DATALOADER.NUM_WORKERS
    loader = DataLoader(draws, None, num_workers=workers, worker_init_fn=worker_init_reset_seed)
    return (_records(tiles, class_ids) for tiles, class_ids in loader)


def build_tile_test_loader(cfg: CfgNode, name: str, cutting: Cutting) -> Iterable[list[Record]]:
    """Of a training set that is split into folds, only the fold that is held out."""
    bank = tile_bank(name, cutting)
    indices = np.arange(len(bank.classes))
    if cfg.DATASETS.FOLD >= 0 and name in cfg.DATASETS.TRAIN:
        indices = indices[_held_out(cfg, bank)]

    def batch(own: list[int]) -> list[Record]:
        return _records(torch.from_numpy(bank.pixels[own]), torch.from_numpy(bank.classes[own]))

    share = InferenceSampler(len(indices)) if len(indices) else None
    return DataLoader(indices, _TEST_BATCH, sampler=share, collate_fn=batch)  # type: ignore[arg-type]


def _held_out(cfg: CfgNode, bank: TileBank) -> np.ndarray:
    return bank.fold_of_each(max(cfg.DATASETS.FOLDS, 1)) == cfg.DATASETS.FOLD


def _records(tiles: Tensor, class_ids: Tensor) -> list[Record]:
    return [{"tile": t, "class_id": k} for t, k in zip(tiles, class_ids.tolist(), strict=True)]


class _Draws(IterableDataset[tuple[np.ndarray, np.ndarray]]):
    def __init__(
        self,
        tiles: Sequence[np.ndarray],
        classes: np.ndarray,
        weights: np.ndarray,
        batch_size: int,
        augmentations: Sequence[str],
    ) -> None:
        self._tiles, self._classes, self._chances = tiles, classes, weights / weights.sum()
        self._batch_size, self._augmentations = batch_size, augmentations

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        while True:
            drawn = random.choice(len(self._tiles), self._batch_size, p=self._chances)
            yield np.stack([self._varied(self._tiles[k]) for k in drawn]), self._classes[drawn]

    def _varied(self, tile: np.ndarray) -> np.ndarray:
        for name in self._augmentations:
            tile = AUGMENTATIONS[name](tile)
        return tile
