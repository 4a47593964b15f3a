"""Laying a drive's frames along the road: each one's lane, chainage and hidden parts.

Matched frames say exactly how far apart they are, but their sum drifts. Positions are rough from
one frame to the next, but do not drift. So the first give the steps, and the second hold the sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from crackkit.errors import CrackkitError
from crackkit.io.read import read_photo
from crackkit.registration import Features, Registration, extract_features, register
from crackkit.roads.lane_lines import follow_lane
from crackkit.roads.odometry import Matcher, Step
from crackkit.roads.plane import RoadPlane, Window
from crackkit.roads.vehicles import hidden_parts
from crackkit.roads.view import RoadView
from crackkit.threads import in_order
from crackkit.video.frames import Frame
from crackkit.video.track import distances_along

_FEATURE_VIEW_PX = 1_000_000
_SLACK_M, _SLACK_SHARE = 2.5, 0.6  # by which a matched step may differ from the positions'
_FEWEST_STEPS_TO_STRETCH = 8
_DRIFT_FRAMES = 12  # over about so many to either side, the sum is held to the positions
_SIDEWAYS_KEPT = 0.7  # of the lane's offset between two frames, which their seam would show


@dataclass
class Shot:
    """A frame on the road.

    Attributes:
        frame: Its name, time and position.
        path: Its file.
        plane: With x = 0 in the middle of the lane as it shows it.
        step: From the shot before, if the two were matched.
        hidden_xy: The outlines of what vehicles hide, in its pixels.
        way_m: The camera's chainage, times -1 if chainages fall along the drive.
    """

    frame: Frame
    path: Path
    plane: RoadPlane
    step: Step | None = None
    hidden_xy: list[np.ndarray] = field(default_factory=list)
    way_m: float = 0.0


class Drive(NamedTuple):
    """The shots in their order, with the view fitted to the distance travelled.

    Attributes:
        direction: -1 if chainages fall along the drive, else 1.
        stretch: How many times longer the road is by the positions than by the view as it was.
        errors: By name, why each of the other frames cannot be used.
    """

    shots: list[Shot]
    view: RoadView
    direction: int
    stretch: float
    errors: dict[str, str]


class _Look(NamedTuple):
    shot: Shot
    top_view: np.ndarray
    grain: np.ndarray
    features: Features | None


def lay_out(
    frames: Sequence[tuple[Frame, Path]],
    view: RoadView,
    spacing_m: float | None,
    progress: bool = False,
) -> Drive:
    """Look at every frame once.

    Args:
        frames: With their files, in the order of the drive.
        view: Their camera's.
        spacing_m: Between photos that have no positions, if the user knows it.
        progress: Whether to show a bar on a terminal.

    Raises:
        CrackkitError: If nothing says how far apart they are.
    """
    direction = _direction([frame for frame, _ in frames])
    if all(frame.distance_source == "chainage" and frame.video is None for frame, _ in frames):
        frames = sorted(frames, key=lambda own: direction * (own[0].distance_m or 0))
    matcher, shots, errors, before = Matcher(view), [], {}, None

    def look_at(frame_and_path: tuple[Frame, Path]) -> _Look | CrackkitError:
        try:
            return _look(*frame_and_path, view, matcher, spacing_m)
        except CrackkitError as error:
            return error

    for (frame, _), look in zip(frames, in_order(look_at, frames, progress=progress), strict=True):
        if isinstance(look, CrackkitError):
            errors[frame.name] = str(look)
            continue
        shots.append(shot := look.shot)
        shot.step = before and _step(before, look, view, matcher)
        if view.looks_ahead:
            hidden_m = hidden_parts(
                look.top_view, matcher.window, before and before.top_view, shot.step
            )
            shot.hidden_xy = [shot.plane.in_frame(outline_m) for outline_m in hidden_m]
        before = look

    given_m = _given_ways_m(shots, direction, spacing_m, view.reach_m() - view.near_m)
    steps_m = np.array([shot.step.ahead_m if shot.step else np.nan for shot in shots])
    if len(shots) > 1 and np.isnan([given_m, steps_m]).all() and not shots[0].frame.video:
        raise CrackkitError(
            "The photos have no positions and do not overlap, so the length of the road is "
            "unknown. Give --chainages or --gpx or, if they are evenly spaced, --spacing-m."
        )
    if (stretch := _stretch(shots, given_m, steps_m)) != 1:
        view, steps_m = view.stretched(stretch), steps_m * stretch
    ways_m = _ways_m(shots, given_m, steps_m, view.reach_m() - view.near_m)
    if not any(shot.frame.distance_source == "chainage" for shot in shots):
        ways_m -= ways_m[:1] + min(view.near_m, 0)  # so that the road starts at 0
    right_m = 0.0
    for shot, way_m in zip(shots, ways_m.tolist(), strict=True):
        right_m = _SIDEWAYS_KEPT * (right_m + shot.step.right_m) if shot.step else 0.0
        shot.plane, shot.way_m = shot.plane.scaled(1, stretch).aligned(-right_m), way_m
    return Drive(shots, view, direction, stretch, errors)


def _direction(frames: Sequence[Frame]) -> int:
    listed_m = [f.distance_m for f in frames if f.distance_source == "chainage"]
    return -1 if np.nansum(np.sign(np.diff(np.array(listed_m, float)))) < 0 else 1


def _feature_window(view: RoadView) -> Window:
    far_m = view.reach_m()
    m_per_px = np.sqrt(view.width_m * (far_m - view.near_m) / _FEATURE_VIEW_PX)
    return Window.centred(view.width_m, view.near_m, far_m, m_per_px)


def _look(
    frame: Frame, path: Path, view: RoadView, matcher: Matcher, spacing_m: float | None
) -> _Look:
    rgb, plane = read_photo(path), view.plane
    if rgb.shape[:2] != plane.shape:
        raise CrackkitError(
            f"{frame.name} is {rgb.shape[1]}x{rgb.shape[0]} px, but the drive's other frames are "
            f"{plane.shape[1]}x{plane.shape[0]}. Give each camera's frames a run of their own."
        )
    if view.sides:
        plane = follow_lane(rgb, plane, view.near_m, view.width_m, is_painted=view.sides == "lines")
    grey, features = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None
    if frame.video is None and frame.distance_m is None and not spacing_m:
        window = _feature_window(view)
        features = extract_features(plane.top_view(grey, window), plane.shows(window))
    top_view = plane.top_view(rgb, matcher.window)
    return _Look(Shot(frame, path, plane), top_view, matcher.grain(grey, plane), features)


def _step(before: _Look, look: _Look, view: RoadView, matcher: Matcher) -> Step | None:
    """With no distance to check a match by, only a full registration is believed."""
    if not (before.features and look.features):
        return matcher.step(before.grain, look.grain, 0, np.inf)
    found, window = register(look.features, before.features), _feature_window(view)
    if not isinstance(found, Registration):
        return None
    right_px, down_px = np.median(found.second_xy - found.first_xy, axis=0).tolist()
    return Step(right_px * window.m_per_px, -down_px * window.m_per_px)


def _given_ways_m(
    shots: Sequence[Shot], direction: int, spacing_m: float | None, range_m: float
) -> np.ndarray:
    """NaN where unknown. Each video and folder goes on from where the one before ended."""
    ways_m, offset_m, last = np.full(len(shots), np.nan), 0.0, None
    for k, shot in enumerate(shots):
        frame = shot.frame
        if frame.distance_m is None:
            if spacing_m and frame.video is None:
                ways_m[k], last = 0 if last is None else ways_m[last] + (k - last) * spacing_m, k
            continue
        if frame.distance_source == "chainage":
            ways_m[k], last = direction * frame.distance_m, k
            continue
        if last is not None and shots[last].path.parent != shot.path.parent:
            apart_m = shot.step.ahead_m if shot.step else range_m
            if frame.position and (earlier := shots[last].frame.position):
                apart_m = distances_along(np.array([earlier, frame.position]))[1]
            offset_m = ways_m[last] + apart_m - frame.distance_m
        ways_m[k], last = frame.distance_m + offset_m, k
    return ways_m


def _stretch(shots: Sequence[Shot], given_m: np.ndarray, steps_m: np.ndarray) -> float:
    given_steps_m = np.diff(given_m, prepend=np.nan)
    is_used = np.array([shot.frame.distance_source != "odometer" for shot in shots], bool)
    is_used &= (given_steps_m > 0) & (steps_m > 0)
    if is_used.sum() < _FEWEST_STEPS_TO_STRETCH:
        return 1.0
    # The median is safe from false matches, and the sums from uneven steps.
    rough = np.median(given_steps_m[is_used] / steps_m[is_used])
    is_used &= _agree(rough * steps_m, given_steps_m)
    return float(given_steps_m[is_used].sum() / steps_m[is_used].sum()) if is_used.any() else 1.0


def _agree(steps_m: np.ndarray, given_steps_m: np.ndarray) -> np.ndarray:
    slack_m = np.maximum(_SLACK_M, _SLACK_SHARE * given_steps_m)
    return np.asarray(abs(steps_m - given_steps_m) <= slack_m)


def _ways_m(
    shots: Sequence[Shot], given_m: np.ndarray, steps_m: np.ndarray, range_m: float
) -> np.ndarray:
    given_steps_m, is_known = np.diff(given_m, prepend=np.nan), ~np.isnan(given_m)
    is_matched = _agree(steps_m, given_steps_m) | (np.isnan(given_steps_m) & ~np.isnan(steps_m))
    # Views that may overlap stay linked without a match, or their errors would meet at the seam.
    steps_m = np.where(
        is_matched, steps_m, np.where(given_steps_m < range_m, given_steps_m, np.nan)
    )
    ways_m = np.empty(len(shots))
    for first, stop in pairwise([*np.flatnonzero(np.isnan(steps_m)).tolist(), len(shots)]):
        run = slice(first, stop)
        sums_m = np.cumsum(np.append(0, steps_m[first + 1 : stop]))
        if (known := np.flatnonzero(is_known[run])).size:
            drift_m = gaussian_filter1d((given_m[run] - sums_m)[known], _DRIFT_FRAMES)
            ways_m[run] = sums_m + np.interp(np.arange(len(sums_m)), known, drift_m)
        else:
            start_m = ways_m[first - 1] + range_m if first else 0
            # In a gap of the positions, what is known after it sets a limit.
            room_m = np.nanmin([*given_m[stop:][is_known[stop:]][:1], np.inf]) - sums_m[-1]
            ways_m[run] = sums_m + min(start_m, room_m)
    return ways_m
