"""Following cracks beyond their outlines. A model often stops short of a fine new tip."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from crackkit.comparison.courses import BEYOND, COUNTS, HALF_WIDTH, IS_TIP, runs_of
from crackkit.comparison.photo_pair import PhotoPair, log_levels, normals_of
from crackkit.measure.polylines import Polylines, unit
from crackkit.structures.regions import Regions

_AHEAD, _ASIDE = 64, 40  # pixels that are searched at a time, and to each side
_RIM = 4
_ROUNDS = 6
_HEADING_STATIONS = 12
_TURN_COSTS = np.array([1.6, 0.4, 0, 0.4, 1.6], np.float32)  # for a step of -2 to 2 px aside
_LEAST_LINE, _LEAST_DARKENING = 2.0, 1.8  # in deviations of the surface
_LEAST_GAIN = 6
_OVERRUN = 3  # pixels past the end, so that the comparison finds that end itself
_TAKEN = 5  # pixels from another course, at which a path ends


def followed(pair: PhotoPair, courses: Polylines, barred: Regions | None) -> Polylines:
    """The courses, carried on from their tips for as far as the later photo shows a dark line.

    Args:
        pair: The photos.
        courses: In the later one.
        barred: Pixels of that photo that a person has said are no crack.
    """
    ends = courses.ends.ravel()
    points = courses.points[ends]
    tips = np.flatnonzero((points[:, IS_TIP] > 0.5) & (points[:, COUNTS] > 0.5))
    if not len(tips):
        return courses
    inwards = np.minimum(_HEADING_STATIONS, courses.counts - 1) * np.array([[1], [-1]])
    headings_xy = unit(points[:, :2] - courses.xy[ends + inwards.ravel()])
    paths_xy = _paths(pair, points[tips, :2], headings_xy[tips])

    lines = np.split(courses.points, courses.firsts[1:])
    outlined, taken_xy = KDTree(courses.xy), np.empty((0, 2))
    for tip, path_xy in zip(tips.tolist(), paths_xy, strict=True):
        if not len(path_xy):
            continue
        apart_px = _TAKEN * pair.pixel_px(path_xy)
        is_free = outlined.query(path_xy)[0] > apart_px
        is_free[: 2 * _TAKEN] = True
        is_free &= KDTree(taken_xy).query(path_xy)[0] > apart_px
        is_free &= pair.shows(path_xy) & ~pair.later.lies_on(barred, path_xy)
        path_xy = path_xy[np.logical_and.accumulate(is_free)]
        taken_xy = np.vstack([taken_xy, path_xy])
        added = np.tile(points[tip], (len(path_xy), 1))
        added[:, :2], added[:, BEYOND] = path_xy, np.arange(len(path_xy)) + 1
        added[:, HALF_WIDTH] = min(points[tip, HALF_WIDTH], 1.5)
        is_last, line = divmod(tip, len(lines))
        lines[line] = np.vstack([lines[line], added] if is_last else [added[::-1], lines[line]])
    return Polylines(np.vstack(lines), np.array(list(map(len, lines))))


def are_reached(courses: Polylines, is_seen: np.ndarray) -> np.ndarray:
    """Whether each station is on the outline, or was followed from it without losing sight."""
    beyond, is_reached = courses.points[:, BEYOND], np.ones(len(is_seen), bool)
    for first, size in zip(*runs_of(courses, beyond > 0), strict=True):
        run = slice(first, first + size)
        is_reached[run] = beyond[run] < beyond[run][~is_seen[run]].min(initial=np.inf)
    return is_reached


def _paths(pair: PhotoPair, tips_xy: np.ndarray, headings_xy: np.ndarray) -> list[np.ndarray]:
    paths_xy = [np.empty((0, 2))] * len(tips_xy)
    going = np.arange(len(tips_xy))
    for _ in range(_ROUNDS):
        aheads_xy = headings_xy * pair.pixel_px(tips_xy)[:, None]
        asides_xy = normals_of(aheads_xy)
        offsets, sizes = _best_paths(_scores(pair, tips_xy, aheads_xy, asides_xy))
        offsets = cv2.GaussianBlur(offsets, (9, 1), 1.5, borderType=cv2.BORDER_REPLICATE)
        found_xy = tips_xy[:, None] + np.arange(1, _AHEAD + 1)[:, None] * aheads_xy[:, None]
        found_xy += offsets[..., None] * asides_xy[:, None]
        for tip, own_xy, size in zip(going, found_xy, sizes, strict=True):
            paths_xy[tip] = np.vstack([paths_xy[tip], own_xy[:size]])
        goes_on = (sizes == _AHEAD) & pair.shows(found_xy[:, -1])
        if not goes_on.any():
            break
        going, tips_xy = going[goes_on], found_xy[goes_on, -1]
        headings_xy = unit(tips_xy - found_xy[goes_on, -_AHEAD // 3])
    return paths_xy


def _scores(
    pair: PhotoPair, tips_xy: np.ndarray, aheads_xy: np.ndarray, asides_xy: np.ndarray
) -> np.ndarray:
    """(tips, ahead, aside): above zero where the later photo has a dark line, or has darkened."""
    shape = _AHEAD + 2 * _RIM, 2 * _ASIDE + 1
    grids = pair.grids(tips_xy + aheads_xy * (_AHEAD + 1) / 2, aheads_xy, asides_xy, shape)
    earlier, later = (_darkness(own)[:, _RIM:-_RIM] for own in grids)
    line, darkening = (own / _deviations(own) for own in (later, later - earlier))
    darkening = np.minimum(darkening - _LEAST_DARKENING, line)
    return np.maximum(line - _LEAST_LINE, darkening).clip(-2, 2)


def _darkness(grids: np.ndarray) -> np.ndarray:
    column = log_levels(grids).reshape(-1, grids.shape[2])
    return (cv2.blur(column, (9, 9)) - cv2.GaussianBlur(column, (5, 5), 1)).reshape(grids.shape)


def _deviations(values: np.ndarray) -> np.ndarray:
    """Of each grid, without the few pixels of a crack."""
    return 1.48 * np.median(abs(values[:, ::3, ::3]), axis=(1, 2), keepdims=True) + 0.002


def _best_paths(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each tip, the path whose scores add up to most: its offsets, and how many are used."""
    count, reach = len(scores), len(_TURN_COSTS) // 2
    totals = np.full((_AHEAD + 1, count, 2 * (_ASIDE + reach) + 1), -1e6, np.float32)
    totals[0, :, reach:-reach] = -abs(np.arange(-_ASIDE, _ASIDE + 1))
    choices = np.lib.stride_tricks.sliding_window_view(totals, 2 * _ASIDE + 1, axis=2)
    for row in range(_AHEAD):
        best = (choices[row] - _TURN_COSTS[:, None]).max(axis=1)
        totals[row + 1, :, reach:-reach] = best + scores[:, row]
    each, bests = np.arange(count), totals[1:].max(axis=2)
    lasts = bests.argmax(axis=0)
    columns = totals[lasts + 1, each].argmax(axis=1) - reach
    offsets = np.empty((count, _AHEAD), np.float32)
    for row in reversed(range(_AHEAD)):
        offsets[:, row] = columns - _ASIDE
        steps = (choices[row, each, :, columns] - _TURN_COSTS).argmax(axis=1) - reach
        columns = columns + steps * (row <= lasts)
    sizes = np.minimum(lasts + 1 + _OVERRUN, _AHEAD)
    return offsets, sizes * (bests.max(axis=0) > _LEAST_GAIN)
