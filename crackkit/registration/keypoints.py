"""Spots in a texture that another photo of the surface is likely to show too.

Concrete, paint and asphalt have specks where buildings have corners. On them, the darkest and
lightest spots with the slope round each give ORB's descriptor twice the matches of its own corners.
"""

import cv2
import numpy as np

DESCRIPTOR_BYTES = 32

_RIM_PX = 10
_LEAST_LEVELS = 6  # from the texture's mean
_MOST_ELONGATION = 5  # between a spot's two curvatures
_SMOOTHING, _BROADENING = cv2.getGaussianKernel(7, 1.2), cv2.getGaussianKernel(21, 4.6)
_DESCRIBED_PX = 31


def find_keypoints(texture: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The strongest spots: (n, 3) x, y and angle in radians, and their (n, 32) descriptors."""
    smooth = cv2.sepFilter2D(texture, cv2.CV_32F, _SMOOTHING, _SMOOTHING, delta=-128)
    strength = abs(smooth)
    is_peak = strength == cv2.dilate(strength, np.ones((5, 5), np.uint8))
    is_peak &= strength > _LEAST_LEVELS
    is_peak[:_RIM_PX] = is_peak[-_RIM_PX:] = is_peak[:, :_RIM_PX] = is_peak[:, -_RIM_PX:] = False
    peaks = np.flatnonzero(is_peak)
    peaks = peaks[_are_round(smooth, peaks)]
    if not len(peaks):
        return np.empty((0, 3)), np.empty((0, DESCRIPTOR_BYTES), np.uint8)
    peaks = peaks[np.argsort(-strength.take(peaks))[:most]]
    y, x = np.divmod(peaks, texture.shape[1])
    broad = cv2.sepFilter2D(texture, cv2.CV_32F, _BROADENING, _BROADENING)
    angles = np.arctan2(broad[y + 1, x] - broad[y - 1, x], broad[y, x + 1] - broad[y, x - 1])
    spots = np.column_stack([x, y, angles])
    wanted = [
        cv2.KeyPoint(x, y, _DESCRIBED_PX, a) for x, y, a in (spots * (1, 1, 180 / np.pi)).tolist()
    ]
    # It drops no keypoint, since none is nearer to the edge than its threshold.
    orb = cv2.ORB.create(nlevels=1, edgeThreshold=_RIM_PX - 1)
    return spots, np.asarray(orb.compute(texture, wanted)[1])


def _are_round(smooth: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Whether each is a spot, and not a place on a joint or an edge, which all look alike."""
    across, down = 2, 2 * smooth.shape[1]
    steps = np.array([across, down, down + across, down - across])[:, None]
    bends = smooth.take(peaks - steps) + smooth.take(peaks + steps) - 2 * smooth.take(peaks)
    xx, yy, rising, falling = bends
    determinants = xx * yy - ((rising - falling) / 4) ** 2
    return (xx + yy) ** 2 * _MOST_ELONGATION < (_MOST_ELONGATION + 1) ** 2 * determinants
