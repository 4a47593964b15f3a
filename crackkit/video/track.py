"""Positions in time, and the distance along them."""

import math

import numpy as np

from crackkit.video.frames import Position

_EQUATOR_M, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669438  # WGS 84
_JITTER_M = 5.0  # how far the fixes of a standing receiver wander
_ROUNDED_CHORD_M = 50.0  # older drones write four decimals, and so move in steps of 11 m
_HELD_S = 1.0  # for which a logger may repeat a fix until the next one comes
_FASTEST_M_PER_S = 100.0
_GAP_S, _GAP_INTERVALS, _GAP_M = 5.0, 3, 15.0  # a gap is longer than each of these
_OVERHANG_S = 1.5  # by which a video may start before its first fix, or end after its last


class Track:
    """A receiver's fixes. Those that are impossible, repeated or out of order are dropped.

    Args:
        fixes: (n, 3) seconds, latitude and longitude.
        may_have_gaps: False if it was written by hand, with as few rows as the route needs.
    """

    def __init__(self, fixes: np.ndarray, *, may_have_gaps: bool = True) -> None:
        self.fixes = _cleaned(np.asarray(fixes, float).reshape(-1, 3))
        self.times_s = self.fixes[:, 0].copy()  # or each search would copy it
        degrees = self.fixes[:, 1:]
        is_rounded = may_have_gaps and np.allclose(degrees, degrees.round(4), rtol=0, atol=1e-9)
        self._distances_m = distances_along(degrees, _ROUNDED_CHORD_M if is_rounded else _JITTER_M)
        intervals_s = np.diff(self.times_s)
        usual_s = float(np.sort(intervals_s)[(len(intervals_s) - 1) // 2]) if len(self) > 1 else 0
        # Loggers pause while they stand, and that leaves no doubt of where they were.
        self._is_gap = (intervals_s > max(_GAP_S, _GAP_INTERVALS * usual_s)) & may_have_gaps
        self._is_gap &= np.hypot(*_steps_m(self.fixes[:, 1:]).T) > _GAP_M

    def __len__(self) -> int:
        return len(self.fixes)

    def position(self, time_s: float) -> Position | None:
        """None in a gap, and beyond the ends."""
        if (row := self._at(time_s, self.fixes[:, 1:])) is None:
            return None
        return float(row[0]), float(math.remainder(row[1], 360))

    def distance_m(self, time_s: float) -> float | None:
        """From the first fix, with each gap as a straight line.

        None wherever `position` is, and where that only stays at an end, as if the camera stood.
        """
        times = self.times_s
        if len(self) > 1 and not 2 * times[0] - times[1] <= time_s <= 2 * times[-1] - times[-2]:
            return None
        distance = self._at(time_s, self._distances_m)
        return None if distance is None else float(distance)

    def bridged_m(self, time_s: float) -> float:
        """As `distance_m`, but steady through gaps and level beyond the ends."""
        return float(np.interp(time_s, self.times_s, self._distances_m))

    def gaps(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        """The stretches between those times that have no position."""
        firsts = [-math.inf, *self.times_s[:-1][self._is_gap], self.times_s[-1]]
        lasts = [self.times_s[0], *self.times_s[1:][self._is_gap], math.inf]
        within = ((max(a, start_s), min(b, end_s)) for a, b in zip(firsts, lasts, strict=True))
        return [(float(a), float(b)) for a, b in within if b - a > _OVERHANG_S]

    def _at(self, time_s: float, values: np.ndarray) -> np.ndarray | None:
        times = self.times_s
        if not len(self) or not times[0] - _OVERHANG_S <= time_s <= times[-1] + _OVERHANG_S:
            return None
        if len(self) == 1:
            return values[0]
        k = min(max(int(times.searchsorted(time_s)) - 1, 0), len(times) - 2)
        share = (time_s - times[k]) / (times[k + 1] - times[k])
        if self._is_gap[k] and share not in (0, 1):
            return None
        # Beyond an end it goes on as it went, though for no more than one interval.
        return values[k] + min(max(share, -1), 2) * (values[k + 1] - values[k])


def distances_along(positions: np.ndarray, chord_m: float = _JITTER_M) -> np.ndarray:
    """The metres from the first of (n, 2) latitudes and longitudes to each, never decreasing.

    Summing every step would add a standing receiver's jitter, so the way is measured along chords
    of at least `chord_m`.
    """
    if len(positions) < 2:
        return np.zeros(len(positions))
    points = np.vstack([np.zeros(2), np.cumsum(_steps_m(positions), axis=0)])
    listed, corners = points.tolist(), [0]
    for k, point in enumerate(listed[:-1]):
        if math.dist(point, listed[corners[-1]]) >= chord_m:
            corners.append(k)
    corners.append(len(points) - 1)
    chords = np.diff(points[corners], axis=0)
    lengths = np.hypot(*chords.T)
    own = np.searchsorted(corners[:-1], np.arange(len(points)), side="right") - 1
    along = ((points - points[corners][own]) * chords[own]).sum(axis=1)
    along = np.clip(along / np.maximum(lengths[own], 1e-9), 0, lengths[own])
    return np.maximum.accumulate((np.cumsum(lengths) - lengths)[own] + along)


def _steps_m(positions: np.ndarray) -> np.ndarray:
    """(n - 1, 2) metres north and east, from each position to the next."""
    radians = np.radians(positions)
    latitude = (radians[1:, 0] + radians[:-1, 0]) / 2
    shrink = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
    north, east = np.diff(radians, axis=0).T
    east = (east + np.pi) % (2 * np.pi) - np.pi
    north_m = north * _EQUATOR_M * (1 - _ECCENTRICITY_SQUARED) / shrink**1.5
    return np.column_stack([north_m, east * _EQUATOR_M * np.cos(latitude) / np.sqrt(shrink)])


def _cleaned(fixes: np.ndarray) -> np.ndarray:
    times, latitudes, longitudes = fixes.T
    # Without a fix, receivers write zeros.
    is_real = np.isfinite(times) & (abs(latitudes) <= 90) & (abs(longitudes) <= 180)
    fixes = fixes[is_real & ((latitudes != 0) | (longitudes != 0))]
    fixes = fixes[np.unique(fixes[:, 0], return_index=True)[1]]
    if len(fixes) < 2:
        return fixes
    is_new = np.append(True, (np.diff(fixes[:, 1:], axis=0) != 0).any(axis=1))
    held_s = fixes[:, 0] - fixes[is_new, 0][np.cumsum(is_new) - 1]
    fixes = fixes[is_new | (held_s >= _HELD_S)]
    reach_m = _FASTEST_M_PER_S * np.diff(fixes[:, 0]) + _GAP_M
    leaps = np.flatnonzero(np.hypot(*_steps_m(fixes[:, 1:]).T) > reach_m) + 1
    if len(leaps):  # a few fixes that no vehicle could have reached are strays
        runs = np.split(fixes, leaps)
        longest_s = max(run[-1, 0] - run[0, 0] for run in runs)
        fixes = np.vstack([run for run in runs if run[-1, 0] - run[0, 0] >= min(_GAP_S, longest_s)])
    fixes[:, 2] = np.unwrap(fixes[:, 2], period=360)
    return fixes
