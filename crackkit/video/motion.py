"""How the picture moves from one frame to the next, measured on small grey copies."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

THUMBNAIL_PX = 320

_CELL_PX = 20  # one point is followed in each, so that a busy corner cannot outvote the rest
_LEAST_CORNER = 2e-5  # of `cornerMinEigenVal`; a plain wall's noise gives less
_LEAST_POINTS = 12
_ROUND_TRIP_PX = 0.5
_STILL_PX = 0.15
_LEAST_WITNESSES = 2
_LEAST_RATE_SHARE = 0.2  # of the nearest things' growth, for a point to bear it out
_LEAST_COSINE = 0.8  # between its flow and the way from the centre
_NEAR = 0.8  # the quantile of growth that stands for the nearest things in view
_NOISE_LEVELS = 3.0
_PATCH_PX = (13, 13)
_MOST_MISMATCH = 0.7  # of a patch's own deviation
_flow = partial(
    cv2.calcOpticalFlowPyrLK,
    winSize=_PATCH_PX,
    criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
    flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
)


class Motion(NamedTuple):
    """A step of the picture.

    Attributes:
        right: Its shift, as a share of its width.
        down: As a share of its height.
        growth: The logarithm of how much the nearest things grew, as when driving towards them.
    """

    right: float
    down: float
    growth: float


def motion_between(before: np.ndarray, after: np.ndarray) -> Motion | None:
    """The step between two thumbnails of one size, or None if too little can be followed."""
    points = _corners(before)
    if len(points) < _LEAST_POINTS:
        return None
    starts, flows = _followed(before, after, points, np.zeros(2, np.float32))
    if len(starts) < len(points) / 2:  # it may have moved further than the flow can reach
        window = _window(before.shape)
        shift, _ = cv2.phaseCorrelate(before.astype(np.float32), after.astype(np.float32), window)
        again = _followed(before, after, points, np.array(shift, np.float32))
        starts, flows = max((starts, flows), again, key=lambda followed: len(followed[0]))
    if len(starts) < _LEAST_POINTS:
        return None
    size = np.array(before.shape[::-1])
    shift_px = _shift_px(starts, flows, size)
    right, down = (shift_px / size).tolist()
    return Motion(right, down, _growth(starts - size / 2, flows - shift_px, size.max()))


def change_between(before: np.ndarray, after: np.ndarray) -> float:
    """For thumbnails without a `Motion`: 0 if only noise differs, up to 1 for unrelated views."""
    one, other = (cv2.blur(grey.astype(np.float32), (5, 5)) for grey in (before, after))
    difference = np.abs((one - one.mean()) - (other - other.mean()))
    if np.quantile(difference[::2, ::2], 0.98) < _NOISE_LEVELS:
        return 0.0
    return min(float(np.mean(difference**2) / (one.var() + other.var())), 1.0)


def _corners(grey: np.ndarray) -> np.ndarray:
    """(n, 2) x and y: the best point to follow in each cell that has one."""
    rows, columns = (side // _CELL_PX for side in grey.shape)
    strength = cv2.cornerMinEigenVal(grey, 5)[: rows * _CELL_PX, : columns * _CELL_PX]
    blocks = strength.reshape(rows, _CELL_PX, columns, _CELL_PX).swapaxes(1, 2)
    cells = blocks.reshape(rows, columns, _CELL_PX**2)
    row, column = np.nonzero(cells.max(axis=2) > _LEAST_CORNER)
    y, x = np.divmod(cells.argmax(axis=2)[row, column], _CELL_PX)
    return np.column_stack([column * _CELL_PX + x, row * _CELL_PX + y]).astype(np.float32)


def _followed(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, guess_px: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points that can be followed there and back again, and how far each went."""
    there, is_there, mismatch = _flow(before, after, points, points + guess_px)
    back, is_back, _ = _flow(after, before, there, np.subtract(there, guess_px))
    is_sure = np.hypot(*np.subtract(back, points).T) < _ROUND_TRIP_PX
    is_sure &= np.logical_and(is_there, is_back).ravel()
    # Noise can be followed too, but differs from its match by as much as it varies.
    x, y = points.astype(int).T
    mean, square = (
        box(before, cv2.CV_32F, _PATCH_PX)[y, x] for box in (cv2.boxFilter, cv2.sqrBoxFilter)
    )
    is_sure &= mismatch.ravel() < _MOST_MISMATCH * np.sqrt(np.maximum(square - mean**2, 0))
    return points[is_sure], np.subtract(there, points)[is_sure]


def _shift_px(points: np.ndarray, flows_px: np.ndarray, size_px: np.ndarray) -> np.ndarray:
    """That of most points or, if those are on the camera's own mount, of the surface behind it."""
    most_px, is_moving = np.median(flows_px, axis=0), np.hypot(*flows_px.T) > _STILL_PX
    if not 0.25 < is_moving.mean() < 0.6:
        return most_px
    behind_px = np.median(flows_px[is_moving], axis=0)
    agrees = np.hypot(*(flows_px - behind_px).T) < 0.25 * np.hypot(*behind_px)
    # A passing vehicle moves as one too, but does not reach across the picture.
    is_surface = agrees.mean() > 0.25 and (np.ptp(points[agrees], axis=0) / size_px).max() > 0.75
    return behind_px if is_surface else most_px


def _growth(offsets_px: np.ndarray, flows_px: np.ndarray, longer_side_px: int) -> float:
    """Of points at these offsets from the centre, whose flows lack the picture's shift."""
    is_clear = np.hypot(*offsets_px.T) > 0.1 * longer_side_px
    offsets_px, flows_px = offsets_px[is_clear], flows_px[is_clear]
    rates = (offsets_px * flows_px).sum(axis=1) / (offsets_px**2).sum(axis=1)
    is_moving = np.hypot(*flows_px.T) > _STILL_PX  # as the bonnet and the horizon are not
    if not is_moving.any():
        return 0.0
    low, high = np.quantile(rates[is_moving], (1 - _NEAR, _NEAR))
    rate = max(high, 0) + min(low, 0)  # noise and sideways parallax spread both ways, and cancel
    is_radial = abs(rates) * np.hypot(*offsets_px.T) > _LEAST_COSINE * np.hypot(*flows_px.T)
    agrees = is_moving & is_radial & (rates * rate > _LEAST_RATE_SHARE * rate**2)
    # Traffic crosses before a standing camera on a level course, or passes it on one side.
    spreads = agrees & (flows_px[:, 1] * np.sign(offsets_px[:, 1] * rate) > _STILL_PX)
    sides = offsets_px[:, 0] < 0, offsets_px[:, 0] >= 0
    witnesses = [spreads.sum(), *(agrees[s].sum() for s in sides if s.sum() >= _LEAST_POINTS)]
    is_borne_out = min(witnesses) >= _LEAST_WITNESSES and spreads.sum() >= 0.1 * (~is_moving).sum()
    return math.log1p(max(rate, -0.5)) if is_borne_out else 0.0


@lru_cache(maxsize=2)
def _window(shape: tuple[int, int]) -> np.ndarray:
    # Flatter than Hann's own, which would hide what two frames far apart still share.
    return np.sqrt(cv2.createHanningWindow(shape[::-1], cv2.CV_32F))
