"""Finding the lane by its painted lines or, on a path without any, by its edges."""

from collections.abc import Sequence

import cv2
import numpy as np

from crackkit.roads.plane import RoadPlane, RoadWindow

_SHORTEST_SEGMENT = 0.04  # of the frame's longer side
_FLATTEST_DEG, _AIM_DEG = 15, 1.5
_TRIED_SEGMENTS = 60  # on each side
_LEAST_SIDE_SEGMENTS = 0.05  # of the frame's longer side, in each frame

_SEARCH_HEIGHTS = 3.2  # how far to either side a line may be, in camera heights
_PAINT_HEIGHTS = 0.2  # and how wide
_LEAST_PAINT, _LEAST_EDGE = 4.0, 4.0  # grey levels, averaged along the line
_RIVAL_SHARE = 0.15

_FOLLOW_M_PER_PX, _FOLLOW_LENGTH_M, _PAINT_M = 0.04, 8.0, 0.44
_SLOPE_STEP = 0.015
_STEEPEST_PAINT, _STEEPEST_EDGE = 0.15, 0.45  # on a path, the camera may be in someone's hand
_WIDTH_SLACK_M = 0.12
_STRAY_COST_PER_M, _STEEPEST_COST = 1.5, 1.8


def vanishing_point(frames: Sequence[np.ndarray]) -> np.ndarray | None:
    """The pixel at which the road's lines meet in these grey frames, if they show lines."""
    detector, side_px = cv2.createLineSegmentDetector(), max(frames[0].shape)
    found = [own for frame in frames if (own := detector.detect(frame)[0]) is not None]
    ends_xy = np.concatenate([np.empty((0, 1, 4)), *found]).reshape(-1, 2, 2)
    across, down = (ends_xy[:, 1] - ends_xy[:, 0]).T
    lengths, angles_deg = np.hypot(across, down), np.degrees(np.arctan2(down, across)) % 180
    is_usable = (lengths > _SHORTEST_SEGMENT * side_px) & (
        abs(angles_deg - 90) < 90 - _FLATTEST_DEG
    )
    is_usable &= abs(angles_deg - 90) > 4  # poles and walls
    ends_xy, lengths, is_right = ends_xy[is_usable], lengths[is_usable], angles_deg[is_usable] < 90
    lines = np.cross(*np.dstack([ends_xy, np.ones((len(ends_xy), 2))]).transpose(1, 0, 2))
    lines /= lengths[:, None]
    middles_xy = ends_xy.mean(axis=1)

    def votes(point_xy: np.ndarray) -> np.ndarray:
        offsets_xy = middles_xy - point_xy
        off_aim = abs(lines @ [*point_xy, 1]) / (np.hypot(*offsets_xy.T) + 1) / np.radians(_AIM_DEG)
        return np.asarray(lengths * (offsets_xy[:, 1] > 0) / (1 + off_aim**2) ** 2)

    def support(point_xy: np.ndarray) -> float:
        own = votes(point_xy)
        return float(np.sqrt(own[is_right].sum() * own[~is_right].sum()))

    lefts, rights = (
        lines[side][np.argsort(-lengths[side])[:_TRIED_SEGMENTS]] for side in (~is_right, is_right)
    )
    if not (len(lefts) and len(rights)):
        return None
    crossings = np.cross(lefts[:, None], rights).reshape(-1, 3)[::7]
    point_xy = max(crossings[:, :2] / crossings[:, 2:], key=support)
    if support(point_xy) < _LEAST_SIDE_SEGMENTS * side_px * len(frames):
        return None
    for _ in range(5):
        weighted = lines * np.sqrt(votes(point_xy))[:, None]
        point_xy = np.linalg.lstsq(weighted[:, :2], -weighted[:, 2])[0]
    return np.asarray(point_xy)


def lane_sides(
    frames: Sequence[np.ndarray], plane: RoadPlane, near: float, far: float
) -> tuple[float, float, bool] | None:
    """Where the lane ends on the left and on the right, and whether it is painted there.

    Args:
        frames: RGB.
        plane: For a camera at a height of 1, which is the unit of all else here.
        near: The start of the range to look in.
        far: Its end.
    """
    window = RoadWindow.centred(2 * _SEARCH_HEIGHTS, near, far, 0.01)
    x, is_shown = window.x_m(), plane.shows(window)
    views = [plane.top_view(frame, window) for frame in frames]
    paint = [_paint(view, round(_PAINT_HEIGHTS / window.m_per_px)) for view in views]
    for marks, least in ((paint, _LEAST_PAINT), ([_edges(view) for view in views], _LEAST_EDGE)):
        profiles = (
            (own * is_shown).sum(axis=0) / is_shown.sum(axis=0).clip(len(is_shown) / 3)
            for own in marks
        )
        sides = np.array(
            [[_nearest_line(x, own, way, least) for way in (-1, 1)] for own in profiles]
        )
        sides = sides[~np.isnan(sides).any(axis=1)]
        if len(sides) >= len(frames) / 3:
            centre, half = np.median(sides.mean(axis=1)), np.median(np.diff(sides)) / 2
            return float(centre - half), float(centre + half), marks is paint
    return None


def follow_lane(
    frame: np.ndarray, plane: RoadPlane, near_m: float, width_m: float, *, is_painted: bool
) -> RoadPlane:
    """The plane, centred on the lane and turned along it as this RGB frame shows it.

    Without a line in view, it stays as it is.

    Args:
        frame: RGB.
        plane: As the vehicle usually drives.
        near_m: Where the road starts to show.
        width_m: The lane's.
        is_painted: Whether its sides are lines, or else edges.
    """
    step_m = _FOLLOW_M_PER_PX
    steepest = _STEEPEST_PAINT if is_painted else _STEEPEST_EDGE
    slopes = np.arange(-steepest, steepest + _SLOPE_STEP / 2, _SLOPE_STEP)
    across_m = 2 * width_m + 2 * steepest * _FOLLOW_LENGTH_M
    window = RoadWindow.centred(across_m, near_m, near_m + _FOLLOW_LENGTH_M, step_m)
    view = plane.top_view(frame, window)
    marks = _paint(view, round(_PAINT_M / step_m)) if is_painted else _edges(view)
    marks *= plane.shows(window)
    rows, columns = window.shape
    shears = (np.array([[1, -slope, slope * rows], [0, 1, 0]]) for slope in slopes)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    lines = np.array(
        [cv2.warpAffine(marks, own, (columns, rows), flags=flags).mean(axis=0) for own in shears]
    )
    # The root lets a faint line and a bright one together outweigh any brighter one alone.
    lines = np.sqrt((lines - np.median(lines)).clip(0))
    slack = cv2.dilate(lines, np.ones((3, 2 * round(_WIDTH_SLACK_M / step_m) + 1)))
    lines, width_px = (lines + 2 * slack) / 3, round(width_m / step_m)
    centres_m = window.x_m()[:-width_px] + width_px * step_m / 2
    scores = lines[:, :-width_px] + lines[:, width_px:]
    offsets_m = centres_m - slopes[:, None] * near_m  # from the camera itself
    scores -= _STRAY_COST_PER_M * abs(offsets_m) + _STEEPEST_COST * abs(slopes / steepest)[:, None]
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return plane.aligned(float(offsets_m[row, column]), float(slopes[row]))


def _paint(rgb: np.ndarray, widest_px: int) -> np.ndarray:
    """How much brighter each pixel is than its sides, and than the road in the view's middle."""
    red = cv2.blur(rgb[..., 0].astype(np.float32), (3, 5))  # in which yellow is as bright as white
    middle = red.shape[1] // 2
    road = np.median(red[:, middle - widest_px : middle + widest_px], axis=1, keepdims=True)
    ridges = cv2.morphologyEx(red, cv2.MORPH_TOPHAT, np.ones((1, widest_px | 1)))
    return np.asarray(np.minimum(ridges, (red - road).clip(0)))


def _edges(rgb: np.ndarray) -> np.ndarray:
    smooth = cv2.blur(rgb.astype(np.float32), (3, 9))
    return np.asarray(abs(cv2.Sobel(smooth, -1, 1, 0, ksize=1)).mean(axis=2))


def _nearest_line(x: np.ndarray, profile: np.ndarray, way: int, least: float) -> float:
    """The x of the first clear peak on one side of the camera, or NaN."""
    profile = profile - np.median(profile[abs(x) < 0.3])
    is_peak = (profile == cv2.dilate(profile, np.ones(11))[:, 0]) & (way * x > 0.15)
    is_peak &= profile > max(least, _RIVAL_SHARE * profile.max())
    return float(way * (way * x[is_peak]).min()) if is_peak.any() else np.nan
