"""Blending a tile's scores with those of its copy at half size.

A crack looks like one at both sizes, while grain, cables and joints seldom do. The copy also
shows a soft or rough crack whole, where the tile shows only its dark spots.
"""

import cv2
import numpy as np

# Of 255. A hairline may not show in the copy at all, so the copy's doubt counts only this far.
_LOWEST_HALF_SCORE = 20
_LOWEST_SCORE = 1
_LEVELS_PER_LOGIT, _ZERO_LEVEL = 20, 128  # so that logits fit in a byte, and blend quickly


def _logit_table(lowest_score: int) -> np.ndarray:
    chances = (np.arange(256).clip(lowest_score) + 0.5) / 256
    return np.rint(_ZERO_LEVEL + _LEVELS_PER_LOGIT * np.log(chances / (1 - chances))).astype("B")


_TO_LOGITS, _HALF_TO_LOGITS = _logit_table(_LOWEST_SCORE), _logit_table(_LOWEST_HALF_SCORE)
_TO_SCORES = (256 / (1 + np.exp((_ZERO_LEVEL - np.arange(256)) / _LEVELS_PER_LOGIT))).astype("B")


def blended(scores: np.ndarray, half_scores: np.ndarray, half_share: float) -> np.ndarray:
    """The weighted mean of two score maps' logits, as scores.

    Args:
        scores: (height, width) uint8, 255 being certain.
        half_scores: The same, at half the height and width.
        half_share: The weight of `half_scores`, from 0 to 1.
    """
    half = cv2.LUT(cv2.resize(half_scores, scores.shape[::-1]), _HALF_TO_LOGITS)
    logits = cv2.addWeighted(cv2.LUT(scores, _TO_LOGITS), 1 - half_share, half, half_share, 0)
    return cv2.LUT(logits, _TO_SCORES)
