"""A photo with its defects drawn on, at a size that a page can hold."""

import heapq
from collections.abc import Sequence

import cv2
import numpy as np

from crackkit.formats.labels import Labels
from crackkit.images.sampling import shrunk
from crackkit.measure import Defect, Scale

LISTED_DEFECTS = 15

_LONGEST_SIDE_PX = 2200
_CATEGORY_RGB = ((255, 30, 30), (0, 140, 255), (255, 170, 0), (200, 0, 255), (0, 200, 120))
_MARK_RGB = (255, 235, 0)
_TARGET_RGB = (0, 200, 120)


def largest(defects: Sequence[Defect]) -> list[Defect]:
    """The defects that the picture numbers and the page lists."""
    return heapq.nlargest(LISTED_DEFECTS, defects, key=lambda d: d.area_px or d.length_px or 0)


def draw_overlay(
    rgb: np.ndarray | None, labels: Labels, defects: Sequence[Defect], scale: Scale | None
) -> np.ndarray:
    """Outlines lie just outside each defect, so that the crack itself stays visible."""
    factor = 1
    while max(labels.shape) > factor * _LONGEST_SIDE_PX:
        factor *= 2
    if rgb is None:
        picture = np.full(
            (*shrunk(np.zeros(labels.shape, np.uint8), factor).shape, 3), 240, np.uint8
        )
    else:
        picture = shrunk(rgb, factor) if factor > 1 else rgb.copy()
    pen_px = 1 + max(picture.shape) // 1200
    categories = dict.fromkeys([*labels.masks, *(category for category, _ in labels.lines)])
    colours = {name: _CATEGORY_RGB[k % len(_CATEGORY_RGB)] for k, name in enumerate(categories)}
    for category, mask in labels.masks.items():
        inside = (
            shrunk(np.ascontiguousarray(mask).view(np.uint8) * np.uint8(255), factor) > 0
        ).view(np.uint8)
        grown = cv2.dilate(inside, np.ones((2 * pen_px + 1,) * 2, np.uint8))
        drawn = inside if rgb is None else grown - inside
        picture.reshape(-1, 3)[np.flatnonzero(drawn.view(bool))] = colours[category]
    for category, points_xy in labels.lines:
        line = np.rint(np.vstack([points_xy, points_xy[-1:]]) / factor).astype(np.int32)
        cv2.polylines(picture, [line], False, colours[category], 2 * pen_px, cv2.LINE_AA)
    if scale is not None and scale.covered_xy is not None:
        cv2.polylines(
            picture, [(scale.covered_xy / factor).astype(np.int32)], True, _TARGET_RGB, pen_px
        )
    for defect in largest(defects):
        _number(picture, defect, factor)
    return picture


def _number(picture: np.ndarray, defect: Defect, factor: int) -> None:
    """Ring a crack's widest point, and put the defect's id beside it."""
    size = max(max(picture.shape) / 1700, 0.4)
    x, y = defect.left_px + defect.box_width_px / 2, defect.top_px + defect.box_height_px / 2
    if defect.max_width_x_px is not None and defect.max_width_y_px is not None:
        x, y = defect.max_width_x_px, defect.max_width_y_px
    centre = round(x / factor), round(y / factor)
    radius_px = round(12 * size + (defect.max_width_px or 0) / factor / 2)
    text, font, pen_px = str(defect.defect_id), cv2.FONT_HERSHEY_SIMPLEX, round(2 * size)
    (width, height), _ = cv2.getTextSize(text, font, size, pen_px)
    origin = (
        min(centre[0] + radius_px, picture.shape[1] - width - 2),
        max(centre[1] - radius_px, height + 2),
    )
    for colour, thickness in (((0, 0, 0), pen_px + 2), (_MARK_RGB, pen_px)):
        if defect.max_width_px is not None:
            cv2.circle(picture, centre, radius_px, colour, thickness, cv2.LINE_AA)
        cv2.putText(picture, text, origin, font, size, colour, thickness, cv2.LINE_AA)
