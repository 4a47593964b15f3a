"""What stands on the lane and hides it.

A vehicle is nearly black underneath, and all that lies behind that in a top view is its body, not
road. A pothole has road behind it, and a shadow lies where the frame before showed it.
"""

import cv2
import numpy as np

from crackkit.roads.odometry import Step
from crackkit.roads.plane import RoadWindow

_UNDERSIDE = 0.35  # of the road's brightness
_UNLIKE = 0.25  # a difference in any colour, as a share of the road's brightness
_NARROWEST_M, _SHORTEST_M = 0.3, 0.15
_LEAST_BODY, _LEAST_CHANGE = 0.5, 0.25  # shares of what lies behind an underside
_MARGIN_M = 0.3


def hidden_parts(
    top_view: np.ndarray, window: RoadWindow, earlier: np.ndarray | None, step: Step | None
) -> list[np.ndarray]:
    """The outline of what each vehicle hides, as (4, 2) metres.

    Args:
        top_view: RGB, of a camera that looks ahead.
        window: What it shows.
        earlier: The top view of the frame before.
        step: From that, if the two were matched.
    """
    step_m, (rows, columns) = window.m_per_px, window.shape
    nearest = top_view[-max(rows // 4, 1) :: 2, ::2].reshape(-1, 3)
    road = np.percentile(nearest, 60, axis=0)
    is_dark = cv2.inRange(top_view, (0, 0, 0), (_UNDERSIDE * road.max(),) * 3)
    kernel = np.ones((round(_SHORTEST_M / step_m) | 1, round(_NARROWEST_M / step_m) | 1))
    undersides = cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, kernel)
    if not undersides.any():
        return []
    is_unlike = abs(top_view - road).max(axis=2) > _UNLIKE * road.max()
    changed = np.full(window.shape, np.nan)
    if earlier is not None and step is not None and (down := round(step.ahead_m / step_m)) > 0:
        before = np.roll(earlier[:-down], -round(step.right_m / step_m), axis=1)
        changed[down:] = cv2.absdiff(top_view[down:], before).max(axis=2) > _UNLIKE * road.max()
    outlines = []
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(undersides)[2][1:]:
        behind = np.s_[: top + height, left : left + width]
        compared = changed[behind][~np.isnan(changed[behind])]
        has_stayed = len(compared) > kernel.size and compared.mean() < _LEAST_CHANGE
        if is_unlike[behind].mean() < _LEAST_BODY or has_stayed:
            continue
        sides_m = window.x_m()[[left, min(left + width, columns - 1)]] + [-_MARGIN_M, _MARGIN_M]
        near_m = max(window.y_m()[top + height - 1] - _MARGIN_M, 0.1)
        fanned_m = np.sort([sides_m, sides_m * window.far_m / near_m], axis=None)[[-1, 0]]
        outlines.append(
            np.column_stack([[*sides_m, *fanned_m], np.repeat([near_m, window.far_m], 2)])
        )
    return outlines
