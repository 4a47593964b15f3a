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
from crackkit.structures.scale import Scale

_STATIONS_PER_TIE = 40
_FINE_PX = 1  # a registration that is right to this needs no refining
_VOUCHED_PX = 5


@dataclass(frozen=True)
class Evidence:
    """What one pairing shows of one sighting.

    Attributes:
        crack: The sighting's number: the earlier visit's come first, and then the later's.
        lengths_px: How much of it is in each `State`.
        lengths_mm: Likewise; NaN without a scale.
        sections: Of the type `SECTION`.
        pixel_px: The size of the coarser photo's pixels.
        scale_uncertainty: As a share.
    """

    crack: int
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

    def evidence(self, scale: Scale | None) -> Iterator[Evidence]:
        """For each crack. `scale` is that of the whole later image."""
        courses, sections = self.courses, self.sections.copy()
        stations, whole_xy = sections["station"], courses.xy + self.pair.later.origin_xy
        shares = np.array([courses.shares, np.full(len(whole_xy), np.nan)])
        sections["mm_per_px"] = np.nan
        if scale is not None:
            shares[1] = with_places(courses, scale.to_mm(whole_xy)).shares
            sections["mm_per_px"] = scale.mm_per_px_across(whole_xy, courses.tangents(4))[stations]
        cracks, pixels_px = cracks_of(courses), self.pair.pixel_px(courses.xy)
        counts = courses.points[:, COUNTS] > 0.5
        for crack in np.unique(cracks[counts]).tolist():
            own = counts & (cracks == crack)
            px, mm = (np.bincount(self.states[own], s[own], len(State)) for s in shares)
            uncertainty = scale.relative_uncertainty if scale else 0
            own_sections, pixel_px = sections[cracks[stations] == crack], pixels_px[own].mean()
            yield Evidence(crack, px, mm, own_sections, pixel_px, uncertainty)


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
