"""Which photos were taken near each other, by their times, names and positions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crackkit.structures.records import ImageRecord

_BLOCK = 100
_REACH = 100  # photos back, which spans a row of a survey that goes to and fro
_NAME_REACH = 2
_NEAREST = 8


class Block(NamedTuple):
    """Photos that follow each other.

    Attributes:
        names: In the order in which they were taken.
        around: Their neighbours in other blocks, and then these.
        pairs: Each with the one before it, which it most likely overlaps.
    """

    names: list[str]
    around: list[str]
    pairs: list[tuple[str, str]]


def blocks(photos: Sequence[ImageRecord]) -> Iterator[Block]:
    """Every photo is in one block, and a block has a bounded number of neighbours."""
    by_name = sorted(photos, key=lambda photo: _natural(photo.name))
    names = [photo.name for photo in by_name]
    order = sorted(range(len(names)), key=lambda k: by_name[k].taken or "")
    nearest = _nearest(by_name) if len(names) > _REACH else {}
    for start in range(0, len(order), _BLOCK):
        own = order[start : start + _BLOCK]
        around = set(order[max(start - _REACH, 0) : start])
        for k in own:
            around.update(range(max(k - _NAME_REACH, 0), min(k + _NAME_REACH + 1, len(names))))
            around.update(nearest.get(k, ()))
        steps = range(max(start, 1), start + len(own))
        pairs = [(names[order[step - 1]], names[order[step]]) for step in steps]
        others = sorted(around.difference(own))
        yield Block([names[k] for k in own], [names[k] for k in (*others, *own)], pairs)


def _natural(name: str) -> list[str | int]:
    """So that 9.jpg comes just before 10.jpg."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)]


def _nearest(photos: Sequence[ImageRecord]) -> dict[int, list[int]]:
    """For each photo that has a position, those that were taken closest to it."""
    placed = np.array([k for k, photo in enumerate(photos) if photo.position])
    if len(placed) <= _NEAREST:
        return {}
    from scipy.spatial import KDTree

    north, east = np.radians([photo.position for photo in photos if photo.position]).T
    on_globe = np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
    nearest = KDTree(on_globe).query(on_globe, _NEAREST + 1)[1]
    return dict(zip(placed.tolist(), placed[nearest].tolist(), strict=True))
