"""Scale and perspective from the four corners of a card or a tile of known size."""

import math
from dataclasses import replace

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.imaging.strips import Strip
from crackkit.io.views import View
from crackkit.scales.perspective import corners_xy, fit_uncertainty, view_corners_mm
from crackkit.scales.source import PICKING_PX
from crackkit.structures.scale import Scale, require_positive

_SHORTEST_PX = 30
_CORNER_SHARE = 0.1  # of a side, at each end, which may be rounded
_REACH_SHARE, _LEAST_REACH_PX = 0.015, 4  # of the shortest side: how far an edge is looked for
_LEAST_EDGE_GREY = 2  # the median change per pixel across an edge
_EDGE_PX = 1.0  # how far a fitted edge may be off: a card has a thickness and a shadow
_MOST_STRETCH = 1.9  # sides given in the wrong order stretch an A4 sheet by 2, a bank card by 2.5


def rectangle_scale(
    view: View, clicked_xy: np.ndarray, sides_mm: tuple[float, float], *, is_covering: bool = False
) -> Scale:
    """Each side is moved on to the rectangle's edge, where the photo shows one near it.

    Args:
        view: The photo.
        clicked_xy: (4, 2), the corners in order. Of a rounded one, where its sides would meet.
        sides_mm: From the first corner to the second, and from the second to the third.
        is_covering: Whether it hides the surface, so that what was found on it is left out.

    Raises:
        CrackkitError: If the corners cannot be those of such a rectangle.
    """
    for side_mm in sides_mm:
        require_positive(side_mm, "The length of a side")
    sides_xy = np.stack([clicked_xy, np.roll(clicked_xy, -1, axis=0)], axis=1)
    shortest_px = min(math.dist(*side_xy) for side_xy in sides_xy)
    if shortest_px < _SHORTEST_PX or not cv2.isContourConvex(clicked_xy.astype(np.float32)):
        raise CrackkitError(
            f"The corners must go round the rectangle in order, {_SHORTEST_PX} px apart or more. "
            "Pick them again."
        )
    reach_px = max(round(_REACH_SHARE * shortest_px), _LEAST_REACH_PX)
    true_mm = corners_xy(*sides_mm)
    try:
        edges = [_edge_xy(view, side_xy, reach_px) for side_xy in sides_xy]
        found_xy = _meetings_xy(
            [s if e is None else e for s, e in zip(sides_xy, edges, strict=True)]
        )
        homography, middle_xy = cv2.findHomography(found_xy, true_mm)[0], found_xy.mean(axis=0)
        view_mm = view_corners_mm(homography, middle_xy, view.shape)
    except ValueError as error:
        raise CrackkitError(f"These corners give no scale: {error}.") from error
    scale = Scale(homography, "rectangle", 1, found_xy if is_covering else None)
    steps_mm = scale.to_mm(middle_xy + np.eye(2)) - scale.to_mm(middle_xy[None])
    if np.linalg.cond(steps_mm) > _MOST_STRETCH:
        raise CrackkitError(
            "The sides do not fit the corners, or the view is too slanting. The first length is "
            "from the first corner to the second."
        )
    mm_per_px = math.sqrt(scale.mm2_per_px(middle_xy[None])[0])
    off_px = PICKING_PX if any(edge is None for edge in edges) else _EDGE_PX
    uncertainty = fit_uncertainty(true_mm, (off_px * mm_per_px / 2) ** 2, view_mm)
    return replace(scale, mm_per_px=mm_per_px, relative_uncertainty=uncertainty)


def _edge_xy(view: View, side_xy: np.ndarray, reach_px: int) -> np.ndarray | None:
    """Two points of the straight line near a side across which the grey changes most."""
    inner_xy = side_xy + _CORNER_SHARE * (side_xy[::-1] - side_xy)
    strip = Strip.between(view.read, view.shape, inner_xy, reach_px + 2)
    slopes = np.gradient(cv2.GaussianBlur(strip.grey, (0, 0), 2, sigmaY=0.7), axis=0)
    slopes = cv2.resize(slopes, (64, len(slopes)), interpolation=cv2.INTER_AREA)
    shares = (np.arange(64) + 0.5) / 64
    offsets = np.arange(2, len(slopes) - 2.9, 0.25)
    firsts, lasts = (rows.reshape(-1, 1) for rows in np.meshgrid(offsets, offsets))
    rows = firsts + (lasts - firsts) * shares
    above, beyond = rows.astype(int), rows % 1
    columns = np.arange(64)
    along = (1 - beyond) * slopes[above, columns] + beyond * slopes[above + 1, columns]
    # The root keeps a finger or a glint on part of the edge from outweighing the rest.
    best = np.sqrt(abs(along)).mean(axis=1).argmax()
    if np.median(abs(along[best])) < _LEAST_EDGE_GREY:
        return None
    ends = np.array([0, strip.grey.shape[1] - 1])
    return strip.to_photo_xy(ends, np.append(firsts[best], lasts[best]))


def _meetings_xy(lines_xy: list[np.ndarray]) -> np.ndarray:
    """Where each line, given by two points, meets the one before it."""
    lines = np.array([np.cross((*first, 1), (*second, 1)) for first, second in lines_xy])
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    return meetings[:, :2] / meetings[:, 2:]
