"""The connected regions of a mask, held as runs of pixels: defects cover little of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crackkit.structures.blocks import Grey
from crackkit.structures.links import linked_groups

_BAND_PX = 400_000
_ROW_PX = 1 << 24  # wider than any image


@dataclass(frozen=True)
class Regions:
    """Arrays have an entry per horizontal run, in reading order. Regions are numbered from 0."""

    count: int
    rows: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray  # one past the run's last column
    region_of_run: np.ndarray

    @classmethod
    def none(cls) -> "Regions":
        """No region at all."""
        return cls(0, *np.zeros((4, 0), int))

    @classmethod
    def gathered(cls, parts: Sequence["Regions"]) -> "Regions":
        """Parts that do not touch, each as one region, numbered in the given order."""
        if len(parts) < 2:
            return parts[0] if parts else cls.none()
        runs = np.hstack([(part.rows, part.lefts, part.rights) for part in parts])
        numbers = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
        order = np.argsort(runs[0] * np.int64(_ROW_PX) + runs[1], kind="stable")
        rows, lefts, rights = runs.take(order, axis=1)
        return cls(len(parts), rows, lefts, rights, numbers[order])

    @classmethod
    def union(cls, parts: Sequence["Regions"]) -> "Regions":
        """The regions that the pixels of all the parts form."""
        if not (parts := [part for part in parts if part.count]):
            return cls.none()
        return cls.none().with_runs(*np.hstack([(p.rows, p.lefts, p.rights) for p in parts]))

    def split(self) -> list["Regions"]:
        """Each region by itself."""
        order = np.argsort(self.region_of_run, kind="stable")
        runs = np.array([self.rows, self.lefts, self.rights, 0 * self.rows]).take(order, axis=1)
        stops = np.bincount(self.region_of_run, minlength=self.count).cumsum().tolist()
        return [Regions(1, *runs[:, a:b]) for a, b in zip([0, *stops], stops, strict=False)]

    def total(self, run_values: np.ndarray) -> np.ndarray:
        """Each region's sum of a value per run."""
        return np.bincount(self.region_of_run, run_values, self.count)

    def highest(self, run_values: np.ndarray) -> np.ndarray:
        """Each region's highest of a value per run."""
        result = np.full(self.count, run_values.min(initial=0))
        np.maximum.at(result, self.region_of_run, run_values)
        return result

    def areas_px(self) -> np.ndarray:
        """How many pixels each region has."""
        return self.total(self.rights - self.lefts).astype(int)

    def run_middles_xy(self) -> np.ndarray:
        """(runs, 2)."""
        return np.column_stack([(self.lefts + self.rights - 1) / 2, self.rows])

    def boxes_xywh(self) -> np.ndarray:
        """(regions, 4): left, top, width and height."""
        left, top = -self.highest(-self.lefts), -self.highest(-self.rows)
        right, bottom = self.highest(self.rights), self.highest(self.rows) + 1
        return np.array([left, top, right - left, bottom - top]).T

    def spans_px(self) -> np.ndarray:
        """The diagonal of each region's box."""
        return np.hypot(*self.boxes_xywh()[:, 2:].T)

    def pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each pixel, run by run."""
        lengths = self.rights - self.lefts
        return np.repeat(self.rows, lengths), ranges(self.lefts, lengths)

    def touch_edge(self, shape: tuple[int, int]) -> np.ndarray:
        """Whether each region reaches the edge of an image of this (height, width)."""
        is_outer = (self.rows == 0) | (self.rows == shape[0] - 1)
        return self.total(is_outer | (self.lefts == 0) | (self.rights == shape[1])) > 0

    def shared_px(self, other: "Regions") -> tuple[np.ndarray, np.ndarray]:
        """The regions that overlap `other`, and by how many pixels each does."""
        # Only the rows that matter, as `other` is often one defect among thousands.
        rows = other.rows.min(initial=_ROW_PX), other.rows.max(initial=-1) + 1
        near = slice(*np.searchsorted(self.rows, rows))
        (starts, stops), (its_starts, its_stops) = self._limits(near), other._limits()
        firsts = np.searchsorted(stops, its_starts, "right")
        counts = np.searchsorted(starts, its_stops) - firsts
        runs = ranges(firsts, counts)
        shared = np.minimum(stops[runs], np.repeat(its_stops, counts))
        shared -= np.maximum(starts[runs], np.repeat(its_starts, counts))
        numbers, number_of_run = np.unique(self.region_of_run[near][runs], return_inverse=True)
        return numbers, np.bincount(number_of_run, shared, len(numbers))

    def without(self, other: "Regions") -> "Regions":
        """The regions that are left once the pixels of `other` are taken away."""
        limits = np.concatenate([*self._limits(), *other._limits()])
        changes = np.repeat([1, -1, -1, 1], np.repeat([len(self.rows), len(other.rows)], 2))
        places, place_of_limit = np.unique(limits, return_inverse=True)
        is_left = np.bincount(place_of_limit, changes, len(places)).cumsum() == 1
        starts, stops = places[np.diff(is_left, prepend=False)].reshape(-1, 2).T
        return _joined(starts, stops, _ROW_PX)

    def grown(self, by_px: int) -> "Regions":
        """With the pixels up to that far to each side, above and below; none is left of zero."""
        rows = (self.rows + np.arange(-by_px, by_px + 1)[:, None]).ravel().clip(0)
        lefts, rights = np.tile([(self.lefts - by_px).clip(0), self.rights + by_px], 2 * by_px + 1)
        return self.with_runs(rows, lefts, rights) if self.count else self

    def _limits(self, runs: slice = np.s_[:]) -> tuple[np.ndarray, np.ndarray]:
        origins = self.rows[runs] * _ROW_PX
        return origins + self.lefts[runs], origins + self.rights[runs]

    def run_counts(self, image: np.ndarray, least: float) -> np.ndarray:
        """How many of each run's pixels have at least that value in the image."""
        values, starts = self._values(image)
        return np.add.reduceat(values >= least, starts, dtype=int)

    def run_sums(self, image: np.ndarray) -> np.ndarray:
        """The sum of the image's values over each run."""
        return np.add.reduceat(*self._values(image), dtype=int)

    def paint(self, image: Grey, value: int) -> None:
        """Set the regions' pixels in the image to a value."""
        image.put(self._pixels(image.shape[1]), value)

    def picture(self, shape: tuple[int, ...]) -> np.ndarray:
        """The regions as 255 on 0."""
        row_starts = self.rows * shape[1]
        limits = np.column_stack([row_starts + self.lefts, row_starts + self.rights]).ravel()
        lengths = np.diff(limits, prepend=0, append=shape[0] * shape[1])
        return np.repeat((np.arange(len(lengths)) % 2 * 255).astype(np.uint8), lengths).reshape(
            shape
        )

    def region_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The region of each pixel; all must be on one."""
        row_px = self.rights.max(initial=0)
        run = np.searchsorted(self.rows * row_px + self.lefts, rows * row_px + columns, "right") - 1
        return self.region_of_run[run]

    def enclosing(self, holes: "Regions") -> np.ndarray:
        """The region round each hole."""
        first_runs = np.unique(holes.region_of_run, return_index=True)[1]
        return self.region_at(holes.rows[first_runs], holes.lefts[first_runs] - 1)

    def only(self, keep: np.ndarray) -> "Regions":
        """The regions for which `keep` is true, numbered afresh."""
        runs = keep[self.region_of_run]
        numbers = (keep.cumsum() - 1)[self.region_of_run[runs]]
        return Regions(
            int(keep.sum()), self.rows[runs], self.lefts[runs], self.rights[runs], numbers
        )

    def with_runs(self, rows: np.ndarray, lefts: np.ndarray, rights: np.ndarray) -> "Regions":
        """The regions of these pixels and further runs, which may overlap and be in any order."""
        row_px = int(rights.max(initial=self.rights.max(initial=0))) + 1
        origins = np.append(self.rows, rows) * row_px
        starts = np.sort(origins + np.append(self.lefts, lefts), kind="stable")
        stops = np.sort(origins + np.append(self.rights, rights), kind="stable")
        # Sorted apart, a start beyond the stop before it still begins a run of the union.
        is_first = np.append(True, starts[1:] > stops[:-1])
        return _joined(starts[is_first], stops[np.roll(is_first, -1)], row_px)

    def moved(self, down_px: int, right_px: int) -> "Regions":
        """The same regions at another place."""
        lefts, rights = self.lefts + right_px, self.rights + right_px
        return Regions(self.count, self.rows + down_px, lefts, rights, self.region_of_run)

    def holes(self) -> "Regions":
        """The 4-connected patches of background that the regions enclose."""
        if not self.count:
            return self
        # With an empty frame round the mask, a gap that leaves its row is outside, as is gap 0.
        row_px = int(self.rights.max()) + 1
        origins = (self.rows + 1) * row_px
        starts = np.concatenate([[0], origins + self.rights])
        stops = np.concatenate([origins + self.lefts, [origins[-1] + 3 * row_px]])
        count, numbers = _touching(starts, stops, row_px, diagonal=False)
        rows, lefts = np.divmod(starts, row_px)
        gaps = Regions(count, rows - 1, lefts, lefts + stops - starts, numbers)
        return gaps.only(np.arange(count) != numbers[0])

    def _values(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The image's value at each pixel, and where among them each run starts."""
        lengths = self.rights - self.lefts
        return image.take(self._pixels(image.shape[1])), lengths.cumsum() - lengths

    def _pixels(self, row_px: int) -> np.ndarray:
        return ranges(self.rows * row_px + self.lefts, self.rights - self.lefts)


def find_regions(mask: np.ndarray, above: int = 0) -> Regions:
    """The 8-connected regions of a boolean mask, or of where a grey image is over a level."""
    starts, stops = _run_limits(mask, above)
    return _joined(starts, stops, mask.shape[1] + 1)


def join_runs(rows: np.ndarray, lefts: np.ndarray, rights: np.ndarray) -> Regions:
    """The regions that runs form. They must be in reading order, with gaps between them."""
    row_px = int(rights.max(initial=0)) + 1
    return _joined(rows * row_px + lefts, rows * row_px + rights, row_px)


def regions_of_pixels(rows: np.ndarray, columns: np.ndarray) -> Regions:
    """The regions that these pixels form. They must be in reading order."""
    is_first = np.diff(rows * _ROW_PX + columns, prepend=-2) > 1
    return join_runs(rows[is_first], columns[is_first], columns[np.roll(is_first, -1)] + 1)


def _run_limits(mask: np.ndarray, above: int) -> np.ndarray:
    """Where runs start and stop, counted through rows that are one pixel longer."""
    row_px = mask.shape[1] + 1
    # A band at a time, which stays in the processor's cache.
    band = np.empty((min(_BAND_PX // row_px + 1, len(mask)), row_px), bool)
    limits = []
    for top in range(0, len(mask), len(band)):
        part = mask[top : top + len(band)]
        part, changes = part if part.dtype == bool else part > above, band[: len(part)]
        changes[:, 0], changes[:, -1] = part[:, 0], part[:, -1]
        np.not_equal(part[:, 1:], part[:, :-1], out=changes[:, 1:-1])
        limits.append(np.flatnonzero(changes) + top * row_px)
    return np.concatenate(limits).reshape(-1, 2).T


def _joined(starts: np.ndarray, stops: np.ndarray, row_px: int) -> Regions:
    count, numbers = _touching(starts, stops, row_px, diagonal=True)
    rows, lefts = np.divmod(starts, row_px)
    return Regions(count, rows, lefts, lefts + stops - starts, numbers)


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)


def _touching(
    starts: np.ndarray, stops: np.ndarray, row_px: int, *, diagonal: bool
) -> tuple[int, np.ndarray]:
    first_below = np.searchsorted(stops, starts + row_px - diagonal, "right")
    counts = np.searchsorted(starts, stops + row_px + diagonal, "left") - first_below
    links = np.stack([np.repeat(np.arange(len(starts)), counts), ranges(first_below, counts)])
    return linked_groups(len(starts), links)
