"""Comparing one visit with the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from crackkit.comparison.courses import COUNTS, cracks_of, joined, parts_of, with_places
from crackkit.comparison.examining import Evidence, Examined, examine
from crackkit.comparison.mosaics import in_parts, pair_by_georeference
from crackkit.comparison.pairing import Pairing, Pairings, pair_by_content
from crackkit.comparison.pictures import Sight, write_sights
from crackkit.comparison.planning import Plan, Task
from crackkit.comparison.reading import PhotoReader
from crackkit.comparison.results import CrackChange
from crackkit.comparison.stretches import State
from crackkit.comparison.verdicts import crack_change
from crackkit.comparison.visit import Visit
from crackkit.measure.polylines import Polylines
from crackkit.registration import Refusal
from crackkit.structures.links import linked_groups
from crackkit.structures.scale import Scale
from crackkit.threads import in_order

_TASKS_AT_ONCE = 32


@dataclass
class Crack:
    """One crack across two visits, however many pieces and photos each has it in.

    Attributes:
        row: Of changes.csv.
        before: The numbers of its sightings at the earlier visit.
        after: Those at the later.
        sights: The pictures that show it, the most telling first.
    """

    row: CrackChange
    before: list[int]
    after: list[int]
    sights: list[Sight]


@dataclass
class _Seen:
    """What the pairings show of one sighting."""

    evidence: list[Evidence] = field(default_factory=list)
    pairings: list[Pairing] = field(default_factory=list)
    sights: list[Sight] = field(default_factory=list)
    still_there: list[tuple[str, Polylines]] = field(default_factory=list)


def compare_visits(
    earlier: Visit, later: Visit, ids: Sequence[object], pictures: Path | None, *, progress: bool
) -> list[Crack]:
    """All the cracks of two visits. The later is given those that only its photos show.

    Args:
        earlier: The one visit.
        later: The next.
        ids: For each earlier sighting, a value that all sightings of its crack share.
        pictures: The folder in which to put the pictures for the page, if any are wanted.
        progress: Whether to show bars on a terminal.
    """
    reader, count = PhotoReader(earlier, later), len(earlier.sightings)
    pairings = _pairings(earlier, later, reader, progress)
    plan = Plan(earlier, later, pairings.found)

    def work(numbered: tuple[int, Task]) -> dict[int, _Seen]:
        number, task = numbered
        examined = examine(reader.pair(task.pairing), task, count)
        evidence = list(examined.evidence(_scale(task.pairing, earlier, later)))
        found = {own.crack: _Seen([own], [task.pairing]) for own in evidence}
        if pictures is not None:
            for sight in write_sights(pictures, number, task.pairing, examined, evidence):
                found[sight.crack].sights.append(sight)
        for crack in found.keys() & range(count):
            found[crack].still_there.append((task.pairing.later, _shown(examined, crack)))
        return found

    seen: dict[int, _Seen] = defaultdict(_Seen)
    tasks, bar_off = enumerate(plan.tasks()), None if progress else True
    with tqdm(total=len(pairings.found), unit="pair", leave=False, disable=bar_off) as bar:
        while some := list(islice(tasks, _TASKS_AT_ONCE)):
            for found in in_order(work, some, progress=False):
                bar.update()
                for crack, own in found.items():
                    for ours, theirs in zip(
                        vars(seen[crack]).values(), vars(own).values(), strict=True
                    ):
                        ours += theirs
    groups = _groups([*ids, *((None, key) for key in later.crack_keys())], count, plan.links)
    return [_crack(earlier, later, group, seen, pairings) for group in groups]


def _pairings(earlier: Visit, later: Visit, reader: PhotoReader, progress: bool) -> Pairings:
    by_content, found = pair_by_content(earlier, later, progress=progress), []
    for pairing in (*by_content.found, *pair_by_georeference(earlier, later)):
        if earlier.records[pairing.earlier].is_mosaic or later.records[pairing.later].is_mosaic:
            found += in_parts(pairing, earlier, later, reader)
        else:
            found.append(pairing)
    return replace(by_content, found=found)


def _scale(pairing: Pairing, earlier: Visit, later: Visit) -> Scale | None:
    """That of the later image: its own, or else the earlier one's, carried over."""
    own, other = later.records[pairing.later].scale, earlier.records[pairing.earlier].scale
    if own or not other:
        return own
    registration = pairing.registration
    return replace(
        other,
        homography=other.homography @ registration.homography,
        relative_uncertainty=np.hypot(other.relative_uncertainty, registration.zoom_uncertainty),
    )


def _shown(examined: Examined, crack: int) -> Polylines:
    """What the later image still shows of a crack, in that whole image."""
    courses = examined.courses
    is_shown = np.isin(examined.states, (State.SHARED, State.NEW)) & (
        courses.points[:, COUNTS] > 0.5
    )
    whole = with_places(courses, courses.xy + examined.pair.later.origin_xy)
    return parts_of(whole, is_shown & (cracks_of(courses) == crack))


def _groups(keys: Sequence[object], count: int, links: set[tuple[int, int]]) -> Iterator[list[int]]:
    """The sightings of each crack. The first `count` are of the earlier visit."""
    if not keys:
        return
    firsts: dict[object, int] = {}
    edges = [(number, firsts.setdefault(key, number)) for number, key in enumerate(keys)]
    edges += [(before, count + after) for before, after in links]
    _, group_of = linked_groups(len(keys), np.array(edges).T)
    order = group_of.argsort(kind="stable").tolist()
    for first, stop in pairwise([0, *np.bincount(group_of).cumsum().tolist()]):
        yield order[first:stop]


def _crack(
    earlier: Visit, later: Visit, group: list[int], seen: dict[int, _Seen], pairings: Pairings
) -> Crack:
    count = len(earlier.sightings)
    before, after = [n for n in group if n < count], [n - count for n in group if n >= count]
    shown = [seen[number] for number in group if number in seen]
    evidence = [one for own in shown for one in own.evidence]
    row = crack_change(
        [earlier.sightings[n] for n in before], [later.sightings[n] for n in after], evidence
    )
    if evidence:
        partners = (pairing for own in shown for pairing in own.pairings)
        _, fullest = max(zip(evidence, partners, strict=True), key=lambda p: p[0].lengths_px.sum())
        row.before_image = row.before_image or fullest.earlier
        row.after_image = row.after_image or fullest.later
    elif row.change == "not_compared":
        row.remark = _why_not_compared(row, earlier, later, pairings)
    if not after and row.change in ("unchanged", "grown"):
        by_image = defaultdict(list)
        for image, courses in (one for own in shown for one in own.still_there):
            by_image[image].append(courses)
        after = [later.carry(image, joined(parts)) for image, parts in by_image.items()]
    sights = sorted((one for own in shown for one in own.sights), key=lambda sight: -sight.weight)
    return Crack(row, before, after, sights)


def _why_not_compared(row: CrackChange, earlier: Visit, later: Visit, pairings: Pairings) -> str:
    visit, image = (later, row.after_image) if row.after_image else (earlier, row.before_image)
    if image not in visit.photos:
        return "its photo is missing"
    if image in pairings.paired[visit is later]:
        return "out of view in one visit, or it has no centreline"
    refusal = pairings.refusals.get(image or "") if visit is later else None
    why = "" if refusal in (None, Refusal.NO_MATCH) else f": {refusal}"
    return f"no photo of the {'earlier' if visit is later else 'later'} visit matches{why}"
