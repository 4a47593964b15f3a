"""Fitting loose crack labels to the dark line that the photo shows."""

import cv2
import numpy as np

from crackkit.datasets.synthetic.noise import blurred
from crackkit.formats.labels import IGNORED

_EDGE_DEPTH_SHARE = 0.38
_FAINTEST_GREY_LEVELS = 9


def tighten(rgb: np.ndarray, loose: np.ndarray, widest_px: int = 13) -> np.ndarray:
    """Return a label map: crack where `loose` is clearly dark, ignored where it shows nothing."""
    grey = blurred(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), 0.9)
    near = grown(loose, 2)
    sound = (~near).astype(np.float32)
    surface = blurred(grey * sound, widest_px) / blurred(sound, widest_px).clip(1e-6)
    depth = (surface - grey) * near
    deepest = blurred(cv2.dilate(depth, _disc(widest_px // 2)), 1.5)
    crack = (depth > _EDGE_DEPTH_SHARE * deepest) & (deepest > _FAINTEST_GREY_LEVELS)
    crack = cv2.morphologyEx(crack.view(np.uint8), cv2.MORPH_CLOSE, _disc(widest_px // 8))
    _, regions, stats, _ = cv2.connectedComponentsWithStats(crack)
    labels = crack * np.take(stats[:, cv2.CC_STAT_AREA] >= 20, np.asarray(regions, int))
    labels[(loose & ~grown(labels > 0, 2)) | (crack > labels)] = IGNORED
    return labels


def label_obvious_crack(rgb: np.ndarray) -> np.ndarray | None:
    """Label a patch known to hold a crack on a plain surface; None unless it is unmistakable."""
    grey = blurred(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), 1.2)
    darkness = 1 - grey / float(np.median(grey))
    _, regions, stats, _ = cv2.connectedComponentsWithStats((darkness > 0.24).view(np.uint8))
    spans_px = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    spans_px[0] = 0
    loose = (spans_px > 30)[regions]
    if spans_px.max() < 0.6 * min(grey.shape) or loose.mean() > 0.3:
        return None
    labels = tighten(rgb, grown(loose, 1), widest_px=25)
    # Fainter marks may be where the crack goes on.
    labels[grown(darkness > 0.15, 1) & ~grown(labels == 1, 4)] = IGNORED
    return labels


def without_specks(marked: np.ndarray, shortest_px: int = 9) -> np.ndarray:
    """A label map of cracks that were marked by a threshold, which also caught the road's grain.

    The specks are ignored, and so is a rim round every mark.
    """
    _, regions, stats, _ = cv2.connectedComponentsWithStats(grown(marked, 1).view(np.uint8))
    spans_px = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) - 2
    crack = marked & (spans_px >= shortest_px)[regions]
    return np.where(grown(marked, 2) & ~grown(crack, 1), np.uint8(IGNORED), crack.view(np.uint8))


def _disc(radius_px: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def grown(mask: np.ndarray, by_px: int) -> np.ndarray:
    """A boolean mask with all that lies within `by_px` of it."""
    return cv2.dilate(mask.view(np.uint8), _disc(by_px)).view(bool)
