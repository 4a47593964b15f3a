"""Every correction that a person can make to a stored survey."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crackkit.errors import CrackkitError
from crackkit.io.views import View, opened_view
from crackkit.outputs.settings import OutputSettings
from crackkit.outputs.sized import size_image
from crackkit.overlaps.counting import count_once, other_views
from crackkit.scales.rectangle import rectangle_scale
from crackkit.scales.ruler import ruler_scale
from crackkit.store.database import Database
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.structures.records import Correction, Decisions, Finding
from crackkit.structures.scale import Scale, require_positive
from crackkit.workflows import reshaping
from crackkit.workflows.image_edit import ImageEdit, rejected, version_of


class _Included(NamedTuple):
    """What a correction does in another image."""

    edit: ImageEdit
    action: str
    decided: Decisions
    undoes: int | None = None


class SurveyEditor(ABC):
    """Each correction is stored at once, and its method returns its id.

    The folder's tables and pictures follow at the next `crackkit.report`. Nothing is held open
    between calls. An image is named as in the tables. Points are pairs of x and y in pixels of the
    upright photo. A part of an image is a list of a polygon's corners, or a (height, width) mask in
    which zero is background. Every method raises `CrackkitError` for an image or a defect that the
    survey lacks, and then stores nothing.
    """

    folder: Path

    def corrections(self) -> list[Correction]:
        """All that were ever made, the undone ones too, oldest first."""
        with self._held() as folder:
            return folder.database.corrections()

    def accept(self, image: str, defect_id: int) -> int:
        """Confirm a defect, or a possible one. It then counts, whatever a later model finds."""
        return self._set(image, defect_id, "accept", status="found")

    def reject(self, image: str, defect_id: int) -> int:
        """Take a defect out of every output, and keep later inspections from finding it again.

        Overlapping photos lose the stretch that this row shows, and keep the rest, which is
        measured again. Their rows that a person has decided on stay whole.
        """
        with self._editing(image) as edit:
            finding, included = edit.finding(defect_id), []
            for name, parts in other_views(edit.folder, image, finding):
                other = self._edit_of(edit.folder, name)
                cuts = [(own, part) for own, part in parts if own.origin != "person"]
                if versions := reshaping.cut_back(other, cuts):
                    included.append(_Included(other, "reject_repeat", Decisions(versions)))
            return self._store(edit, "reject", Decisions([rejected(finding)]), included=included)

    def set_note(self, image: str, defect_id: int, note: str) -> int:
        """Give a defect a remark, for the column `note`."""
        return self._set(image, defect_id, "set_note", note=note or None)

    def set_gauge(self, image: str, defect_id: int, gauge_mm: float | None) -> int:
        """Note the width that was read on site with a crack gauge; None takes it away."""
        if gauge_mm is not None:
            require_positive(gauge_mm, "A gauge reading in millimetres")
        return self._set(image, defect_id, "set_gauge", gauge_mm=gauge_mm)

    def set_category(self, image: str, defect_id: int, category: str) -> int:
        """Give a defect another category, which may be a new one, and measure it as such."""
        return self._change(
            image, defect_id, "set_category", lambda edit, f: edit.measured(category, f.outline, f)
        )

    def set_outline(self, image: str, defect_id: int, mask: ArrayLike) -> int:
        """Give a defect other pixels, and measure it again.

        If they form several regions, the largest keeps the id, and the others become defects.
        """
        return self._change(
            image,
            defect_id,
            "set_outline",
            lambda edit, f: edit.measured(f.category, edit.regions_of(mask), f),
        )

    def trim(self, image: str, defect_id: int, part: ArrayLike) -> int:
        """Cut off whatever of a defect lies in a part of the image, and measure the rest."""
        return self._change(
            image, defect_id, "trim", lambda e, f: reshaping.trimmed(e, f, e.regions_of(part))
        )

    def split(self, image: str, defect_id: int, line_xy: ArrayLike) -> int:
        """Cut a defect along a line of two or more points. The largest part keeps the id."""
        return self._change(
            image, defect_id, "split", lambda e, f: reshaping.split(e, f, e.points_of(line_xy, 2))
        )

    def join(self, image: str, defect_id: int, other_id: int) -> int:
        """Make one defect of two, with the first's id. Between cracks, the photo shows the way."""
        return self._change(
            image, defect_id, "join", lambda e, f: reshaping.joined(e, f, e.finding(other_id))
        )

    def measure_again(self, image: str, defect_id: int) -> int:
        """Measure one defect afresh from its outline and its photo, as this release does."""
        return self._change(
            image, defect_id, "measure_again", lambda e, f: e.measured(f.category, f.outline, f)
        )

    def add_defect(self, image: str, mask: ArrayLike, category: str = "crack") -> int:
        """Add and measure a defect for each region of a part of the image."""
        with self._editing(image) as edit:
            added = edit.measured(category, edit.regions_of(mask))
            return self._store(edit, "add_defect", Decisions(added))

    def add_crack(
        self,
        image: str,
        points_xy: ArrayLike,
        category: str = "crack",
        reach_px: float = reshaping.REACH_PX,
    ) -> int:
        """Add and measure the crack that runs near a few points. It extends one that it touches.

        Args:
            image: Its name.
            points_xy: Two or more, in order from one end to the other.
            category: One that is measured as a crack.
            reach_px: How far from the crack a point may be; at least a tenth of its width.
        """
        with self._editing(image) as edit:
            outline = reshaping.snapped(edit, edit.points_of(points_xy, 2), reach_px).outline
            added = reshaping.added_crack(edit, outline, category)
            return self._store(edit, "add_crack", Decisions(added))

    def crack_course(
        self, image: str, points_xy: ArrayLike, reach_px: float = reshaping.REACH_PX
    ) -> np.ndarray:
        """The (n, 2) points that `add_crack` would follow. Nothing is stored."""
        with self._editing(image) as edit:
            return reshaping.snapped(edit, edit.points_of(points_xy, 2), reach_px).course_xy

    def exclude(self, image: str, part: ArrayLike) -> int:
        """Shut out a part of an image, such as the sky. Defects then end at its edge."""
        with self._editing(image) as edit:
            regions = edit.regions_of(part)
            decided = Decisions(reshaping.shut_out(edit, regions), excluded=regions)
            return self._store(edit, "exclude", decided)

    def mark_checked(self, image: str, is_checked: bool = True) -> int:
        """Say that a person has checked a whole image, or take that back.

        Checking accepts the defects that count and rejects the possible ones. What a later
        inspection finds there besides is only possible.
        """
        with self._editing(image) as edit:
            versions = []
            if is_checked:
                record = edit.whole()
                counted = size_image(record, OutputSettings.of(edit.folder.run)).findings
                versions += [version_of(f, f) for f in counted if f.origin != "person"]
                ids = {finding.defect_id for finding in counted}
                others = (f for f in record.findings if f.defect_id not in ids)
                versions += [rejected(f) for f in others if f.status != "rejected"]
            action = "mark_checked" if is_checked else "mark_unchecked"
            return self._store(edit, action, Decisions(versions, checked=is_checked))

    def set_scale(self, image: str, scale: float | Scale) -> int:
        """Give one image its own scale, in millimetres per pixel. It goes before the run's."""
        own = scale if isinstance(scale, Scale) else Scale.uniform(scale, "person")
        with self._editing(image) as edit:
            return self._store(edit, "set_scale", Decisions(scale=own))

    def scale_by_ruler(self, image: str, points_xy: ArrayLike, distance_mm: float) -> int:
        """Give an image the scale of a ruler in it, from two marks that are so far apart.

        If even ticks run between the points, their spacing gives the scale, so the points need
        only be near the marks.
        """
        with self._editing(image) as edit, edit.view() as view:
            scale = ruler_scale(view, edit.points_of(points_xy, 2, 2), distance_mm)
            return self._store(edit, "set_scale", Decisions(scale=scale))

    def scale_by_rectangle(
        self,
        image: str,
        points_xy: ArrayLike,
        sides_mm: tuple[float, float],
        is_covering: bool = False,
    ) -> int:
        """Give an image scale and perspective from a card or a tile that lies in the surface.

        Args:
            image: Its name.
            points_xy: The four corners, in order round it.
            sides_mm: From the first corner to the second, and from the second to the third.
            is_covering: Whether to leave out what was found on it, as on a printed card.
        """
        with self._editing(image) as edit, edit.view() as view:
            corners_xy = edit.points_of(points_xy, 4, 4)
            scale = rectangle_scale(view, corners_xy, sides_mm, is_covering=is_covering)
            return self._store(edit, "set_scale", Decisions(scale=scale))

    def undo(self, correction_id: int | None = None) -> int:
        """Take back a correction: by default, the latest one that still stands."""
        with self._held() as folder:
            database = folder.database
            last = next(iter(database.standing_corrections(most=1)), None)
            chosen = last if correction_id is None else database.correction(correction_id)
            if chosen is None or not _can_be_undone(database, chosen):
                raise CrackkitError(f"{self.folder} has no such correction to undo.")
            included = [
                _Included(self._edit_of(folder, own.image), "undo", Decisions(), own.correction_id)
                for own in database.corrections(after=chosen.correction_id)
                if own.part_of == chosen.correction_id
                and database.record(own.image, only=())
                and _can_be_undone(database, own)
            ]
            edit = self._edit_of(folder, chosen.image)
            return self._store(edit, "undo", Decisions(), chosen.correction_id, included=included)

    def _held(self) -> AbstractContextManager[ResultFolder]:
        return opened_folder(self.folder, may_be_read_only=True)

    def _opened_view(self, path: Path, is_mosaic: bool) -> AbstractContextManager[View]:
        return opened_view(path, is_mosaic)

    def _edit_of(self, folder: ResultFolder, image: str) -> ImageEdit:
        entry, record = folder.database.entry(image), folder.database.record(image, only=())
        if entry is None or record is None:
            raise CrackkitError(f"{self.folder} has no result for an image named {image}.")
        return ImageEdit(folder, entry, record, self._opened_view)

    @contextmanager
    def _editing(self, image: str) -> Iterator[ImageEdit]:
        with self._held() as folder:
            yield self._edit_of(folder, image)

    def _set(self, image: str, defect_id: int, action: str, **values: Any) -> int:
        return self._change(
            image, defect_id, action, lambda _, f: [version_of(f, replace(f, **values))]
        )

    def _change(
        self,
        image: str,
        defect_id: int,
        action: str,
        changed: Callable[[ImageEdit, Finding], list[Finding]],
    ) -> int:
        with self._editing(image) as edit:
            return self._store(edit, action, Decisions(changed(edit, edit.finding(defect_id))))

    def _store(
        self,
        edit: ImageEdit,
        action: str,
        decided: Decisions,
        undoes: int | None = None,
        remembered: Any = None,
        included: Sequence[_Included] = (),
    ) -> int:
        edit.folder.require_writable()
        database = edit.folder.database
        correction_id = database.correct(edit.entry, action, decided, undoes, remembered)
        for own in included:
            database.correct(
                own.edit.entry, own.action, own.decided, own.undoes, part_of=correction_id
            )
        count_once(edit.folder, scales_stay=decided.scale is None and undoes is None)
        self._measure_stored(edit, correction_id)
        database.commit()
        return correction_id

    @abstractmethod
    def _measure_stored(self, edit: ImageEdit, correction_id: int) -> None:
        """Take in the corrections from this one on.

        Called before the commit, so that nothing is stored that cannot be measured.
        """


def _can_be_undone(database: Database, chosen: Correction) -> bool:
    """Whether it still stands. Raises `CrackkitError` if a later one builds on it."""
    standing = database.standing_corrections(chosen.image)
    if chosen not in standing:
        return False
    for later in standing[: standing.index(chosen)]:
        if set(later.defect_ids) & set(chosen.defect_ids):
            raise CrackkitError(
                f"Correction {later.correction_id} builds on it. Undo that first, in {later.image}."
            )
    return True
