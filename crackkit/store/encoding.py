"""Records and findings as the database's cells, and back. Nothing stored can run code."""

import base64
import json
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from crackkit.structures.defects import Branch, Defect, Measurement, Sizes
from crackkit.structures.records import Candidates, Finding, ImageRecord
from crackkit.structures.regions import Regions, join_runs
from crackkit.structures.scale import Scale
from crackkit.structures.traces import STATION, TracedCrack, Traces

FINDING_COLUMNS = "defect_id, category, status, origin, facts, outline, stations, replaces"

_PLAIN_FACTS = "cut_by_edge", "confidence", "note", "gauge_mm", "mask_value"
_NOT_IN_RECORD_TEXT = (
    *("findings", "specks", "checked", "excluded"),
    *("features", "overlap_group", "shares"),
)


def record_text(record: ImageRecord) -> str:
    """As JSON, without its findings, its specks, and what corrections and overlaps add."""
    facts = {k: v for k, v in vars(record).items() if k not in _NOT_IN_RECORD_TEXT}
    return json.dumps(facts | {"scale": record.scale and record.scale.described()})


def record_from(text: str) -> ImageRecord:
    """The reverse of `record_text`."""
    facts = json.loads(text)
    facts["shape"] = tuple(facts["shape"])
    facts["position"] = facts["position"] and tuple(facts["position"])
    facts["scale"] = facts["scale"] and Scale.from_described(facts["scale"])
    return ImageRecord(**facts)


def finding_cells(finding: Finding) -> tuple[Any, ...]:
    """In the order of `FINDING_COLUMNS`."""
    facts = {name: getattr(finding, name) for name in _PLAIN_FACTS}
    facts["category"], stations, replaces = finding.category, None, None
    if (trace := finding.trace) is not None:
        facts["trace"] = vars(trace.cracks[0]) | {"counts": trace.counts.tolist()}
        stations = trace.stations.tobytes()
    if finding.line_xy is not None:
        facts["line_xy"] = finding.line_xy.tolist()
    if finding.replaces is not None:
        facts["found_as"], replaces = finding.replaces[0], runs_bytes(finding.replaces[1])
    if (reported := finding.reported) is not None:
        facts["reported"] = [_plain(row) for row in (*reported.defects, *reported.branches)]
    labels = finding.defect_id, as_text(finding.category), finding.status, finding.origin
    return *labels, json.dumps(facts), runs_bytes(finding.outline), stations, replaces


def finding_from(cells: tuple[Any, ...]) -> Finding:
    """The reverse of `finding_cells`."""
    defect_id, _, status, origin, text, outline, stations, replaces = cells
    facts, runs = json.loads(text), _runs(outline)
    if trace := facts.get("trace"):
        counts = np.array(trace.pop("counts"))
        facts["trace"] = Traces([TracedCrack(**trace)], counts, np.frombuffer(stations, STATION))
    if "line_xy" in facts:
        facts["line_xy"] = np.array(facts["line_xy"])
    if replaces is not None:
        facts["replaces"] = facts.pop("found_as"), join_runs(*_runs(replaces))
    if "reported" in facts:
        defect, *branches = facts["reported"]
        for branch in branches:
            branch["profile"] = np.array(branch["profile"], float)
            branch["readings"] = np.array(branch["readings"], np.uint8)
        facts["reported"] = Measurement([Defect(**defect)], [Branch(**b) for b in branches])
    region = Regions(int(runs.size > 0), runs[0], runs[1], runs[2], 0 * runs[0])
    return Finding(defect_id=defect_id, status=status, origin=origin, outline=region, **facts)


def speck_cells(specks: Candidates) -> tuple[bytes, bytes]:
    """Their runs, and their confidences with whether they are cut."""
    values = np.array([specks.confidences, specks.are_cut], "<f8")
    return runs_bytes(specks.regions), values.tobytes()


def specks_from(runs: bytes, values: bytes) -> Candidates:
    """The reverse of `speck_cells`."""
    confidences, are_cut = np.frombuffer(values, "<f8").reshape(2, -1)
    return Candidates(join_runs(*_runs(runs)), confidences, are_cut > 0)


def runs_bytes(regions: Regions) -> bytes:
    """The rows, then the lefts, then the rights, as little-endian 32-bit integers."""
    return np.array([regions.rows, regions.lefts, regions.rights], "<i4").tobytes()


def meets_box(stored_runs: bytes, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether the box round what `runs_bytes` made meets another, whose limits are its own."""
    rows, lefts, rights = np.frombuffer(stored_runs, "<i4").reshape(3, -1)
    if not rows.size or rows[0] > bottom or rows[-1] < top:
        return False
    return bool(lefts.min() <= right and rights.max() >= left)


def regions_text(regions: Regions) -> str:
    """For a place in JSON."""
    return base64.b64encode(zlib.compress(runs_bytes(regions), 1)).decode()


def regions_from(text: str) -> Regions:
    """The reverse of `regions_text`."""
    return join_runs(*_runs(zlib.decompress(base64.b64decode(text))))


def as_text(name: str) -> str:
    """File names may hold bytes that are not text in any encoding, which SQLite refuses."""
    return name.encode(errors="backslashreplace").decode()


def _runs(stored: bytes) -> np.ndarray:
    return np.frombuffer(stored, "<i4").reshape(3, -1).astype(np.int64)


def _plain(row: Sizes) -> dict[str, Any]:
    values = ((field.name, getattr(row, field.name)) for field in fields(row))
    return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values if v is not None}
