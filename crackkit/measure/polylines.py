"""Many polylines in one array, so that a thousand branches cost no more calls than one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crackkit.images.pieces import ranges


@dataclass(frozen=True)
class Polylines:
    """Lines of two or more points, end to end. Columns after x and y are carried along."""

    points: np.ndarray
    counts: np.ndarray

    @property
    def xy(self) -> np.ndarray:
        return self.points[:, :2]

    @cached_property
    def lasts(self) -> np.ndarray:
        return self.counts.cumsum() - 1

    @cached_property
    def firsts(self) -> np.ndarray:
        return self.lasts - self.counts + 1

    @cached_property
    def ends(self) -> np.ndarray:
        """(2, lines): the first and the last point of each line."""
        return np.stack([self.firsts, self.lasts])

    @cached_property
    def line_of_point(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def _ends_of_point(self) -> np.ndarray:
        return np.repeat(self.ends, self.counts, axis=1)

    @cached_property
    def steps(self) -> np.ndarray:
        """Each point's distance from the one before it on its line."""
        steps = np.hypot(*np.diff(self.xy, axis=0, prepend=self.xy[:1]).T)
        steps[self.firsts] = 0
        return steps

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.add.reduceat(self.steps, self.firsts)

    @cached_property
    def from_ends(self) -> np.ndarray:
        """(2, points): the distance along the line from its first point, and from its last."""
        travelled = self.steps.cumsum()
        from_first = travelled - travelled[self.firsts][self.line_of_point]
        return np.stack([from_first, self.lengths[self.line_of_point] - from_first])

    @cached_property
    def shares(self) -> np.ndarray:
        """The length of line that is nearest to each point."""
        return (self.steps + np.roll(self.steps, -1)) / 2

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.firsts) / self.counts

    def neighbours(self, offset: int | np.ndarray) -> np.ndarray:
        """The point `offset` further along each point's line, or that line's end."""
        first, last = self._ends_of_point
        return np.clip(np.arange(len(first)) + offset, first, last)

    def tangents(self, reach: int | np.ndarray) -> np.ndarray:
        ahead, behind = (self.points.take(self.neighbours(k), axis=0) for k in (reach, -reach))
        return unit(ahead[:, :2] - behind[:, :2])

    def taken(self, lines: np.ndarray) -> "Polylines":
        """The lines with these numbers, in this order."""
        return Polylines(
            self.points[ranges(self.firsts[lines], self.counts[lines])], self.counts[lines]
        )

    def resampled(self, spacing: np.ndarray, trims: np.ndarray | None = None) -> "Polylines":
        """Even steps of at most `spacing`, after cutting the (2, lines) `trims` off the ends."""
        if not len(self.counts):
            return self
        before, after = (0, 0) if trims is None else trims
        lengths = self.lengths - before - after
        counts = np.maximum(np.ceil(lengths / spacing).astype(int), 2) + 1
        travelled = self.steps.cumsum() + self.line_of_point
        numbers = ranges(np.zeros_like(counts), counts)
        wanted = np.repeat(travelled[self.firsts] + before, counts)
        wanted += numbers * np.repeat(lengths / (counts - 1), counts)
        columns = [np.interp(wanted, travelled, column) for column in self.points.T]
        return Polylines(np.column_stack(columns), counts)

    def smooth(self, values: np.ndarray, sigma_points: float, *, pin_ends: bool) -> np.ndarray:
        """A Gaussian along each line, built from [1, 2, 1] passes that stop at its ends."""
        pinned, values = values[self.ends], values.copy()
        earlier, later, joins = values[:-1], values[1:], self.lasts[:-1]
        for _ in range(round(2 * sigma_points**2)):
            flows = (later - earlier) / 4
            flows[joins] = 0
            earlier += flows
            later -= flows
            if pin_ends:
                values[self.ends] = pinned
        return values

    def smoothed(self, sigma_points: float) -> "Polylines":
        """Smooth, then add back the smoothed remainder: a plain Gaussian would shorten bends."""
        once = self.smooth(self.points, sigma_points, pin_ends=True)
        twice = once + self.smooth(self.points - once, sigma_points, pin_ends=True)
        return Polylines(twice, self.counts)

    def running_median(self, values: np.ndarray, taps: int, strides: np.ndarray) -> np.ndarray:
        """Over `taps` points each way, `strides` apart by line. The window stops at the ends."""
        first, last = self._ends_of_point
        reach = np.minimum(taps * strides, (self.counts - 1) // 2)[self.line_of_point]
        middles = np.clip(np.arange(len(values)), first + reach, last - reach)
        window = values[middles[:, None] + reach[:, None] * np.arange(-taps, taps + 1) // taps]
        return np.sort(window, axis=1)[:, taps]

    def bridged(self, values: np.ndarray, known: np.ndarray, default: np.ndarray) -> np.ndarray:
        """Interpolate over unknown points; a line with no known point takes its `default`."""
        index = np.arange(len(values))
        first, last = self._ends_of_point
        before = np.maximum.accumulate(np.where(known, index, -1))
        after = np.minimum.accumulate(np.where(known, index, len(index))[::-1])[::-1]
        has_before, has_after = before >= first, after <= last
        before = np.where(has_before, before, np.minimum(after, last))
        after = np.where(has_after, after, before)
        weight = (index - before) / np.maximum(after - before, 1)
        between = values[before] + weight * (values[after] - values[before])
        return np.where(has_before | has_after, between, default[self.line_of_point])


def unit(vectors_xy: np.ndarray) -> np.ndarray:
    """Scale to length 1. A vector of no length points along x."""
    lengths = np.hypot(*vectors_xy.T)[:, None]
    units_xy = vectors_xy / lengths.clip(1e-9)
    units_xy[lengths[:, 0] <= 1e-9] = 1, 0
    return units_xy
