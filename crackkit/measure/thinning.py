"""Guo and Hall's parallel thinning (CACM 32(3), 1989), visiting only pixels on a defect's rim.

The cost follows the defects' area, not the photo's, and diagonal bars keep their ends.
"""

import numpy as np

# (row, column) steps to the neighbours, anticlockwise from east. Step k is bit k of a code.
NEIGHBOUR_STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def _removable_codes() -> tuple[np.ndarray, np.ndarray]:
    """For each of the two alternating passes: may a pixel with this neighbourhood go?"""
    on = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    sides, corners = on[:, 0::2], on[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    one_piece = (~sides & (corners | next_sides)).sum(axis=1) == 1
    thickness = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    simple = one_piece & (thickness >= 2) & (thickness <= 3)
    return (
        simple & ~((on[:, 1] | on[:, 2] | ~on[:, 7]) & on[:, 0]),
        simple & ~((on[:, 5] | on[:, 6] | ~on[:, 3]) & on[:, 4]),
    )


_REMOVABLE = _removable_codes()


def neighbour_codes(flat: np.ndarray, pixels: np.ndarray, row_px: int) -> np.ndarray:
    """A byte per pixel of a flattened 0/1 image, saying which of its neighbours are set."""
    codes = np.zeros(len(pixels), np.uint8)
    for bit, offset in enumerate(NEIGHBOUR_STEPS @ (row_px, 1)):
        codes |= flat.take(pixels + offset) << bit
    return codes


def thin(mask: np.ndarray) -> np.ndarray:
    """Return the one-pixel skeleton of a boolean mask, with the same pieces and holes."""
    padded = np.pad(np.ascontiguousarray(mask), 1)
    flat, row_px = padded.ravel().view(np.uint8), padded.shape[1]
    offsets = NEIGHBOUR_STEPS @ (row_px, 1)
    pixels = np.flatnonzero(padded)
    fresh = pixels[neighbour_codes(flat, pixels, row_px) != 255]
    tried_once = fresh[:0]
    removable, other = _REMOVABLE
    while fresh.size or tried_once.size:
        rim = _distinct(np.concatenate([fresh, tried_once]))
        removed = rim[removable[neighbour_codes(flat, rim, row_px)]]
        flat[removed] = 0
        # A pixel that survives both passes stays until one of its neighbours goes.
        tried_once = fresh[flat[fresh] > 0]
        exposed = (removed + offsets[:, None]).ravel()
        fresh = exposed[flat[exposed] > 0]
        removable, other = other, removable
    return padded[1:-1, 1:-1]


def _distinct(pixels: np.ndarray) -> np.ndarray:
    pixels.sort()
    return pixels[np.diff(pixels, prepend=-1) > 0]
