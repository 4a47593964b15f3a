"""Reading a stored survey, and correcting it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crackkit.batch.inputs import Paths, find_inputs
from crackkit.errors import CrackkitError
from crackkit.io.read import IMAGE_SUFFIXES
from crackkit.outputs.settings import OutputSettings
from crackkit.outputs.sized import size_image
from crackkit.outputs.survey import image_results
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.store.run_file import is_survey
from crackkit.store.sources import relocate
from crackkit.structures.defects import Branch
from crackkit.structures.records import Candidates, Correction, Decisions, Finding, ImageRecord
from crackkit.structures.regions import Regions, find_regions, join_runs
from crackkit.structures.results import Survey
from crackkit.structures.scale import Scale
from crackkit.workflows.retracing import traced_findings

_ADDED_MASK_VALUES = (128, 64, 192, 96, 160, 32, 224, *range(250, 0, -1))


def open_survey(folder: str | Path, *, photos: Paths | None = None) -> "StoredSurvey":
    """Open a result folder of `inspect` or `measure`, from any release.

    Args:
        folder: The result folder.
        photos: Where the photos are, if they have moved. Only measuring a crack needs its photo.

    Raises:
        CrackkitError: If it is no such folder, or a run is using it.

    Example:
        survey = crackkit.open_survey("results")
        image, crack = survey.widest()
        survey.reject(image.image, crack.defect_id)
        crackkit.report("results")
    """
    with opened_folder(Path(folder)) as opened:
        if not is_survey(opened.run):
            command = opened.run["command"]
            raise CrackkitError(f"{folder} is from `{command}`, which outlines no defects.")
        if photos is not None:
            relocate(opened.database, find_inputs(photos, IMAGE_SUFFIXES))
            opened.database.commit()
        return StoredSurvey(opened.path, list(image_results(opened)))


class StoredSurvey(Survey):
    """A survey whose defects can be looked into and corrected.

    Each correction is stored at once, and shows in `images`. The folder's tables and pictures
    follow at the next `crackkit.report`. Nothing is held open between calls. An image is named as
    in the tables, and a mask is a (height, width) array of it in which zero is background. Every
    method raises `CrackkitError` for an image or a defect that the survey lacks.
    """

    def record(self, image: str) -> ImageRecord:
        """An image's scale, time and place, and its findings with their outlines and traces."""
        with self._editing(image) as edit:
            return edit.record

    def branches(self, image: str) -> list[Branch]:
        """The branches of an image's cracks, with their width profiles."""
        with self._editing(image) as edit:
            return size_image(edit.record, OutputSettings.of(edit.folder.run)).branches

    def corrections(self) -> list[Correction]:
        """All that were ever made, the undone ones too, oldest first."""
        with opened_folder(self.folder) as folder:
            return folder.database.corrections()

    def accept(self, image: str, defect_id: int) -> int:
        """Confirm a defect, so that it stays whatever a later model finds.

        Returns:
            The correction's id, as do all the methods that make one.
        """
        return self._change(image, defect_id, "accept", lambda _, f: [replace(f, status="found")])

    def reject(self, image: str, defect_id: int) -> int:
        """Take a defect out of every output, and keep later inspections from finding it again."""
        return self._change(
            image, defect_id, "reject", lambda _, f: [replace(f, status="rejected")]
        )

    def set_note(self, image: str, defect_id: int, note: str) -> int:
        """Give a defect a remark, for the column `note`."""
        return self._change(image, defect_id, "set_note", lambda _, f: [replace(f, note=note)])

    def set_category(self, image: str, defect_id: int, category: str) -> int:
        """Give a defect another category, which may be a new one, and measure it as such."""
        return self._change(
            image, defect_id, "set_category", lambda edit, f: edit.measured(category, f.outline, f)
        )

    def set_outline(self, image: str, defect_id: int, mask: np.ndarray) -> int:
        """Give a defect other pixels, and measure it again.

        If the mask has several regions, the largest keeps the id, and the others become defects.
        """
        return self._change(
            image,
            defect_id,
            "set_outline",
            lambda edit, f: edit.measured(f.category, edit.regions_of(mask), f),
        )

    def measure_again(self, image: str, defect_id: int) -> int:
        """Measure one defect afresh from its outline and its photo, as this release does."""
        return self._change(
            image, defect_id, "measure_again", lambda e, f: e.measured(f.category, f.outline, f)
        )

    def add_defect(self, image: str, mask: np.ndarray, category: str = "crack") -> int:
        """Add and measure a defect for each region of a mask."""
        with self._editing(image) as edit:
            added = edit.measured(category, edit.regions_of(mask))
            return self._store(edit, "add_defect", Decisions(added))

    def set_scale(self, image: str, scale: float | Scale) -> int:
        """Give one image its own scale, in millimetres per pixel. It goes before the run's."""
        own = scale if isinstance(scale, Scale) else Scale.uniform(scale, "person")
        with self._editing(image) as edit:
            return self._store(edit, "set_scale", Decisions(scale=own))

    def set_gauge(self, image: str, defect_id: int, gauge_mm: float | None) -> int:
        """Note the width that was read on site with a crack gauge; None takes it away."""
        return self._change(
            image, defect_id, "set_gauge", lambda _, f: [replace(f, gauge_mm=gauge_mm)]
        )

    def mark_checked(self, image: str) -> int:
        """Say that a person has checked the whole image, which accepts all that is found."""
        with self._editing(image) as edit:
            accepted = [
                replace(f, origin="person", replaces=f.replaces or (f.category, _pixels_of(f)))
                for f in edit.record.findings
                if f.status == "found"
            ]
            return self._store(edit, "mark_checked", Decisions(accepted, checked=True))

    def exclude(self, image: str, mask: np.ndarray) -> int:
        """Shut out a part of an image, such as the sky or a neighbour's wall."""
        with self._editing(image) as edit:
            return self._store(edit, "exclude", Decisions(excluded=edit.regions_of(mask)))

    def undo(self, correction_id: int | None = None) -> int:
        """Take back a correction: by default, the latest one that still stands."""
        made = self.corrections()
        undone = {correction.undoes for correction in made}
        standing = [c for c in made if c.undoes is None and c.correction_id not in undone]
        chosen = [c for c in standing if correction_id in (None, c.correction_id)]
        if not chosen:
            raise CrackkitError(f"{self.folder} has no such correction to undo.")
        last = chosen[-1]
        for later in standing:
            is_same = later.image == last.image and set(later.defect_ids) & set(last.defect_ids)
            if is_same and later.correction_id > last.correction_id:
                raise CrackkitError(
                    f"Correction {later.correction_id} builds on it. Undo that first."
                )
        with self._editing(last.image) as edit:
            return self._store(edit, "undo", Decisions(), undoes=last.correction_id)

    @contextmanager
    def _editing(self, image: str) -> Iterator["_Edit"]:
        with opened_folder(self.folder) as folder:
            entry, record = folder.database.entry(image), folder.database.record(image)
            if entry is None or record is None:
                raise CrackkitError(f"{self.folder} has no result for an image named {image}.")
            yield _Edit(folder, entry, record)

    def _change(
        self,
        image: str,
        defect_id: int,
        action: str,
        changed: Callable[["_Edit", Finding], list[Finding]],
    ) -> int:
        with self._editing(image) as edit:
            before = next((f for f in edit.record.findings if f.defect_id == defect_id), None)
            if before is None:
                raise CrackkitError(f"{image} has no defect {defect_id}.")
            found_as, ever = before.replaces or (before.category, _pixels_of(before))
            first, *others = changed(edit, before)
            claim = found_as, Regions.union([ever, first.outline])
            versions = [replace(first, origin="person", replaces=claim), *others]
            return self._store(edit, action, Decisions(versions))

    def _store(
        self,
        edit: "_Edit",
        action: str,
        decided: Decisions,
        undoes: int | None = None,
    ) -> int:
        database, name = edit.folder.database, edit.entry.name
        correction_id = database.correct(edit.entry, action, decided, undoes)
        # Before the commit, so that nothing is stored that cannot be measured.
        result = size_image(
            database.record(name) or edit.record, OutputSettings.of(edit.folder.run)
        )
        database.commit()
        self.images[:] = (result.result if old.image == name else old for old in self.images)
        return correction_id


def _pixels_of(finding: Finding) -> Regions:
    """Its outline or, if it was migrated without one, its box."""
    if finding.outline.count or finding.reported is None:
        return finding.outline
    (box,) = finding.reported.defects
    rows, ones = box.top_px + np.arange(box.box_height_px), np.ones(box.box_height_px, int)
    return join_runs(rows, box.left_px * ones, (box.left_px + box.box_width_px) * ones)


@dataclass(frozen=True)
class _Edit:
    """One image of a survey that is held open."""

    folder: ResultFolder
    entry: Entry
    record: ImageRecord

    def regions_of(self, mask: np.ndarray) -> Regions:
        if np.shape(mask) != self.record.shape:
            raise CrackkitError(
                f"The mask has the shape {np.shape(mask)}, but {self.record.name} has "
                f"{self.record.shape} when upright. Draw it on that."
            )
        return find_regions(np.ascontiguousarray(mask, bool))

    def measured(
        self, category: str, regions: Regions, before: Finding | None = None
    ) -> list[Finding]:
        """A person's findings for the regions. The largest comes first, in place of `before`."""
        if not regions.count:
            raise CrackkitError("There is no outline to measure. To remove a defect, reject it.")
        if not category.strip():
            raise CrackkitError("A category needs a name, such as crack or spalling.")
        ranks = np.argsort(np.argsort(-regions.areas_px(), kind="stable"))
        ids = self.folder.database.next_defect_id(self.entry.name) + ranks - bool(before)
        if before:
            ids[ranks == 0] = before.defect_id
        found = Candidates.of(regions, self.record.shape)
        classes = self.folder.run["settings"]["crack_classes"]
        findings = traced_findings(self.entry, self.record, category, found, ids, classes, "person")
        value = self._mask_value(category)
        findings = [
            replace(findings[k], replaces=(category, findings[k].outline), mask_value=value)
            for k in np.argsort(ranks)
        ]
        if before:
            is_cut = before.cut_by_edge if regions is before.outline else findings[0].cut_by_edge
            kept = {"note": before.note, "confidence": before.confidence, "cut_by_edge": is_cut}
            findings[0] = replace(findings[0], **kept)  # type: ignore[arg-type]
        return findings

    def _mask_value(self, category: str) -> int | None:
        """For a category that the model lacks, a grey level that run.json then lists."""
        run = self.folder.run
        if "mask_values" not in run or category in run["mask_values"]:
            return None
        added = run.setdefault("added_mask_values", {})
        if category not in added:
            taken = {*run["mask_values"].values(), *added.values()}
            added[category] = next(value for value in _ADDED_MASK_VALUES if value not in taken)
            self.folder.write_run()
        return int(added[category])
