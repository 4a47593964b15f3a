"""Finding which of a survey's photos overlap, and grouping them."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from crackkit.cores import core_count
from crackkit.overlaps.neighbours import Block, blocks
from crackkit.registration import Index, Registration, register
from crackkit.store.database import Database
from crackkit.store.overlap_tables import OverlapTables, Placing

_CANDIDATES = 8
# A card that is in every photo makes them all candidates, so a photo gets only so many tries.
_VOTES_PER_TRY, _MOST_FAILURES = 5, 3
_MOST_THREADS = 4


def find_overlaps(database: Database) -> None:
    """Register the photos that are new with their neighbours, and store the groups that form."""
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
    if len(originals) > 1:
        for block in blocks([database.facts(name) for name in originals.values()]):
            if not new.isdisjoint(block.around):
                _search(tables, block, new)
    tables.mark_searched()
    _group(database, [entry.name for entry in entries])


def _search(tables: OverlapTables, block: Block, new: Collection[str]) -> None:
    features = {name: own for name in block.around if (own := tables.features(name))}

    def registered(pair: tuple[str, str]) -> Registration | None:
        # Copies, so that the decoded textures do not pile up.
        result = register(*(replace(features[name]) for name in pair))
        return result if isinstance(result, Registration) else None

    index, names = Index(features.values()), list(features)
    asked = [name for name in block.names if name in new]
    pairs = [pair for pair in block.pairs if pair[0] in new or pair[1] in new]
    with ThreadPoolExecutor(min(core_count(), _MOST_THREADS)) as pool:
        for (first, second), registration in zip(pairs, pool.map(registered, pairs), strict=True):
            if registration:
                tables.add_overlap(first, second, registration)
        likely = list(pool.map(lambda name: index.likely(features[name], _CANDIDATES), asked))
    candidates = sorted(
        (-votes, name, names[k])
        for name, own in zip(asked, likely, strict=True)
        for k, votes in own
    )
    tried, failures = set(map(frozenset, pairs)), Counter[str]()
    for less_votes, name, other in candidates:
        both, allowed = frozenset((name, other)), -less_votes // _VOTES_PER_TRY
        if both in tried or failures[name] >= min(allowed, _MOST_FAILURES):
            continue
        tried.add(both)
        # Photos that share a partner are laid on each other through it.
        if _circle(tables, name).isdisjoint(_circle(tables, other)):
            if registration := registered((name, other)):
                tables.add_overlap(name, other, registration)
            else:
                failures[name] += 1


def _circle(tables: OverlapTables, name: str) -> set[str]:
    return tables.partners(name) | {name}


def _group(database: Database, names: Sequence[str]) -> None:
    tables, placed = database.overlaps, set()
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
                queue.append((other, fineness + math.log(np.median(link.zoom(link.first_xy)))))
