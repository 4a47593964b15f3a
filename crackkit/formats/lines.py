"""Joining the lines that a labeller drew along one crack in several goes."""

from collections.abc import Sequence

import numpy as np

_TOUCH_PX = 3  # how well a hand finds a line again
# Lines that meet at an angle are near each other for a short way without running together.
_MEETING_PX = 4 * _TOUCH_PX


def joined_lines(lines_xy: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Lines that continue each other as one, with no stretch counted twice.

    A branch stays a line of its own, and so does a point.

    Args:
        lines_xy: The (n, 2) points of each line.

    Returns:
        The lines that are left, in their order.
    """
    lines = dict(enumerate(lines_xy))
    boxes = np.array([(line.min(axis=0), line.max(axis=0)) for line in lines_xy]).reshape(-1, 2, 2)
    is_line = np.array([len(line) > 1 for line in lines_xy], bool)
    waiting = np.flatnonzero(is_line).tolist()
    while waiting:
        if not is_line[one := waiting.pop()]:
            continue
        gaps = np.maximum(boxes[:, 0] - boxes[one, 1], boxes[one, 0] - boxes[:, 1]).max(axis=1)
        for other in np.flatnonzero(is_line & (gaps <= _TOUCH_PX)).tolist():
            if other == one:
                continue
            longer, shorter = sorted((one, other), key=lambda k: (-_along_px(lines[k])[-1], k))
            lines[longer], rest_xy = _absorbed(lines[longer], lines[shorter])
            if rest_xy is not None:
                lines[shorter] = rest_xy
                continue
            del lines[shorter]
            is_line[shorter] = False
            boxes[longer] = lines[longer].min(axis=0), lines[longer].max(axis=0)
            waiting.append(longer)
            break
    return list(lines.values())


def _absorbed(line_xy: np.ndarray, other_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The line, lengthened if the other continues it, and what is left of the other."""
    for _ in ("first end", "last end"):
        along_px = _along_px(other_xy)
        stations_px = np.union1d(np.arange(0, along_px[-1]), along_px)
        stations_xy = np.column_stack([np.interp(stations_px, along_px, v) for v in other_xy.T])
        shared = _count_beside(stations_xy, line_xy)
        if shared == len(stations_xy):
            return line_xy, None
        for way_xy in (line_xy, line_xy[::-1]) if shared else ():
            gaps_px = np.linalg.norm(stations_xy[:shared] - way_xy[-1], axis=1)
            passed_px = stations_px[gaps_px.argmin()]
            if gaps_px.min() <= _TOUCH_PX and stations_px[shared] - passed_px <= _MEETING_PX:
                return np.vstack([way_xy, other_xy[along_px > passed_px]]), None
        if shared and stations_px[shared - 1] > _MEETING_PX:
            rest_xy = other_xy[along_px > stations_px[shared - 1]]
            other_xy = np.vstack([stations_xy[shared - 1], rest_xy])
        other_xy = other_xy[::-1]
    return line_xy, other_xy


def _count_beside(points_xy: np.ndarray, line_xy: np.ndarray) -> int:
    """How many of the first points lie on the line."""
    steps_xy = np.diff(line_xy, axis=0)
    squares = np.maximum((steps_xy**2).sum(axis=1), 1e-12)
    for count, point_xy in enumerate(points_xy):
        offsets_xy = point_xy - line_xy[:-1]
        shares = ((offsets_xy * steps_xy).sum(axis=1) / squares).clip(0, 1)
        if np.linalg.norm(offsets_xy - shares[:, None] * steps_xy, axis=1).min() > _TOUCH_PX:
            return count
    return len(points_xy)


def _along_px(line_xy: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.linalg.norm(np.diff(line_xy, axis=0), axis=1).cumsum()])
