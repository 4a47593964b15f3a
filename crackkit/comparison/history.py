"""Cracks' lasting ids, and their sizes from visit to visit."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from crackkit.comparison.results import CrackAtVisit, CrackChange
from crackkit.comparison.step import Crack, compare_visits
from crackkit.comparison.visit import Visit

_CHANGE_OF_SIZE = {"length": "length_change", "mean_width": "width_change"}


def follow_cracks(visits: Sequence[Visit], pictures: Path, *, progress: bool) -> list[list[Crack]]:
    """The cracks of each step from one visit to the next, with ids that later visits never alter.

    The first visit's cracks are numbered in the order of its tables, and others as they appear.
    Cracks that grow together go on under the lowest of their ids.

    Args:
        visits: At least two, oldest first.
        pictures: The folder for the last step's pictures.
        progress: Whether to show bars on a terminal.
    """
    known: dict[object, int] = {}
    ids = [known.setdefault(key, len(known) + 1) for key in visits[0].crack_keys()]
    steps, highest = [], len(known)
    for earlier, later in pairwise(visits):
        folder = pictures if later is visits[-1] else None
        cracks = compare_visits(earlier, later, ids, folder, progress=progress)
        later_ids = [0] * len(later.sightings)
        for crack in cracks:
            crack.row.crack_id = min((ids[k] for k in crack.before), default=highest + 1)
            highest = max(highest, crack.row.crack_id)
            for number in crack.after:
                later_ids[number] = crack.row.crack_id
        steps.append(cracks)
        ids = later_ids
    return steps


def history_of(visits: Sequence[Visit], steps: Sequence[Sequence[Crack]]) -> list[CrackAtVisit]:
    """Each crack's size at each visit that it was compared with, by id and then by visit."""
    rows: dict[int, dict[int, CrackChange]] = {}
    for number, cracks in enumerate(steps):
        for crack in cracks:
            rows.setdefault(crack.row.crack_id, {})[number] = crack.row
    return [point for crack_id in sorted(rows) for point in _sizes(visits, rows[crack_id])]


def _sizes(visits: Sequence[Visit], rows: dict[int, CrackChange]) -> Iterator[CrackAtVisit]:
    """One survey's sizes, and from there the measured changes, since outlines are unsteady."""
    points: dict[int, CrackAtVisit] = {}
    for step, row in rows.items():
        for number, change, image, defect_id in (
            (step, None, row.before_image, row.before_defect_id),
            (step + 1, row.change, row.after_image, row.after_defect_id),
        ):
            visit = visits[number]
            point = CrackAtVisit(
                crack_id=row.crack_id, visit=number + 1, folder=visit.name, date=visit.date,
                change=change, image=image, defect_id=defect_id,
            )  # fmt: skip
            if image is not None:
                points.setdefault(number, point)
    for size, change_name in _CHANGE_OF_SIZE.items():
        for unit in ("px", "mm"):
            for number, value, uncertainty in _chained(rows, size, change_name, unit):
                setattr(points[number], f"{size}_{unit}", value)
                setattr(points[number], f"{size}_uncertainty_{unit}", uncertainty)
    yield from points.values()


def _chained(
    rows: dict[int, CrackChange], size: str, change_name: str, unit: str
) -> Iterator[tuple[int, float, float]]:
    """Visits, with the size and its uncertainty beside the latest survey that has the crack."""
    listed = [
        (step + (row.after_defect_id is not None), value)
        for step, row in rows.items()
        if (value := getattr(row, f"{size}_{unit}")) is not None
    ]
    if not listed:
        return
    anchor, anchored = listed[-1]
    yield anchor, anchored, 0.0
    for way in (-1, 1):
        number, value, uncertainty = anchor, anchored, 0.0
        while row := rows.get(min(number, number + way)):
            number += way
            if row.change == ("new" if way < 0 else "gone"):
                yield number, 0.0, 0.0
                break
            if (change := getattr(row, f"{change_name}_{unit}")) is None:
                break
            value = max(value + way * change, 0)
            uncertainty = math.hypot(uncertainty, getattr(row, f"{change_name}_uncertainty_{unit}"))
            yield number, value, uncertainty
