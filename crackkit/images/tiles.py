"""Cutting an image into overlapping tiles whose middles cover it exactly once."""

import itertools
import math
from dataclasses import dataclass

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    seen: Window  # of the image: what the network looks at
    kept: Window  # of the image: what this tile answers for
    kept_in_tile: Window


def plan_tiles(
    shape: tuple[int, int], tile_px: int | tuple[int, int], margin_px: int, stride_px: int
) -> list[Tile]:
    """Tiles start on the network's stride, so a pixel meets the same filter taps in any tile."""
    height_px, width_px = tile_px if isinstance(tile_px, tuple) else (tile_px, tile_px)
    rows = _spans(shape[0], height_px, margin_px, stride_px)
    columns = _spans(shape[1], width_px, margin_px, stride_px)
    return [Tile(*zip(row, column, strict=True)) for row in rows for column in columns]


def _spans(
    side_px: int, tile_px: int, margin_px: int, stride_px: int
) -> list[tuple[slice, slice, slice]]:
    margin_px = math.ceil(margin_px / stride_px) * stride_px
    step_px = math.ceil(side_px / math.ceil(side_px / tile_px) / stride_px) * stride_px
    spans = []
    for start, stop in itertools.pairwise([*range(0, side_px, step_px), side_px]):
        first = max(start - margin_px, 0)
        seen = slice(first, min(stop + margin_px, side_px))
        spans.append((seen, slice(start, stop), slice(start - first, stop - first)))
    return spans
