"""One stored image while it is being corrected: its defects, its photo, and new versions."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from crackkit.errors import CrackkitError
from crackkit.formats.rle import polygon_regions
from crackkit.io.views import View
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder
from crackkit.structures.records import Candidates, Finding, ImageRecord
from crackkit.structures.regions import Regions, find_regions, join_runs
from crackkit.workflows.retracing import ViewOpener, photo_view, traced_findings

_ADDED_MASK_VALUES = (128, 64, 192, 96, 160, 32, 224, *range(250, 0, -1))


@dataclass(frozen=True)
class ImageEdit:
    """Only the defects that are asked for are read, so that a mosaic is as quick as a photo.

    Attributes:
        folder: The survey, which is held open.
        entry: Where the image came from.
        record: Corrected, but without its findings.
        open_view: Takes the arguments of `opened_view`.
    """

    folder: ResultFolder
    entry: Entry
    record: ImageRecord
    open_view: ViewOpener

    def whole(self, only: Collection[int] | None = None) -> ImageRecord:
        """The corrected record as it is now, with all its findings or `only` these."""
        return self.folder.database.record(self.entry.name, only=only) or self.record

    def finding(self, defect_id: int) -> Finding:
        """Raises `CrackkitError` if there is none with this id."""
        if not (findings := self.whole([defect_id]).findings):
            raise CrackkitError(f"{self.entry.name} has no defect {defect_id}.")
        return findings[0]

    def findings_on(self, regions: Regions) -> list[Finding]:
        """Those that are not rejected and share a pixel with the regions."""
        near = self.whole(self.folder.database.defect_ids_near(self.entry.name, regions)).findings
        return [f for f in near if f.status != "rejected" and shared_px(regions, f.outline)]

    @contextmanager
    def view(self) -> Iterator[View]:
        """The photo. Raises `CrackkitError` if it is not where it was."""
        with photo_view(self.entry, self.record, self.open_view) as view:
            yield view

    def points_of(self, points_xy: ArrayLike, least: int, most: int | None = None) -> np.ndarray:
        """As (n, 2) floats, without repeats. They may lie a little outside the image."""
        try:
            points = np.array(points_xy, float)
        except (ValueError, TypeError):
            points = np.empty(0)
        if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
            raise CrackkitError("Give points as pairs of x and y, in pixels of the upright photo.")
        points = points[np.append(True, np.diff(points, axis=0).any(axis=1))[: len(points)]]
        if not least <= len(points) <= (most or len(points)):
            raise CrackkitError(f"That takes {least}{'' if most else ' or more'} different points.")
        if abs(points).max() > 10 * max(self.record.shape):
            raise CrackkitError(f"A point lies far outside {self.entry.name}. Pick it again.")
        return points

    def regions_of(self, part: ArrayLike) -> Regions:
        """What a mask, or a list of a polygon's corners, covers."""
        shape = self.record.shape
        if isinstance(part, np.ndarray) and part.shape == shape:
            return find_regions(np.ascontiguousarray(part, bool))
        if isinstance(part, np.ndarray) and part.shape[1:] != (2,):
            raise CrackkitError(
                f"The mask has the shape {part.shape}, but {self.record.name} has "
                f"{shape} when upright. Draw it on that."
            )
        try:
            return polygon_regions(self.points_of(part, 3) + 0.5, shape)
        except ValueError as error:
            raise CrackkitError(f"In {self.entry.name}, {error}. Outline less at once.") from error

    def measured(
        self, category: str, regions: Regions, before: Finding | None = None, taken: int = 0
    ) -> list[Finding]:
        """A person's findings for the regions. The largest comes first.

        Args:
            category: Theirs.
            regions: Whatever lies in the part that is shut out is left off.
            before: The finding whose place the largest takes.
            taken: The highest id that this correction has given out so far.
        """
        is_same = before is not None and regions is before.outline
        if self.record.excluded is not None and regions.count:
            regions = regions.without(self.record.excluded)
        if not regions.count:
            raise CrackkitError(
                "There is no outline to measure: it is empty, off the photo, or shut out. To "
                "remove a defect, reject it."
            )
        if not (category := " ".join(category.split())):
            raise CrackkitError("A category needs a name, such as crack or spalling.")
        database, name = self.folder.database, self.entry.name
        ranks = np.argsort(np.argsort(-regions.areas_px(), kind="stable"))
        ids = max(database.next_defect_id(name), taken + 1) + ranks - bool(before)
        if before:
            ids[ranks == 0] = before.defect_id
        findings = traced_findings(
            self.entry,
            self.record,
            category,
            Candidates.of(regions, self.record.shape),
            ids,
            self.folder.run["settings"]["crack_classes"],
            "person",
            blur_px=database.blur_px(name),
            open_view=self.open_view,
        )
        value = self._mask_value(category)
        first, *others = (
            replace(findings[k], replaces=(category, findings[k].outline), mask_value=value)
            for k in np.argsort(ranks)
        )
        if before:
            first = replace(
                first,
                note=before.note,
                gauge_mm=before.gauge_mm,
                confidence=before.confidence,
                cut_by_edge=before.cut_by_edge if is_same else first.cut_by_edge,
            )
            first = version_of(before, first)
        return [first, *others]

    def _mask_value(self, category: str) -> int | None:
        """For a category that the model lacks, a grey level that run.json then lists."""
        run = self.folder.run
        if "mask_values" not in run or category in run["mask_values"]:
            return None
        added = run.setdefault("added_mask_values", {})
        if category not in added:
            self.folder.require_writable()
            taken = {*run["mask_values"].values(), *added.values()}
            added[category] = next(value for value in _ADDED_MASK_VALUES if value not in taken)
            self.folder.write_run()
        return int(added[category])


def version_of(before: Finding, after: Finding) -> Finding:
    """`after` as a person's, with a claim to all the pixels that the defect has ever had."""
    found_as, ever = before.replaces or (before.category, _pixels_of(before))
    claim = ever if after.outline is before.outline else Regions.union([ever, after.outline])
    return replace(after, origin="person", replaces=(found_as, claim))


def rejected(finding: Finding) -> Finding:
    """The version of a finding that counts nowhere."""
    return version_of(finding, replace(finding, status="rejected"))


def highest_id(findings: Sequence[Finding]) -> int:
    """0 if there are none."""
    return max((finding.defect_id for finding in findings), default=0)


def shared_px(regions: Regions, other: Regions) -> int:
    """How many pixels are in both."""
    return int(regions.shared_px(other)[1].sum()) if regions.count and other.count else 0


def _pixels_of(finding: Finding) -> Regions:
    """Its outline or, if it was migrated without one, its box."""
    if finding.outline.count or finding.reported is None:
        return finding.outline
    (box,) = finding.reported.defects
    rows, ones = box.top_px + np.arange(box.box_height_px), np.ones(box.box_height_px, int)
    return join_runs(rows, box.left_px * ones, (box.left_px + box.box_width_px) * ones)
