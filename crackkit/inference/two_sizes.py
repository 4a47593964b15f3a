"""Scoring a tile at half size, and then at full size where that shows anything.

A crack looks like one at both sizes, while grain, cables and joints seldom do. The copy also
shows a soft or rough crack whole, where the tile shows only its dark spots.
"""

from collections.abc import Callable

import cv2
import numpy as np

from crackkit.imaging.patches import CELL_PX, tiles_over
from crackkit.imaging.sampling import shrunk
from crackkit.imaging.tiles import Tile, within
from crackkit.inference.spec import SegmenterSpec

# A smaller one, such as a video's frame, is sharp to the pixel and can hide a crack from its copy.
_LARGE_PHOTO_PX = 2_500_000
_GLIMPSE_SCORE = 2  # of 255; where the copy scores no more, the tile gets no closer look
# A hairline barely shows in the copy, so the copy's doubt counts only down to this score.
_LOWEST_HALF_SCORE = 50
_LOWEST_SCORE = 1
_LEVELS_PER_LOGIT, _ZERO_LEVEL = 20, 128  # so that logits fit in a byte, and blend quickly


def _logit_table(lowest_score: int) -> np.ndarray:
    chances = (np.arange(256).clip(lowest_score) + 0.5) / 256
    return np.rint(_ZERO_LEVEL + _LEVELS_PER_LOGIT * np.log(chances / (1 - chances))).astype("B")


_TO_LOGITS, _HALF_TO_LOGITS = _logit_table(_LOWEST_SCORE), _logit_table(_LOWEST_HALF_SCORE)
_TO_SCORES = (256 / (1 + np.exp((_ZERO_LEVEL - np.arange(256)) / _LEVELS_PER_LOGIT))).astype("B")


def score_at_two_sizes(
    network: Callable[[np.ndarray], np.ndarray],
    rgb: np.ndarray,
    tile: Tile,
    spec: SegmenterSpec,
    scores: np.ndarray,
) -> None:
    """Write a weighted mean of the logits at both sizes into the part that a tile keeps.

    Args:
        network: From uint8 RGB of any size to (classes, rows, columns) uint8 scores that cover it.
        rgb: The whole photo.
        tile: The part of it to score.
        spec: Gives the weight of the half size, and the margin.
        scores: The whole photo's, which start as 0. In a large photo they stay so where the copy
            shows nothing.
    """
    seen = rgb[tile.seen]
    even = cv2.copyMakeBorder(seen, 0, len(seen) % 2, 0, seen.shape[1] % 2, cv2.BORDER_REPLICATE)
    halves = [cv2.resize(plane, None, fx=2, fy=2) for plane in network(shrunk(even, 2))]
    halves = [plane[tile.kept_in_tile] for plane in halves]
    parts = [tile]
    if rgb.shape[0] * rgb.shape[1] > _LARGE_PHOTO_PX:
        glimpsed = np.max([_cell_peaks(plane) for plane in halves], axis=0) > _GLIMPSE_SCORE
        parts = tiles_over(glimpsed, tile, spec.margin_px)
    for part in parts:
        in_halves = within(part.kept, tile.kept)
        for whole, full, half in zip(scores, network(rgb[part.seen]), halves, strict=True):
            logits = cv2.addWeighted(
                cv2.LUT(full[part.kept_in_tile], _TO_LOGITS),
                1 - spec.half_size_share,
                cv2.LUT(half[in_halves], _HALF_TO_LOGITS),
                spec.half_size_share,
                0,
            )
            whole[part.kept] = cv2.LUT(logits, _TO_SCORES)


def _cell_peaks(plane: np.ndarray) -> np.ndarray:
    bands = np.array([plane[top : top + CELL_PX].max(0) for top in range(0, len(plane), CELL_PX)])
    return np.maximum.reduceat(bands, np.arange(0, plane.shape[1], CELL_PX), axis=1)
