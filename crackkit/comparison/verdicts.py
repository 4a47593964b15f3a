"""From all that the photos show of one crack to its row."""

import math
from collections.abc import Sequence

import numpy as np

from crackkit.comparison.examining import Evidence
from crackkit.comparison.results import Change, CrackChange
from crackkit.comparison.stretches import State
from crackkit.comparison.visit import Sighting
from crackkit.comparison.widening import Widening, greatest_widening, widening_of
from crackkit.structures.defects import Defect
from crackkit.structures.sharing import row_name

_TIP_DOUBT_PIXELS = 15  # of the coarser photo; a shorter stretch cannot be told from a stain
_LENGTH_DOUBT = 0.1
_LEAST_COMPARED_SHARE = 0.2
_MOST_OLD_SHARE = 0.25  # of a new crack: it follows pores and marks that were there before
_GAUGE_DOUBT_MM = 0.07  # of the difference between two readings in steps of 0.05 mm


def crack_change(
    before: Sequence[Sighting], after: Sequence[Sighting], evidence: Sequence[Evidence]
) -> CrackChange:
    """The row of a crack, but for its id.

    Args:
        before: Its sightings at the earlier visit.
        after: Those at the later. There is at least one in all.
        evidence: What the pairings show of any of them.
    """
    row = CrackChange()
    row.before_image, row.before_defect_id, row.before_defects = _names(before)
    row.after_image, row.after_defect_id, row.after_defects = _names(after)
    _add_sizes(row, _defects(after) or _defects(before))
    if evidence:
        _add_changes(row, evidence)
        row.change, row.remark = _verdict(row, evidence, bool(before), bool(after))
        if row.change in ("new", "gone", "not_compared"):
            _forget(row, "_change_" if row.change == "not_compared" else "width_change_")
    _add_gauges(row, _defects(before), _defects(after))
    return row


def _defects(sightings: Sequence[Sighting]) -> list[Defect]:
    return [sighting.defect for sighting in sightings if sighting.defect]


def _names(sightings: Sequence[Sighting]) -> tuple[str | None, int | None, str | None]:
    """The image and the id of the sighting that counts most, and the names of all."""
    rows = [(own.image, own.defect) for own in sightings if own.defect]
    if not rows:
        return sightings[0].image if sightings else None, None, None
    image, defect = max(rows, key=lambda row: row[1].unique_length_px or 0)
    return image, defect.defect_id, "; ".join(row_name(name, own.defect_id) for name, own in rows)


def _add_sizes(row: CrackChange, defects: Sequence[Defect]) -> None:
    for unit in ("px", "mm"):
        lengths = [getattr(defect, f"unique_length_{unit}") for defect in defects]
        widths = [getattr(defect, f"mean_width_{unit}") for defect in defects]
        if lengths and None not in lengths:
            setattr(row, f"length_{unit}", sum(lengths))
            if None not in widths and sum(lengths):
                setattr(row, f"mean_width_{unit}", float(np.average(widths, weights=lengths)))


def _add_changes(row: CrackChange, evidence: Sequence[Evidence]) -> None:
    lengths_px = sum(own.lengths_px for own in evidence) + np.zeros(len(State))
    lengths_mm = sum(own.lengths_mm for own in evidence) + np.zeros(len(State))
    scale_uncertainty = max(own.scale_uncertainty for own in evidence)

    def add(name: str, change_px: float, uncertainty_px: float, mm_per_px: float) -> None:
        setattr(row, f"{name}_px", float(change_px))
        setattr(row, f"{name}_uncertainty_px", float(uncertainty_px))
        if math.isfinite(mm_per_px):
            uncertainty_mm = math.hypot(uncertainty_px, scale_uncertainty * change_px) * mm_per_px
            setattr(row, f"{name}_mm", float(change_px * mm_per_px))
            setattr(row, f"{name}_uncertainty_mm", float(uncertainty_mm))

    changed = [State.NEW, State.GONE]
    new_px, gone_px = lengths_px[changed]
    tip_px = _TIP_DOUBT_PIXELS * min(own.pixel_px for own in evidence)
    scaled = changed if new_px + gone_px else list(State)
    mm_per_px = lengths_mm[scaled].sum() / max(lengths_px[scaled].sum(), 1e-9)
    add(
        "length_change",
        new_px - gone_px,
        math.hypot(tip_px, _LENGTH_DOUBT * (new_px + gone_px)),
        mm_per_px,
    )

    sections = np.concatenate([own.sections for own in evidence])
    widenings: dict[str, Widening | None] = {
        "width_change": widening_of(sections),
        "local_width_change": greatest_widening(sections),
    }
    for name, widening in widenings.items():
        if widening is not None:
            add(name, *widening)
    compared_px = lengths_px[State.SHARED :].sum()
    row.compared_percent = float(100 * compared_px / max(row.length_px or 0, lengths_px.sum(), 1))


def _verdict(
    row: CrackChange, evidence: Sequence[Evidence], was_listed: bool, is_listed: bool
) -> tuple[Change, str | None]:
    unseen, unclear, shared, new, gone = np.sum([own.lengths_px for own in evidence], axis=0)
    is_most_compared = row.compared_percent > 50
    if _is_sure(row, "length_change"):
        is_new = not was_listed and is_most_compared and shared < _MOST_OLD_SHARE * new
        return ("new", None) if is_new else ("grown", "longer" + " and wider" * _is_wider(row))
    if _is_sure(row, "length_change", -1) and shared < _MOST_OLD_SHARE * gone:
        return "gone", None
    if _is_wider(row):
        return "grown", "wider" if _is_sure(row, "width_change") else "wider in a part"
    if row.compared_percent < 100 * _LEAST_COMPARED_SHARE:
        if unclear > max(unseen, (row.length_px or 0) / 2):
            return "not_compared", "too faint, or a photo is too blurred"
        return "not_compared", "out of view, covered or blurred in one visit"
    if _is_sure(row, "length_change", -1):
        return "unchanged", "a part no longer shows"
    if _is_sure(row, "width_change", -1):
        return "unchanged", "narrower"
    if was_listed != is_listed:
        return "unchanged", f"the {'later' if was_listed else 'earlier'} survey missed it"
    return "unchanged", None


def _is_sure(row: CrackChange, name: str, sign: int = 1) -> bool:
    """Whether a change lies beyond its uncertainty, in millimetres if it has them."""
    unit = "px" if getattr(row, f"{name}_mm") is None else "mm"
    change = getattr(row, f"{name}_{unit}")
    return change is not None and sign * change > getattr(row, f"{name}_uncertainty_{unit}")


def _is_wider(row: CrackChange) -> bool:
    return _is_sure(row, "width_change") or _is_sure(row, "local_width_change")


def _forget(row: CrackChange, part_of_name: str) -> None:
    for name in vars(row):
        if part_of_name in name:
            setattr(row, name, None)


def _add_gauges(row: CrackChange, before: Sequence[Defect], after: Sequence[Defect]) -> None:
    """What people read on site at both visits stands in place of the photos' widths."""
    then, now = ([d.gauge_mm for d in own if d.gauge_mm is not None] for own in (before, after))
    if not then or not now:
        return
    _forget(row, "width_change_")
    row.width_change_mm, row.width_change_uncertainty_mm = max(now) - max(then), _GAUGE_DOUBT_MM
    ways = ["longer"] * _is_sure(row, "length_change") + ["wider"] * _is_wider(row)
    row.change = "grown" if ways else "unchanged"
    row.remark = "; ".join(filter(None, [" and ".join(ways), "the width is by gauge"]))
