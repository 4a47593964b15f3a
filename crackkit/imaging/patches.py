"""Covering the few places that need a network's closer look, with little else."""

import cv2
import numpy as np

from crackkit.imaging.tiles import Tile

CELL_PX = 64

_STRIDE_PX = 32  # the longest of any backbone
# A network needs time to set itself up for each new shape, so there are few, and like ones
# follow each other.
_SIDES_CELLS = 2, 4, 8
_CALL_PX = 60_000  # as many pixels as a network scores in the time that a further call takes

_Box = tuple[int, int, int, int]  # top, left, height and width, in cells


def tiles_over(wanted: np.ndarray, whole: Tile, margin_px: int) -> list[Tile]:
    """Small tiles that answer for the wanted cells of a tile, or itself if that is as quick.

    Args:
        wanted: For each square of `CELL_PX` in the part that `whole` keeps, whether it is needed.
        whole: The tile. The others see nothing outside it, and never answer for the same pixel.
        margin_px: The context round each, a multiple of the network's stride.
    """
    cost_px, boxes = _cover(wanted.view(np.uint8), 0, 0, margin_px)
    rows, columns = whole.seen
    if cost_px >= (rows.stop - rows.start) * (columns.stop - columns.start) + _CALL_PX:
        return [whole]
    tiles = []
    for box in sorted(boxes, key=lambda box: [_seen_px(cells, 0) for cells in box[2:]]):
        spans = map(_span, box[:2], box[2:], whole.seen, whole.kept, (margin_px,) * 2)
        tiles.append(Tile(*zip(*spans, strict=True)))
    return tiles


def _cover(wanted: np.ndarray, top: int, left: int, margin_px: int) -> tuple[float, list[_Box]]:
    """The cheaper of one box round the wanted cells and a cover of each half, with its cost."""
    x, y, width, height = cv2.boundingRect(wanted)
    if not width:
        return 0, []
    wanted, top, left = wanted[y : y + height, x : x + width], top + y, left + x
    one = np.inf, [(top, left, height, width)]
    if max(height, width) <= _SIDES_CELLS[-1]:
        one = _seen_px(height, margin_px) * _seen_px(width, margin_px) + _CALL_PX, one[1]
    if not (cut := max((n for n in _SIDES_CELLS if n < max(height, width)), default=0)):
        return one
    if height > width:
        halves = (wanted[:cut], top, left), (wanted[cut:], top + cut, left)
    else:
        halves = (wanted[:, :cut], top, left), (wanted[:, cut:], top, left + cut)
    first, second = (_cover(*half, margin_px) for half in halves)
    return min(one, (first[0] + second[0], first[1] + second[1]))


def _seen_px(cells: int, margin_px: int) -> int:
    return next(n for n in _SIDES_CELLS if n >= cells) * CELL_PX + 2 * margin_px


def _span(
    first: int, cells: int, seen: slice, kept: slice, margin_px: int
) -> tuple[slice, slice, slice]:
    start = kept.start + first * CELL_PX
    stop, side_px = min(start + cells * CELL_PX, kept.stop), _seen_px(cells, margin_px)
    # At an edge it moves inwards, so that its shape, once padded, is still one of the few.
    beyond_px = max(start - margin_px + side_px - seen.stop, 0) // _STRIDE_PX * _STRIDE_PX
    origin = max(start - margin_px - beyond_px, seen.start)
    own = slice(origin, min(origin + side_px, seen.stop))
    return own, slice(start, stop), slice(start - origin, stop - origin)
