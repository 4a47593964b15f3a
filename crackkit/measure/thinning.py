"""Guo and Hall's parallel thinning (CACM 32(3), 1989), on 64 pixels at a time.

Only words beside a recent change are visited, so the cost follows the defects, not the photo.
"""

import numpy as np

_WORDS_IN_CACHE = 4096


def thin(mask: np.ndarray) -> np.ndarray:
    """Return the one-pixel skeleton of a boolean mask, with the same pieces and holes."""
    packed = np.packbits(np.ascontiguousarray(mask), axis=1, bitorder="little")
    grid = np.pad(packed, ((1, 1), (8, 8 + -packed.shape[1] % 8))).view("<u8")
    words, row = grid.ravel(), grid.shape[1]
    around = (np.array([-row, 0, row])[:, None] + np.array([-1, 0, 1]))[..., None]
    # A word is done once it has come through both kinds of pass with nothing changing beside it.
    passes_due = 2 * (words != 0).view(np.uint8)
    is_second = False
    while (due := np.flatnonzero(passes_due > 0)).size:
        is_empty = words.take(due) == 0
        passes_due[due[is_empty]] = 0
        due = due[~is_empty]
        chunks = np.array_split(due, len(due) // _WORDS_IN_CACHE + 1)
        removed = np.concatenate([_removable(words.take(c + around), is_second) for c in chunks])
        words[due] ^= removed
        passes_due[due] -= 1
        passes_due[due[removed != 0] + around] = 2
        is_second = not is_second
    packed = grid.view(np.uint8)[1:-1, 8:]
    return np.unpackbits(packed, axis=1, count=mask.shape[1], bitorder="little").view(bool)


def _removable(blocks: np.ndarray, is_second: bool) -> np.ndarray:
    """Which bits of the middle word of each (3, 3) block may go in this pass."""
    north, middle, south = blocks[:, 1]
    north_west, west, south_west = (blocks[:, 1] << 1) | (blocks[:, 0] >> 63)
    north_east, east, south_east = (blocks[:, 1] >> 1) | (blocks[:, 2] << 63)
    sides, corners = [east, north, west, south], [north_east, north_west, south_west, south_east]
    before = [side | corner for side, corner in zip(sides, corners, strict=True)]
    after = [corner | side for corner, side in zip(corners, sides[1:] + sides[:1], strict=True)]
    a, b, c, d = (~side & pair for side, pair in zip(sides, after, strict=True))
    joins_one_piece = (a | b | c | d) & ~_two_or_more(a, b, c, d)
    is_no_tip = _two_or_more(*before) & _two_or_more(*after)
    is_buried = np.bitwise_and.reduce(before + after)
    if is_second:
        is_far_side = west & (south_west | south | ~north_west)
    else:
        is_far_side = east & (north_east | north | ~south_east)
    return middle & joins_one_piece & is_no_tip & ~(is_buried | is_far_side)


def _two_or_more(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return (a & b) | (c & d) | ((a | b) & (c | d))
