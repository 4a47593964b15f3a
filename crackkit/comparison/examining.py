"""The cracks of one pairing, looked at in both of its photos."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from crackkit.comparison.courses import (
    BEYOND,
    COUNTS,
    CRACK,
    HALF_WIDTH,
    cracks_of,
    joined,
    runs_of,
    with_places,
)
from crackkit.comparison.cuts import cut_across
from crackkit.comparison.photo_pair import PhotoPair
from crackkit.comparison.planning import Task
from crackkit.comparison.stretches import State, judge_stretches
from crackkit.comparison.tips import are_reached, followed
from crackkit.comparison.widening import measure_sections
from crackkit.measure.centrelines import STATION_SPACING_PX
from crackkit.measure.polylines import Polylines
from crackkit.registration import refine
from crackkit.structures.regions import ranges
from crackkit.structures.scale import Scale

_STATIONS_PER_TIE = 40
_FINE_PX = 1  # a registration that is right to this needs no refining
_VOUCHED_PX = 5


@dataclass(frozen=True)
class Evidence:
    """What one pairing shows of one sighting.

    Attributes:
        lengths_px: How much of it is in each `State`.
        lengths_mm: Likewise; NaN without a scale.
        sections: Of the type `SECTION`.
        pixel_px: The size of the coarser photo's pixels.
        scale_uncertainty: As a share.
    """

    lengths_px: np.ndarray
    lengths_mm: np.ndarray
    sections: np.ndarray
    pixel_px: float
    scale_uncertainty: float


@dataclass(frozen=True)
class Examined:
    """What a pair of photos shows along some courses.

    Attributes:
        pair: With its registration refined.
        courses: In the later picture, with what was followed beyond their tips.
        states: A `State` for each of their stations.
        sections: Of the type `SECTION`.
    """

    pair: PhotoPair
    courses: Polylines
    states: np.ndarray
    sections: np.ndarray

    def by_crack(self) -> Iterator["Examined"]:
        """Each crack by itself, with only the stations that count."""
        courses = self.courses
        firsts, sizes = runs_of(courses, courses.points[:, COUNTS] > 0.5, 2)
        cracks = cracks_of(courses)
        crack_of_run, crack_of_section = cracks[firsts], cracks[self.sections["station"]]
        for crack in np.unique(crack_of_run):
            own = crack_of_run == crack
            stations = ranges(firsts[own], sizes[own])
            sections = self.sections[crack_of_section == crack]
            sections["station"] = stations.searchsorted(sections["station"]).clip(
                max=len(stations) - 1
            )
            own_courses = Polylines(courses.points[stations], sizes[own])
            yield Examined(self.pair, own_courses, self.states[stations], sections)

    def evidence(self, scale: Scale | None) -> Evidence:
        """Of one crack from `by_crack`. `scale` is that of the whole later image."""
        courses, sections = self.in_whole_image(), self.sections.copy()
        lengths_px = np.bincount(self.states, courses.shares, len(State))
        lengths_mm, sections["mm_per_px"] = np.full(len(State), np.nan), np.nan
        if scale is not None:
            shares_mm = with_places(courses, scale.to_mm(courses.xy)).shares
            lengths_mm = np.bincount(self.states, shares_mm, len(State))
            across = scale.mm_per_px_across(courses.xy, courses.tangents(4))
            sections["mm_per_px"] = across[sections["station"]]
        pixel_px = float(self.pair.pixel_px(self.courses.xy).mean())
        uncertainty = scale.relative_uncertainty if scale else 0
        return Evidence(lengths_px, lengths_mm, sections, pixel_px, uncertainty)

    def in_whole_image(self) -> Polylines:
        """The courses in the later image, of which the picture may be a window."""
        return with_places(self.courses, self.courses.xy + self.pair.later.origin_xy)


def examine(pair: PhotoPair, task: Task, earlier_count: int) -> Examined:
    """Judge each place on a task's courses, and measure the width where both photos show a crack.

    Args:
        pair: The task's pictures.
        task: With at least one course.
        earlier_count: How many sightings the earlier visit has; the later's are numbered on.
    """
    later = with_places(task.later, task.later.xy - pair.later.origin_xy)
    later.points[:, CRACK] += earlier_count
    pair = _refined(pair, later.xy[::_STATIONS_PER_TIE])
    registration, back = pair.registration, pair.registration.inverse()
    earlier_xy = task.earlier.xy - pair.earlier.origin_xy
    earlier = with_places(task.earlier, back.to_second(earlier_xy))
    earlier.points[:, HALF_WIDTH] *= back.zoom(earlier_xy)

    courses = followed(pair, joined([later, earlier]), task.barred)
    courses = courses.resampled(STATION_SPACING_PX * courses.means(pair.pixel_px(courses.xy)))
    cuts = cut_across(pair, courses)
    states = judge_stretches(cuts)
    if len(task.vouched_xy):
        there_xy = registration.to_second(courses.xy) + pair.earlier.origin_xy
        was_there = KDTree(task.vouched_xy).query(there_xy)[0] < _VOUCHED_PX
        states[was_there & (states == State.NEW)] = State.UNCLEAR
    states[pair.later.lies_on(task.barred, courses.xy) & (states == State.NEW)] = State.UNCLEAR
    # What was followed may be a joint or a shadow. It counts only if it is new.
    is_new = (states == State.NEW) & are_reached(courses, cuts.is_seen)
    courses.points[(courses.points[:, BEYOND] > 0) & ~is_new, COUNTS] = 0
    is_shared = (states == State.SHARED) & (courses.points[:, COUNTS] > 0.5)
    return Examined(pair, courses, states, measure_sections(cuts, is_shared))


def _refined(pair: PhotoPair, at_xy: np.ndarray) -> PhotoPair:
    rough = pair.registration
    if np.median(rough.error_px(rough.first_xy) / rough.zoom(rough.first_xy).clip(1)) < _FINE_PX:
        return pair
    return replace(pair, registration=refine(rough, pair.later.grey, pair.earlier.grey, at_xy))
