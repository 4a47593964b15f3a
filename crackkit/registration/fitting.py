"""A homography from pairs of points, some of which are wrong."""

import cv2
import numpy as np

LEAST_PAIRS = 5
TIE_PX = 2.5  # in a texture's pixels: a pair that misses by more does not shape the fit

_PAIRS_FOR_PERSPECTIVE = 10
_LINE_PX = 5.5


def fitted(first_xy: np.ndarray, second_xy: np.ndarray) -> np.ndarray | None:
    """A robust homography. Few points, or points along a line, fix only a part of one."""
    are_in_line = is_line(first_xy)
    if len(first_xy) >= _PAIRS_FOR_PERSPECTIVE and not are_in_line:
        return cv2.findHomography(first_xy, second_xy, cv2.RANSAC, TIE_PX, maxIters=200)[0]
    estimate = cv2.estimateAffinePartial2D if are_in_line else cv2.estimateAffine2D
    affine = estimate(first_xy, second_xy, ransacReprojThreshold=TIE_PX, maxIters=200)[0]
    return None if affine is None else np.vstack([affine, (0, 0, 1)])


def is_line(points_xy: np.ndarray) -> bool:
    """Whether they are too close to one line, or to a line and a point, to fix a homography."""
    offsets_xy = points_xy - points_xy.mean(axis=0)
    across_px = offsets_xy @ np.linalg.eigh(offsets_xy.T @ offsets_xy)[1][:, 0]
    return bool((abs(across_px) > _LINE_PX).sum() < LEAST_PAIRS)
