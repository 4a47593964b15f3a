"""Cutting an image into overlapping tiles whose middles cover it exactly once."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    """One pass of a network over part of an image.

    Attributes:
        seen: The part of the image that the network looks at.
        kept: The part of the image that this tile answers for.
        kept_in_tile: The same part, counted from the corner of `seen`.
    """

    seen: Window
    kept: Window
    kept_in_tile: Window


def plan_tiles(shape: tuple[int, int], tile_px: int, margin_px: int, stride_px: int) -> list[Tile]:
    """The tiles that cover an image, row by row.

    Args:
        shape: The image's (height, width).
        tile_px: About the longest side that a tile answers for.
        margin_px: The context round each tile, seen but not kept.
        stride_px: The network's. Tiles start on it, so a pixel meets the same filter taps in any
            tile.
    """
    rows, columns = (_spans(side, tile_px, margin_px, stride_px) for side in shape)
    return [Tile(*zip(row, column, strict=True)) for row in rows for column in columns]


def group_tiles(
    tiles: list[Tile], window_hw: tuple[int, int], margin_px: int, step_px: int
) -> list[tuple[Tile, list[Tile]]]:
    """Gather an image's tiles into windows.

    Args:
        tiles: From `plan_tiles`.
        window_hw: The height and width to aim for.
        margin_px: The context round each window.
        step_px: Windows start and end on multiples of this, or at the image's edge.

    Returns:
        Each window with its tiles, counted from its own corner.
    """
    shape = [part.stop for part in tiles[-1].kept]
    sides_px = [
        max(wanted // part.stop, 1) * part.stop
        for wanted, part in zip(window_hw, tiles[0].kept, strict=True)
    ]
    groups = defaultdict(list)
    for tile in tiles:
        groups[tile.kept[0].start // sides_px[0], tile.kept[1].start // sides_px[1]].append(tile)
    windows = []
    for group in groups.values():
        spans = []
        for first, last, side_px in zip(group[0].kept, group[-1].kept, shape, strict=True):
            start = max(first.start - margin_px, 0) // step_px * step_px
            stop = min(math.ceil((last.stop + margin_px) / step_px) * step_px, side_px)
            inner = slice(first.start - start, last.stop - start)
            spans.append((slice(start, stop), slice(first.start, last.stop), inner))
        window = Tile(*zip(*spans, strict=True))
        inside = [
            Tile(within(t.seen, window.seen), within(t.kept, window.seen), t.kept_in_tile)
            for t in group
        ]
        windows.append((window, inside))
    return windows


def within(inner: Window, outer: Window) -> Window:
    """The `inner` window, counted from the corner of the `outer` one."""
    rows, columns = (
        slice(part.start - origin.start, part.stop - origin.start)
        for part, origin in zip(inner, outer, strict=True)
    )
    return rows, columns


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
