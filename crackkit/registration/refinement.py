"""Making a registration exact, in the photos themselves."""

import math
from dataclasses import replace

import cv2
import numpy as np

from crackkit.registration.features import texture_of
from crackkit.registration.fitting import is_line
from crackkit.registration.mapping import (
    Registration,
    are_inside,
    grid_points,
    projected,
    stretch,
)
from crackkit.registration.patches import (
    LEAST_TIES,
    REACH_PX,
    WINDOW_PX,
    compare_patches,
    fine_detail,
    reduced,
)

_REFINED_PATCHES = 200


def refine(
    registration: Registration,
    first: np.ndarray,
    second: np.ndarray,
    at_xy: np.ndarray | None = None,
) -> Registration:
    """Find the ties again in the photos themselves, to a fraction of a pixel.

    Args:
        registration: From `register`. It is returned as it is if the photos share no fine detail.
        first: The first photo, as uint8 grey at full size.
        second: Likewise.
        at_xy: (n, 2) places in the first photo at which ties are wanted most, such as along cracks.
    """
    zoom = registration.usual_zoom
    step_px = math.sqrt(first.size * registration.overlap_share / _REFINED_PATCHES) + 1
    x, y = (np.arange(step_px / 2, side, step_px) for side in first.shape[::-1])
    wanted_xy = np.vstack([grid_points(x, y), np.empty((0, 2)) if at_xy is None else at_xy])
    # A pixel of the coarser photo, in the first one's. Large photos begin at a quarter of that.
    for coarseness in (4, 1) if min(first.size, second.size) > 1_000_000 else (1,):
        pixel_px = coarseness * max(1 / zoom, 1)
        registration = _retied(registration, first, second, wanted_xy, pixel_px, pixel_px * zoom)
    return registration


def _retied(
    registration: Registration,
    first: np.ndarray,
    second: np.ndarray,
    wanted_xy: np.ndarray,
    first_pixel_px: float,
    second_pixel_px: float,
) -> Registration:
    """With ties from patches of both photos, reduced so that a pixel is that many of their own."""
    fixed, other = reduced(first, first_pixel_px), reduced(second, second_pixel_px)
    small = registration.at_sizes(fixed.shape, other.shape)
    side_px = WINDOW_PX + 2 * REACH_PX  # with a rim that filtering spoils
    middles_xy = np.rint(projected(stretch(first.shape, fixed.shape), wanted_xy)) + 0.5
    shown = are_inside(middles_xy, fixed.shape, side_px / 2) & small.in_second(middles_xy, side_px)
    if shown.sum() < LEAST_TIES:
        return registration
    middles_xy = middles_xy[shown]
    steps = np.arange(side_px) - (side_px - 1) / 2
    first_xy = (middles_xy[:, None] + grid_points(steps, steps)).reshape(-1, 2)
    corrections_xy = small.to_second(middles_xy) - projected(small.homography, middles_xy)
    second_xy = projected(small.homography, first_xy) + corrections_xy.repeat(side_px**2, axis=0)
    patches = compare_patches(
        _windows(fixed, first_xy, side_px), _windows(other, second_xy, side_px)
    )
    if patches.match.sum() < max(LEAST_TIES, len(middles_xy) / 3):
        return registration
    if is_line(ties_xy := middles_xy[patches.match]):
        return registration
    found_xy = small.to_second(ties_xy + patches.shifts_xy[patches.match])
    homography = cv2.findHomography(ties_xy, found_xy)[0]
    if homography is None:
        return registration
    tied = replace(small, homography=homography, first_xy=ties_xy, second_xy=found_xy)
    return tied.at_sizes(first.shape, second.shape)


def _windows(grey: np.ndarray, points_xy: np.ndarray, side_px: int) -> np.ndarray:
    """The fine detail at squares of points, less their rims."""
    places = points_xy.astype(np.float32).reshape(-1, side_px**2, 2)
    column = cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_CUBIC).reshape(-1, side_px)
    squares = fine_detail(texture_of(column)).reshape(-1, side_px, side_px)
    return squares[:, REACH_PX:-REACH_PX, REACH_PX:-REACH_PX]
