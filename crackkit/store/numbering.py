"""Giving a new inspection's regions their lasting ids, and letting people's corrections stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crackkit.structures.detections import Detections, joined
from crackkit.structures.records import Candidates, Finding
from crackkit.structures.regions import Regions

_SLACK_PX = 3  # two models outline one crack a little differently
_LEFT_OVER_PX = 30  # what is smaller, once a corrected defect is cut out of a region, is its rim


@dataclass(frozen=True)
class Numbered:
    """One category's regions.

    Attributes:
        found: Those that become defects, of either tier.
        defect_ids: An id for each of them.
        specks: Those that are too small.
        possible_ids: Which of the ids are of possible defects.
    """

    found: Candidates
    defect_ids: np.ndarray
    specks: Candidates
    possible_ids: frozenset[int] = frozenset()

    def in_tiers(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings that were made of these regions, each with its tier as its status."""
        return [
            replace(finding, status="possible")
            if finding.defect_id in self.possible_ids
            else finding
            for finding in findings
        ]


def number(
    by_category: Mapping[str, Detections],
    min_area_px: int,
    earlier: Sequence[Finding] = (),
    next_id: int = 1,
) -> dict[str, Numbered]:
    """Number one image's regions: first those that are found, and then the possible ones.

    A region takes the id of the earlier finding that it overlaps most. One that lies mostly where
    a person has decided takes that defect's id, so the person's version stands in its place.

    Args:
        by_category: The new regions.
        min_area_px: Smaller ones are specks.
        earlier: The same photo's findings of the last inspection, and people's versions.
        next_id: The first id that is free.
    """
    found = {category: own.found for category, own in by_category.items()}
    numbered = _number(found, min_area_px, earlier, next_id)
    taken = {int(defect_id) for own in numbered.values() for defect_id in own.defect_ids}
    possible = {
        name: own.possible for name, own in by_category.items() if own.possible.regions.count
    }
    left = [finding for finding in earlier if finding.replaces or finding.defect_id not in taken]
    next_id = max(next_id, max(taken, default=0) + 1)
    for category, more in _number(possible, min_area_px, left, next_id).items():
        own, is_free = numbered[category], ~np.isin(more.defect_ids, list(taken))
        numbered[category] = Numbered(
            joined([own.found, more.found.only(is_free)]),
            np.concatenate([own.defect_ids, more.defect_ids[is_free]]),
            own.specks,
            frozenset(more.defect_ids[is_free].tolist()),
        )
    return numbered


def _number(
    by_category: Mapping[str, Candidates],
    min_area_px: int,
    earlier: Sequence[Finding],
    next_id: int,
) -> dict[str, Numbered]:
    decided = [finding for finding in earlier if finding.replaces]
    decided_ids = {finding.defect_id for finding in decided}
    numbered = {}
    for category, found in by_category.items():
        others = [f for f in earlier if f.category == category and f.defect_id not in decided_ids]
        claims = {
            finding.defect_id: finding.replaces[1].grown(_SLACK_PX)
            for finding in decided
            if finding.replaces and category in (finding.category, finding.replaces[0])
        }
        if claims:
            found = _giving_way(found, claims, others)
        is_sizeable = found.regions.areas_px() >= min_area_px
        found, specks = found.only(is_sizeable), found.only(~is_sizeable)
        ids = _inherited_ids(found.regions, {f.defect_id: f.outline for f in others}, claims)
        is_new = ids == 0
        ids[is_new] = next_id + np.arange(is_new.sum())
        next_id += int(is_new.sum())
        numbered[category] = Numbered(found, ids, specks)
    return numbered


def _giving_way(
    found: Candidates, claims: Mapping[int, Regions], others: Sequence[Finding]
) -> Candidates:
    """Of the regions inside each claim, keep the largest. Cut the claims out of those outside."""
    regions, claimed = found.regions, Regions.union(list(claims.values()))
    areas_px = regions.areas_px()
    is_kept, is_cut = np.ones(regions.count, bool), np.zeros(regions.count, bool)
    numbers, shared_px = regions.shared_px(claimed)
    is_kept[numbers] = False
    is_cut[numbers[shared_px <= areas_px[numbers] / 2]] = True
    for claim in claims.values():
        numbers, shared_px = regions.shared_px(claim)
        if (inside_px := shared_px * ~is_cut[numbers]).any():
            is_kept[numbers[inside_px.argmax()]] = True
    # A defect that is just as it was when the person decided beside it has been seen and left.
    for finding in others:
        numbers, shared_px = regions.shared_px(finding.outline)
        same = numbers[(shared_px == areas_px[numbers]) & (shared_px == finding.outline.areas_px())]
        is_kept[same], is_cut[same] = True, False
    if not is_cut.any():
        return found.only(is_kept)
    left = found.only(is_cut).without(claimed)
    return joined([found.only(is_kept), left.only(left.regions.areas_px() >= _LEFT_OVER_PX)])


def _inherited_ids(
    regions: Regions, outlines: Mapping[int, Regions], claims: Mapping[int, Regions]
) -> np.ndarray:
    """0 where there is none. The largest overlaps choose first."""
    areas_px, pairs = regions.areas_px(), []
    for defect_id, outline in {**outlines, **claims}.items():
        numbers, shared_px = regions.shared_px(outline)
        if defect_id in claims:
            shared_px = (shared_px - 0.5) * (shared_px > areas_px[numbers] / 2)
        pairs += [(px, defect_id, k) for px, k in zip(shared_px, numbers, strict=True) if px > 0]
    ids, taken = np.zeros(regions.count, int), set()
    for _, defect_id, region in sorted(pairs, reverse=True):
        if not ids[region] and defect_id not in taken:
            ids[region] = defect_id
            taken.add(defect_id)
    return ids
