"""The shapes that labelling tools draw, as polygons. Coordinates count from a pixel's corner."""

import numpy as np
from numpy.typing import ArrayLike

_ELLIPSE_TURNS = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_ROUNDING_PX = 0.1  # of coordinates that were saved as shares of the size
# The other sides are the bridges by which exporters join holes and parts into one polygon.
_TRACED_SIDE_SHARE = 0.9


def rectangle_xy(corner_xy: ArrayLike, opposite_xy: ArrayLike) -> np.ndarray:
    """The (4, 2) corners of the level rectangle between `corner_xy` and `opposite_xy`."""
    (x0, y0), (x1, y1) = np.array([corner_xy, opposite_xy], float)
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def ellipse_xy(centre_xy: ArrayLike, radii_xy: ArrayLike, turn_deg: float = 0) -> np.ndarray:
    """An ellipse as a polygon.

    Args:
        centre_xy: Its centre.
        radii_xy: Its two radii before it is turned, or one for a circle.
        turn_deg: Clockwise, about its centre.
    """
    ring_xy = np.column_stack([np.cos(_ELLIPSE_TURNS), np.sin(_ELLIPSE_TURNS)])
    level_xy = np.asarray(centre_xy, float) + np.asarray(radii_xy, float) * ring_xy
    return turned_xy(level_xy, centre_xy, turn_deg)


def turned_xy(points_xy: np.ndarray, pivot_xy: ArrayLike, turn_deg: float) -> np.ndarray:
    """The (n, 2) `points_xy`, turned clockwise by `turn_deg` about `pivot_xy`."""
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    pivot = np.asarray(pivot_xy, float)
    return np.round(pivot + (points_xy - pivot) @ np.array([[cos, sin], [-sin, cos]]), 2)


def is_traced(polygon_xy: np.ndarray) -> bool:
    """Whether a program traced the (n, 2) polygon through the outermost pixels of a mask.

    Such a polygon steps from pixel to pixel in eight directions, as no hand does. Filled as it
    stands, it would lose half a pixel on every side, which is most of a hairline.
    """
    if not any(_are_whole(polygon_xy - offset) for offset in (0, 0.5)):
        return False
    across, down = abs(np.rint(np.roll(polygon_xy, 1, axis=0) - polygon_xy)).T
    is_compass_step = (across == down) | (across == 0) | (down == 0)
    has_diagonal_neighbours = ((across == 1) & (down == 1)).any()
    return bool(has_diagonal_neighbours and is_compass_step.mean() >= _TRACED_SIDE_SHARE)


def pixels_of(points_xy: np.ndarray) -> np.ndarray:
    """The column and row of the pixel that each of the (n, 2) points names or lies in."""
    return np.floor(points_xy + _ROUNDING_PX).astype(np.int32)


def _are_whole(values: np.ndarray) -> bool:
    return bool(abs(values - np.rint(values)).max() < _ROUNDING_PX)
