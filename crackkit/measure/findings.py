"""From numbered regions to findings, and from findings to their sizes at a scale."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TypeVar

import numpy as np

from crackkit.measure.drawn_lines import measure_line
from crackkit.measure.sizes import size_regions
from crackkit.structures.defects import Branch, Defect, Measurement
from crackkit.structures.records import Candidates, Finding, Origin
from crackkit.structures.regions import Regions
from crackkit.structures.scale import Scale
from crackkit.structures.traces import Traces

_Row = TypeVar("_Row", Defect, Branch)


def as_findings(
    category: str, found: Candidates, defect_ids: np.ndarray, traces: Traces | None, origin: Origin
) -> list[Finding]:
    """A finding for each region, with its id and, if the category is a crack, its trace."""
    columns = zip(
        defect_ids.tolist(),
        found.regions.split(),
        traces.split() if traces else [None] * found.regions.count,
        found.are_cut.tolist(),
        found.confidences.tolist(),
        strict=True,
    )
    return [
        Finding(
            defect_id=defect_id,
            category=category,
            outline=outline,
            trace=trace,
            cut_by_edge=is_cut,
            confidence=None if math.isnan(confidence) else confidence,
            origin=origin,
        )
        for defect_id, outline, trace, is_cut, confidence in columns
    ]


def size_findings(
    findings: Sequence[Finding],
    shape: tuple[int, int],
    scale: Scale | None,
    travel_deg: float,
    *,
    is_rescaled: bool = False,
) -> Measurement:
    """Measure one image's findings. The defects come by rising id.

    Args:
        findings: Of any categories.
        shape: The image's (height, width).
        scale: Without one, there are no sizes in millimetres.
        travel_deg: The direction of travel, clockwise from the top of the photo.
        is_rescaled: Whether findings that have only reported sizes were reported at another scale.
    """
    parts, groups = [], defaultdict(list)
    for finding in findings:
        if finding.reported is not None:
            parts.append(_as_reported(finding.reported, scale, is_rescaled))
        elif finding.line_xy is not None:
            line = measure_line(finding.line_xy, shape, scale, finding.category, finding.defect_id)
            parts.append(Measurement([line]))
        else:
            # A rim is followed only round regions that do not touch. What a person outlined may
            # touch any other defect, and a possible one may touch a found one.
            apart = finding.defect_id if finding.origin == "person" else finding.status
            groups[finding.category, apart if finding.trace is None else None].append(finding)
    for group in groups.values():
        given = {
            name: np.array([getattr(finding, name) for finding in group], object)
            for name in ("defect_id", "category", "cut_by_edge", "confidence")
        }
        traces = [finding.trace for finding in group if finding.trace]
        regions = Regions.gathered([finding.outline for finding in group])
        joined = Traces.joined(traces) if traces else None
        parts.append(size_regions(regions, joined, given, scale, travel_deg))
    defects = sorted((d for part in parts for d in part.defects), key=lambda d: d.defect_id)
    for defect, finding in zip(defects, sorted(findings, key=lambda f: f.defect_id), strict=True):
        defect.category, defect.origin, defect.note = finding.category, finding.origin, finding.note
        defect.gauge_mm = finding.gauge_mm
    branches = sorted((b for part in parts for b in part.branches), key=lambda b: b.defect_id)
    return Measurement(defects, branches)


def _as_reported(reported: Measurement, scale: Scale | None, is_rescaled: bool) -> Measurement:
    """Copies. Without a trace, another scale can only be applied as it is at the defect."""
    (defect,) = reported.defects
    if not is_rescaled or scale is None:
        return Measurement([replace(defect)], [replace(branch) for branch in reported.branches])
    mm_per_px = math.sqrt(scale.mm2_per_px(np.array([defect.marked_xy()]))[0])
    branches = [_rescaled(branch, mm_per_px, scale) for branch in reported.branches]
    for branch in branches:
        branch.profile = np.hstack([branch.profile[:, :4], mm_per_px * branch.profile[:, 2:4]])
    return Measurement([_rescaled(defect, mm_per_px, scale)], branches)


def _rescaled(row: _Row, mm_per_px: float, scale: Scale) -> _Row:
    row = replace(row)
    for name in (field.name for field in fields(row)):
        stem, _, unit = name.rpartition("_")
        if unit in ("mm", "mm2") and (in_px := getattr(row, f"{stem}_px", None)) is not None:
            in_mm = in_px * mm_per_px ** (1 + (unit == "mm2"))
            if stem.endswith("_uncertainty"):
                width_mm = getattr(row, name.replace("_uncertainty", ""))
                in_mm = math.hypot(in_mm, scale.relative_uncertainty * width_mm)
            setattr(row, name, in_mm)
    return row
