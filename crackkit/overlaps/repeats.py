"""Which parts of one photo's defects a better view shows too.

A part is given up only to a defect that lies at that very place. So what the better view missed
still counts, and a wrong registration could hardly lower a total.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from crackkit.overlaps.routes import Route
from crackkit.registration.mapping import are_inside, zooms
from crackkit.structures.category import folded
from crackkit.structures.records import Finding, ImageRecord
from crackkit.structures.regions import Regions, regions_of_pixels
from crackkit.structures.sharing import Repeat, Row

_AREA_SAMPLES = 4000
_LINE_STEP_PX = 2
_TRACING_PX = 3  # how far two tracings of one crack may differ, beyond its width
_MOST_ERROR = 0.03  # of the photo's diagonal; a route that is less sure is not used
_FINENESS_STEP = math.log(1.15)  # views that differ less are as good as each other
# Two rows are one defect if they share this many reaches of crack, or half of the shorter.
_LEAST_REACHES = 4


class _Samples(NamedTuple):
    """Points all over one category's defects in a photo.

    Attributes:
        xy: A crack's stations, or a grid over an area.
        reach_px: How far round each the defect goes.
        row: Its defect's place in `findings`.
    """

    findings: list[Finding]
    xy: np.ndarray
    reach_px: np.ndarray
    row: np.ndarray


@dataclass(frozen=True)
class PhotoView:
    """One photo's defects, ready to be laid on another's.

    Attributes:
        record: With its corrections, and only the findings that count.
        fineness: As in `Placing`.
        position: In the tables.
    """

    record: ImageRecord
    fineness: float
    position: int

    def rank(self, finding: Finding) -> tuple[Any, ...]:
        """The lower, the better a view of that defect. A person's outline of an area goes first."""
        is_drawn = _is_area(finding) and finding.origin == "person"
        steps = round(self.fineness / _FINENESS_STEP)
        record = self.record
        return record.scale is None, not is_drawn, bool(record.quality), -steps, self.position

    @cached_property
    def samples(self) -> dict[str, _Samples]:
        """By category."""
        by_category = defaultdict(list)
        for finding in self.record.findings:
            by_category[folded(finding.category)].append(finding)
        return {category: _samples(own) for category, own in by_category.items()}

    @cached_property
    def trees(self) -> dict[str, Any]:
        """For finding the nearest of the `samples`."""
        from scipy.spatial import KDTree

        return {category: KDTree(own.xy) for category, own in self.samples.items()}


def find_repeats(view: PhotoView, others: Iterable[tuple[PhotoView, Route]]) -> dict[int, Repeat]:
    """By id, the defects of which better views count a part.

    Args:
        view: The photo.
        others: Those that it overlaps, each with the route to it.
    """
    counted = {category: np.ones(len(own.xy), bool) for category, own in view.samples.items()}
    rows: dict[int, list[Row]] = defaultdict(list)
    for other, route in others:
        for category in view.samples.keys() & other.samples.keys():
            own, its = view.samples[category], other.samples[category]
            if min(map(other.rank, its.findings)) > max(map(view.rank, own.findings)):
                continue
            takes = partial(_is_better, view, other)
            for finding, better in _give_up(view, other, category, route, counted[category], takes):
                rows[finding.defect_id].append((other.record.name, better.defect_id))
        if not any(own.any() for own in counted.values()):
            break
    repeats = {}
    for category, own in view.samples.items():
        parts = np.split(counted[category], np.bincount(own.row).cumsum()[:-1])
        for finding, part in zip(own.findings, parts, strict=True):
            if same := rows.get(finding.defect_id):
                flags = None if finding.trace is None else part
                repeats[finding.defect_id] = Repeat(same, float(part.mean()), flags)
    return repeats


def parts_shown(
    view: PhotoView, other: PhotoView, route: Route, shown: Finding
) -> list[tuple[Finding, Regions]]:
    """The defects of a photo that are one with a defect of another, and the pixels that it shows.

    Args:
        view: The photo.
        other: One that it overlaps.
        route: From the first to the other.
        shown: The defect of the other.
    """
    from scipy.spatial import KDTree

    category = folded(shown.category)
    if category not in view.samples.keys() & other.samples.keys():
        return []
    own, parts = view.samples[category], []
    is_left = np.ones(len(own.xy), bool)
    _give_up(view, other, category, route, is_left, lambda _, its: its.defect_id == shown.defect_id)
    for row in np.unique(own.row[~is_left]):
        finding, is_own = own.findings[row], own.row == row
        outline = finding.outline
        if not is_left[is_own].any():
            parts.append((finding, outline))
        elif outline.count:
            # Each pixel goes with its nearest sample, so that a cut leaves no fringe.
            rows, columns = outline.pixels()
            nearest = KDTree(own.xy[is_own]).query(np.column_stack([columns, rows]))[1]
            is_cut = ~is_left[is_own][nearest]
            if is_cut.any():
                parts.append((finding, regions_of_pixels(rows[is_cut], columns[is_cut])))
    return parts


def _is_better(view: PhotoView, other: PhotoView, own: Finding, its: Finding) -> bool:
    return other.rank(its) < view.rank(own)


def _give_up(
    view: PhotoView,
    other: PhotoView,
    category: str,
    route: Route,
    is_counted: np.ndarray,
    takes: Callable[[Finding, Finding], bool],
) -> list[tuple[Finding, Finding]]:
    """Clear `is_counted` where the other photo `takes` a defect over, and return those pairs."""
    own, its = view.samples[category], other.samples[category]
    most_error_px = _MOST_ERROR * math.hypot(*other.record.shape)
    near = np.flatnonzero(route.shows(own.xy, -most_error_px))
    if not is_counted[near].any():
        return []
    at_xy, error_px = route.mapped(own.xy[near])
    if error_px > most_error_px or not (shown := are_inside(at_xy, other.record.shape)).any():
        return []
    near, at_xy = near[shown], at_xy[shown]
    zoom = zooms(route.homography, own.xy[near])
    distances_px, nearest = other.trees[category].query(at_xy)
    reach_px = np.maximum(own.reach_px[near] * zoom, its.reach_px[nearest])
    reach_px += error_px + _TRACING_PX * np.maximum(zoom, 1)
    is_close, own_rows, its_rows = distances_px <= reach_px, own.row[near], its.row[nearest]

    pairs, its_sizes = [], np.bincount(its.row)
    starts = np.flatnonzero(np.diff(own_rows, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(near)], strict=True):
        part, finding = slice(start, stop), own.findings[own_rows[start]]
        is_same = np.zeros(stop - start, bool)
        for row in np.unique(its_rows[part][is_close[part]]):
            match = is_close[part] & (its_rows[part] == row)
            covered = len(np.unique(nearest[part][match])) / its_sizes[row]
            is_long = match.sum() * zoom[start] > _LEAST_REACHES * np.median(reach_px[part][match])
            is_one = match.mean() > 0.5 or covered > 0.5 or (is_long and not _is_area(finding))
            if is_one and takes(finding, its.findings[row]):
                pairs.append((finding, its.findings[row]))
                is_same |= match
        # Two outlines of an area never quite agree, and the better one stands.
        is_counted[near[part]] &= ~(is_same | (_is_area(finding) and is_same.mean() > 0.5))
    return pairs


def _is_area(finding: Finding) -> bool:
    return finding.trace is None and finding.line_xy is None


def _samples(findings: Sequence[Finding]) -> _Samples:
    points, reaches = zip(*map(_points, findings), strict=True)
    rows = np.repeat(np.arange(len(findings)), [len(own) for own in points])
    return _Samples(list(findings), np.vstack(points), np.concatenate(reaches), rows)


def _points(finding: Finding) -> tuple[np.ndarray, np.ndarray]:
    if finding.trace is not None:
        return finding.trace.stations["xy"], finding.trace.stations["mask_width_px"] / 2
    if (line_xy := finding.line_xy) is not None:
        along_px = np.append(0, np.hypot(*np.diff(line_xy, axis=0).T).cumsum())
        steps_px = np.linspace(0, along_px[-1], int(along_px[-1] / _LINE_STEP_PX) + 1)
        points_xy = np.column_stack([np.interp(steps_px, along_px, axis) for axis in line_xy.T])
        return points_xy, np.full(len(points_xy), _LINE_STEP_PX)
    outline = finding.outline
    lengths = outline.rights - outline.lefts
    # Every so many pixels in reading order, by steps that no width of a row can fall in with.
    step = max(lengths.sum() / _AREA_SAMPLES, 1)
    counts = np.arange(lengths.sum() // step)
    places = ((counts + counts * 0.618034 % 1) * step).astype(int)
    runs = np.searchsorted(lengths.cumsum(), places, "right")
    columns = outline.rights[runs] - (lengths.cumsum()[runs] - places)
    points_xy = np.column_stack([columns, outline.rows[runs]]).astype(float)
    return points_xy, np.full(len(points_xy), math.sqrt(step))
