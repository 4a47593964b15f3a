"""Finding which of a survey's photos overlap, and grouping them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from crackkit.cores import core_count
from crackkit.overlaps.neighbours import Block, blocks
from crackkit.registration import Index, Registration
from crackkit.registration.mapping import are_within
from crackkit.registration.matching import attempt
from crackkit.registration.verification import Attempt
from crackkit.store.database import Database
from crackkit.store.overlap_tables import OverlapTables, Placing
from crackkit.video.frames import Frame

_CANDIDATES = 8
# A card that is in every photo makes them all candidates, so a photo gets only so many tries.
_VOTES_PER_TRY, _MOST_FAILURES = 5, 3
_NEARLY_ALL = 0.9
_THING_MARGIN = 0.1  # of a photo's side, which is about the space between ties
_MOST_THREADS = 4

_Pair = tuple[str, str]


def find_overlaps(database: Database, frames: Sequence[Frame] = ()) -> None:
    """Register the photos that are new with their neighbours, and store the groups that form.

    `frames` says which of them come from videos, in their order.
    """
    tables, entries = database.overlaps, database.entries()
    are_searched = tables.are_searched()
    if all(are_searched.values()):
        return
    originals: dict[str, str] = {}
    for entry in (entry for entry in entries if entry.name in are_searched):
        original = originals.setdefault(entry.sha256, entry.name)
        if original != entry.name:
            same = Registration.of_copies(database.facts(original).shape)
            tables.add_overlap(original, entry.name, same)
    new = {name for name in originals.values() if not are_searched[name]}
    shifts = {
        (a.name, b.name): b.shift for a, b in pairwise(frames) if a.video and a.video == b.video
    }
    if len(originals) > 1:
        for block in blocks([database.facts(name) for name in originals.values()]):
            if not new.isdisjoint(block.around):
                _search(tables, block, new, shifts)
    tables.mark_searched()
    _group(database, [entry.name for entry in entries])


def _search(
    tables: OverlapTables,
    block: Block,
    new: Collection[str],
    shifts: Mapping[_Pair, tuple[float, float] | None],
) -> None:
    """`shifts` has the `Frame.shift` of each two frames that follow each other in a video."""
    features = {name: own for name in block.around if (own := tables.features(name))}
    index, names = Index(features.values()), list(features)
    things: dict[str, list[np.ndarray]] = defaultdict(list)  # the ties on each that a photo shows
    joined: dict[_Pair, Registration] = {}

    def tried(pair: _Pair) -> Attempt:
        # Copies, so that the decoded textures do not pile up.
        first, second = (replace(features[name]) for name in pair)
        outcome = attempt(first, second)
        if (shift := shifts.get(pair)) and not isinstance(outcome.result, Registration):
            guess = np.eye(3)
            guess[:2, 2] = np.multiply(shift, first.shape[::-1])
            return attempt(first, second, guess, is_tracked=True)
        return outcome

    def likely(name: str) -> list[tuple[int, str, str]]:
        found = index.likely(features[name], _CANDIDATES, before=names.index(name))
        return [(votes, name, names[k]) for k, votes in found]

    def keep(pair: _Pair, outcome: Attempt) -> bool:
        for thing in outcome.things:
            for name, ties_xy in zip(pair, (thing.first_xy, thing.second_xy), strict=True):
                things[name].append(ties_xy)
                margin_px = _THING_MARGIN * max(features[name].shape)
                features[name] = features[name].without(ties_xy, margin_px)
        if isinstance(outcome.result, Registration):
            joined[pair] = outcome.result
            tables.add_overlap(*pair, outcome.result)
        return pair in joined

    pairs = [pair for pair in block.pairs if pair[0] in new or pair[1] in new]
    with ThreadPoolExecutor(min(core_count(), _MOST_THREADS)) as pool:
        for pair, outcome in zip(pairs, list(pool.map(tried, pairs)), strict=True):
            keep(pair, outcome)
        # A frame that fits neither neighbour, as when it looks along a road, shows no plane.
        frames = {pair[1] for pair in block.pairs if pair in shifts}
        asked = [name for name in block.names if name not in frames or tables.partners(name)]
        candidates = sorted(chain.from_iterable(pool.map(likely, asked)), reverse=True)
    failures = Counter[str]()
    for votes, name, other in candidates:
        is_due = (name in new or other in new) and (other, name) not in block.pairs
        if not is_due or failures[name] >= min(votes // _VOTES_PER_TRY, _MOST_FAILURES):
            continue
        # Photos that share a partner are laid on each other through it.
        if _circle(tables, name).isdisjoint(_circle(tables, other)):
            failures[name] += not keep((other, name), tried((other, name)))
    links = {pair: link for pair, link in joined.items() if pair not in shifts}
    unsure = {name for pair in links for name in pair} - things.keys()
    alike = [*links, *((name, other) for _, name, other in candidates)]
    for pair in alike + alike[::-1]:  # there and back, since what is learnt is handed on
        for name, other in (pair, pair[::-1]):
            if name in unsure and things.get(other):
                things[name] = _same_things(tables, name, other, things[other])
                unsure.remove(name)
    for (first, second), link in links.items():
        if _rests_on(link, things[first]) or _rests_on(link.inverse(), things[second]):
            tables.remove_overlap(first, second)


def _same_things(
    tables: OverlapTables, name: str, other: str, its_things: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The ties on those of the other photo's things that this one shows too."""
    first, second = filter(None, map(tables.features, (other, name)))
    result, things = attempt(first, second)
    found = [*things, result] if isinstance(result, Registration) else things
    return [own.second_xy for own in found if _rests_on(own, its_things)]


def _rests_on(link: Registration, things: Sequence[np.ndarray]) -> bool:
    """Whether it ties only a thing of its first photo that was also seen in other surroundings.

    A card may fill all that two photos would have in common. A third then gives it away.
    """
    if min(link.agreement, link.overlap_share) >= _NEARLY_ALL:  # the same view again
        return False
    margin_px = _THING_MARGIN * max(link.first_shape)
    return any(are_within(link.first_xy, own, margin_px).mean() > _NEARLY_ALL for own in things)


def _circle(tables: OverlapTables, name: str) -> set[str]:
    return tables.partners(name) | {name}


def _group(database: Database, names: Sequence[str]) -> None:
    tables, placed = database.overlaps, set[str]()
    for first in names:
        if first in placed:
            continue
        members = dict(_finenesses(tables, first))
        placed |= members.keys()
        if len(members) == 1:
            database.carry_scale(first, None)
        for name, fineness in members.items():
            tables.place(name, Placing(first, fineness) if len(members) > 1 else None)


def _finenesses(tables: OverlapTables, first: str) -> Iterator[tuple[str, float]]:
    """Each photo that is joined to this one, with its `Placing.fineness`."""
    queue, seen = [(first, 0.0)], {first}
    for name, fineness in queue:
        yield name, fineness
        for other, link in tables.registrations(name).items():
            if other not in seen:
                seen.add(other)
                queue.append((other, fineness + math.log(link.usual_zoom)))
