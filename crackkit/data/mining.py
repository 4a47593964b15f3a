"""Finding, with a trained model, what it should learn next."""

from collections.abc import Iterator

import cv2
import numpy as np

from crackkit.formats.labels import IGNORED
from crackkit.inference.segmenter import Segmenter

_DOUBTFUL_SCORE = 50  # of 255
_FEWEST_FALSE_PX = 30  # each counted by its score
_TRACED_SCORE = 40
_SUSPECT_SCORE = 15
_SHORTEST_CRACK_SHARE = 0.4  # of the tile's side


def false_alarms(scores: np.ndarray, side_px: int, most: int) -> Iterator[tuple[slice, slice]]:
    """Squares round the places where a sound photo scores most like a crack, worst first.

    Args:
        scores: (height, width) uint8 crack scores of a photo that has no crack.
        side_px: Of each square. A photo that is smaller gives all its rows or columns.
        most: How many squares to give at most.
    """
    wrong = np.where(scores > _DOUBTFUL_SCORE, scores / np.float32(255), np.float32(0))
    reach_px = side_px // 4
    totals = cv2.boxFilter(wrong, -1, (reach_px, reach_px), normalize=False)
    for _ in range(most):
        y, x = divmod(int(totals.argmax()), totals.shape[1])
        if totals[y, x] < _FEWEST_FALSE_PX:
            return
        yield square_round(y, x, side_px, scores.shape)
        near_px = side_px // 3
        totals[max(y - near_px, 0) : y + near_px, max(x - near_px, 0) : x + near_px] = 0


def square_round(y: int, x: int, side_px: int, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a square round a pixel, moved to lie in an image of this `shape`."""
    top, left = (
        max(min(middle - side_px // 2, side - side_px), 0)
        for middle, side in zip((y, x), shape, strict=True)
    )
    return slice(top, top + side_px), slice(left, left + side_px)


def traced_crack(segmenter: Segmenter, rgb: np.ndarray) -> np.ndarray | None:
    """A model-labelled map of a tile that is known to hold a crack, or None if it finds no line.

    Knowing that there is a crack, it can trust scores far below the model's threshold. Other marks
    that the model suspects are `IGNORED`.
    """
    upright, turned = segmenter.score(rgb)[0], segmenter.score(np.rot90(rgb).copy())[0]
    scores = cv2.addWeighted(upright, 0.5, np.rot90(turned, -1).copy(), 0.5, 0)
    # Half of the nearest peak is the crack's edge, whether the model is sure or not.
    line = (scores > _TRACED_SCORE) & (scores > cv2.dilate(scores, np.ones((7, 7))) // 2)
    joined = cv2.dilate(line.view(np.uint8), np.ones((7, 7)))
    _, regions, stats, _ = cv2.connectedComponentsWithStats(joined)
    spans_px = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    crack = line & (spans_px > _SHORTEST_CRACK_SHARE * min(scores.shape))[regions]
    if not crack.any():
        return None
    suspect, near = (
        cv2.dilate(mask.view(np.uint8), np.ones((side_px, side_px))).view(bool)
        for mask, side_px in ((scores > _SUSPECT_SCORE, 9), (crack, 13))
    )
    return np.where(suspect & ~near, np.uint8(IGNORED), crack.view(np.uint8))
