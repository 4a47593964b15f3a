"""The new versions of defects that trimming, splitting, joining, adding and shutting out give."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.formats.rle import polygon_regions
from crackkit.imaging.outlines import rim_pixels
from crackkit.measure.snapping import Snapped, snap_crack, stroke
from crackkit.structures.records import Finding
from crackkit.structures.regions import Regions
from crackkit.structures.scale import require_positive
from crackkit.workflows.image_edit import ImageEdit, highest_id, rejected, shared_px

REACH_PX = 8.0

_REACH_LIMITS_PX = 3, 100
_SLIVER_PX = 12  # a piece that a cut leaves, and that is smaller, was not meant
_WIDEST_FACE_PX = 60  # further from the narrowest place, a near miss is another gap
_STRAIGHT_GAP_PX = 8  # a shorter gap is bridged without looking at the photo


def trimmed(edit: ImageEdit, before: Finding, cut: Regions) -> list[Finding]:
    """What is left of a defect outside `cut`."""
    if not shared_px(cut, before.outline):
        raise CrackkitError(f"That outline misses defect {before.defect_id}. Draw round the part.")
    return edit.measured(before.category, _left_of(before, cut), before)


def split(edit: ImageEdit, before: Finding, line_xy: np.ndarray) -> list[Finding]:
    """The parts of a defect on each side of a line."""
    parts = _left_of(before, stroke(line_xy, edit.record.shape))
    if parts.count < 2:
        raise CrackkitError(
            f"That line does not cut defect {before.defect_id} in two. Draw it right across, and "
            "through both sides of a loop."
        )
    return edit.measured(before.category, parts, before)


def joined(edit: ImageEdit, kept: Finding, other: Finding) -> list[Finding]:
    """One defect of both and of the gap between them, and then `other` as rejected."""
    if kept.defect_id == other.defect_id or not (kept.outline.count and other.outline.count):
        raise CrackkitError("Joining takes two different defects, both with an outline.")
    faces_xy, gap_px = _facing_pixels(kept.outline, other.outline)
    ends_xy, shape = np.array([face_xy[0] for face_xy in faces_xy]), edit.record.shape
    if kept.trace and edit.record.has_photo and gap_px > _STRAIGHT_GAP_PX:
        gap = snapped(edit, ends_xy, REACH_PX)
        bridge = [gap.outline, stroke(np.vstack([ends_xy[0], gap.course_xy, ends_xy[1]]), shape)]
    else:
        # As wide as the two faces, since a neck would bend the centreline.
        corners_xy = np.vstack(faces_xy)[:, None] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        hull_xy = cv2.convexHull(corners_xy.reshape(-1, 2).astype(np.int32))[:, 0]
        bridge = [polygon_regions(hull_xy.astype(float), shape), stroke(ends_xy, shape)]
    return _merged(edit, [kept, other], bridge)


def added_crack(edit: ImageEdit, outline: Regions, category: str) -> list[Finding]:
    """A crack that touches others of its category goes into the largest, so none counts twice."""
    touched = edit.findings_on(outline) if outline.count else []
    touched = [f for f in touched if f.category == category and f.status == "found"]
    if not touched:
        return edit.measured(category, outline)
    return _merged(edit, sorted(touched, key=lambda f: -f.outline.areas_px()[0]), [outline])


def shut_out(edit: ImageEdit, part: Regions) -> list[Finding]:
    """Defects inside the part are rejected, and those that reach into it end at its edge."""
    if not part.count:
        raise CrackkitError(f"That outline covers nothing of {edit.entry.name}. Draw it again.")
    return cut_back(edit, ((before, part) for before in edit.findings_on(part)))


def cut_back(edit: ImageEdit, cuts: Iterable[tuple[Finding, Regions]]) -> list[Finding]:
    """Each defect without its part. One of which nothing is left is rejected."""
    versions: list[Finding] = []
    for before, part in cuts:
        if part is before.outline or not (left := _left_of(before, part)).count:
            versions.append(rejected(before))
            continue
        # Nobody has said that what is left is right, so it stays in the queue.
        versions += [
            replace(rest, status=before.status, origin=before.origin, confidence=before.confidence)
            for rest in edit.measured(before.category, left, before, highest_id(versions))
        ]
    return versions


def snapped(edit: ImageEdit, clicks_xy: np.ndarray, reach_px: float) -> Snapped:
    """`snap_crack` on this image's photo."""
    require_positive(reach_px, "The reach of a click")
    inside_xy = edit.points_of(clicks_xy.clip(0, np.subtract(edit.record.shape[::-1], 1)), 2)
    with edit.view() as view:
        try:
            return snap_crack(view, inside_xy, float(np.clip(reach_px, *_REACH_LIMITS_PX)))
        except ValueError as error:
            raise CrackkitError(f"The crack cannot be followed: {error}.") from error


def _facing_pixels(first: Regions, second: Regions) -> tuple[list[np.ndarray], float]:
    """Of each, the rim's pixels where it comes nearest the other, middle first; and the gap."""
    from scipy.spatial import KDTree

    rims_xy = [np.vstack(rim_pixels(regions)).astype(float) for regions in (first, second)]
    gaps_px = [KDTree(rims_xy[1 - k]).query(rims_xy[k])[0] for k in (0, 1)]
    nearest_xy, gap_px, faces_xy = rims_xy[0][gaps_px[0].argmin()], float(gaps_px[0].min()), []
    for rim_xy, own_px in zip(rims_xy, gaps_px, strict=True):
        is_near = np.hypot(*(rim_xy - nearest_xy).T) <= gap_px + _WIDEST_FACE_PX
        face_xy = rim_xy[is_near & (own_px <= gap_px + 1)]
        faces_xy.append(face_xy[np.hypot(*(face_xy - face_xy.mean(axis=0)).T).argsort()])
    return faces_xy, gap_px


def _merged(edit: ImageEdit, parts: Sequence[Finding], more: list[Regions]) -> list[Finding]:
    """The first part takes in the others, with their notes, and further pixels."""
    kept, *others = parts
    outline = Regions.union([*(part.outline for part in parts), *more])
    first, *rest = edit.measured(kept.category, outline, kept)
    note = "; ".join(dict.fromkeys(part.note for part in parts if part.note)) or None
    gauge_mm = max((part.gauge_mm for part in parts if part.gauge_mm), default=None)
    return [replace(first, note=note, gauge_mm=gauge_mm), *rest, *map(rejected, others)]


def _left_of(finding: Finding, cut: Regions) -> Regions:
    left = finding.outline.without(cut)
    return left.only(left.areas_px() >= _SLIVER_PX)
