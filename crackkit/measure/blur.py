"""What a lens's blur does to a narrow crack, taken as a dark slot under a Gaussian."""

from functools import cache

import cv2
import numpy as np

from crackkit.measure.grey_profiles import read_valleys

_BLUR_LIMITS_PX = (0.4, 3.0)
_BLUR_CAUTION = 0.96  # blur reads a little high, and overrating it would make cracks too narrow


def estimate_blur_px(
    half_depths_px: np.ndarray, edges_px: np.ndarray, weights: np.ndarray
) -> float:
    """The photo's blur, from its sharper branches: none can look sharper than the lens allows."""
    if not (read := weights > 0).any():
        return 1.0
    _, half_depths, edges = _slot_table()
    edges_px = edges_px[read].clip(1e-3)
    blurs_px = edges_px / np.interp(half_depths_px[read] / edges_px, half_depths / edges, edges)
    lower_quartile = np.quantile(blurs_px, 0.25, weights=weights[read], method="inverted_cdf")
    return float(np.clip(_BLUR_CAUTION * lower_quartile, *_BLUR_LIMITS_PX))


def slot_under_blur(half_depths_px: np.ndarray, blur_px: float) -> tuple[np.ndarray, np.ndarray]:
    """How much of each half-depth width is blur, and the edge run that a clean slot would show."""
    widths, half_depths, edges = (column * blur_px for column in _slot_table())
    widening_px = np.interp(half_depths_px, half_depths, half_depths - widths)
    return widening_px, np.interp(half_depths_px, half_depths, edges) / _BLUR_CAUTION


@cache
def _slot_table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slots' true widths, and the half-depth widths and edge runs read from them, in blurs."""
    per_blur = 20
    widths = np.geomspace(1.2, 12, 40)
    offsets = np.arange(-18 * per_blur, 18 * per_blur + 1) / per_blur
    slots = ((widths[:, None] / 2 - abs(offsets)) * per_blur + 0.5).clip(0, 1).astype(np.float32)
    profiles = 200 - 150 * cv2.GaussianBlur(slots, (8 * per_blur + 1, 1), per_blur)
    half_depths, edges, _ = read_valleys(profiles, slots > 0)
    return widths, half_depths / per_blur, edges[0] / per_blur
