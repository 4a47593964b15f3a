"""A photo's part of the PDF: its picture, its defects and its close-ups."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from reportlab.lib.units import mm
from reportlab.platypus import CondPageBreak, Flowable

from crackkit.errors import CrackkitError
from crackkit.io.read import read_photo
from crackkit.io.views import opened_view
from crackkit.measure.stretches import NOT_MEASURED, stretch_names
from crackkit.outputs import wording
from crackkit.outputs.colours import category_rgb, css
from crackkit.outputs.marks import (
    CLOSE_UP_PX,
    NUMBERED_DEFECTS,
    NUMBERED_POSSIBLE,
    close_ups,
    largest,
)
from crackkit.outputs.overlap_maps import MOST_MAPS_SHOWN, overlap_maps
from crackkit.outputs.overlay import PHOTO_SIDE_PX
from crackkit.outputs.overview import Overview
from crackkit.outputs.page import figure
from crackkit.outputs.pdf.layout import QUIET, TEXT_WIDTH_PT, Layout, grid, table
from crackkit.outputs.pdf.pages import RunningHead
from crackkit.outputs.pdf.pictures import Label, Pictures
from crackkit.outputs.results import restored
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder
from crackkit.store.sources import source_of
from crackkit.structures.defects import Defect
from crackkit.structures.results import ImageResult

SMALL_PER_ROW = 3

_PICTURE_HEIGHT_PT = 150 * mm
_MOST_ROWS = 40
_MOST_REMARKED = 200  # further rows, for defects with a note or a gauge reading
_CLOSE_UPS_PER_ROW = 5
_NOTE_PART = 1500  # letters in one row, which must fit on a page
_MISSING = "Its picture is missing from the result folder."


@dataclass(frozen=True)
class PhotoPages:
    """Lays photos out from their overlays and close-ups, so it can do without the originals.

    Attributes:
        folder: The result folder.
        overview: Its figures.
        layout: The document's.
        pictures: The document's.
    """

    folder: ResultFolder
    overview: Overview
    layout: Layout
    pictures: Pictures

    def large(self, entry: Entry) -> Iterator[Flowable]:
        """An image that has defects, or possible ones."""
        image, extras = restored(entry, self.folder.database.result(entry.name))
        layout, overlay = self.layout, self._read(image.overlay)
        defects, possible = (
            _listed(image.defects, _MOST_ROWS),
            _listed(image.possible, NUMBERED_POSSIBLE),
        )
        if overlay is None:
            picture, height_pt = layout.text(_MISSING, "warning"), 0.0
        else:
            labels = _further_labels(image, [*defects, *possible])
            picture = self.pictures.fitted(overlay, TEXT_WIDTH_PT, _PICTURE_HEIGHT_PT, labels)
            height_pt = picture.height
        yield CondPageBreak(height_pt + 60 * mm)
        yield layout.text(image.image, "name")
        yield RunningHead(layout.text(f"{image.image[-90:]}, continued", "quiet"))
        yield layout.text(self._caption(image), "quiet")
        yield picture
        if image.defects:
            yield layout.swatches(self._legend(image), "quiet")
        yield self._table(image, defects, possible)
        for listed, own, name in (
            (defects, image.defects, "defects"),
            (possible, image.possible, "possible"),
        ):
            if more := len(own) - len(listed):
                yield layout.text(f"Smaller ones that are only in {name}.csv: {more:,}.", "quiet")
        yield from grid(list(self._close_ups(entry, image, extras)), _CLOSE_UPS_PER_ROW)
        yield RunningHead(None)

    def maps(self) -> Iterator[Flowable]:
        """The section with the maps of overlapping photos, if there are any."""
        layout, maps = self.layout, overlap_maps(self.folder)
        if maps:
            yield from layout.heading("Maps of overlapping photos", _PICTURE_HEIGHT_PT + 30 * mm)
            yield layout.text(wording.MAPS, "quiet")
        for path, group, photo_count in maps[:MOST_MAPS_SHOWN]:
            if (rgb := self._read(path)) is not None:
                picture = self.pictures.fitted(rgb, TEXT_WIDTH_PT, _PICTURE_HEIGHT_PT)
                yield CondPageBreak(picture.height + 10 * mm)
                yield from (picture, layout.text(wording.map_caption(group, photo_count), "quiet"))
        if len(maps) > MOST_MAPS_SHOWN:
            yield layout.text(wording.more_maps(len(maps) - MOST_MAPS_SHOWN), "quiet")

    def small(self, image: ImageResult) -> list[Flowable]:
        """A cell of a grid, for an image in which nothing was found."""
        side_pt, overlay = TEXT_WIDTH_PT / SMALL_PER_ROW - 3 * mm, self._read(image.overlay)
        text = (
            f"{image.image} ({marks})"
            if (marks := ", ".join(wording.image_marks(image)))
            else image.image
        )
        if overlay is None:
            return [self.layout.text(f"{text}. {_MISSING}", "quiet")]
        return [self.pictures.fitted(overlay, side_pt, side_pt), self.layout.text(text, "quiet")]

    def _read(self, inner_path: str | None) -> np.ndarray | None:
        try:
            return read_photo(self.folder.path / inner_path) if inner_path else None
        except CrackkitError:
            return None

    def _caption(self, image: ImageResult) -> str:
        is_old = image.image in self.overview.totals.old_pictures
        first = "Checked by a person. " * image.checked
        first += f"Too poor to judge: {image.quality}. " * bool(image.quality)
        return first + wording.image_caption(image, has_old_picture=is_old)

    def _legend(self, image: ImageResult) -> list[tuple[str, str]]:
        classes = self.overview.classes[image.unit]
        entries = (
            list(zip(classes.names, map(css, classes.colours), strict=True)) if image.bands else []
        )
        others = {row.width_band for row in image.bands} & {NOT_MEASURED}
        others |= {defect.category for defect in image.defects if defect.mean_width_px is None}
        return entries + [(name, css(category_rgb(name))) for name in sorted(others)]

    def _table(
        self, image: ImageResult, defects: Sequence[Defect], possible: Sequence[Defect]
    ) -> Flowable:
        unit, classes, text = image.unit, self.overview.classes[image.unit], self.layout.text
        listed = [*defects, *possible]
        has_gauge = any(defect.gauge_mm is not None for defect in listed)
        columns = [("No.", 11, True), ("Kind", 45, False), (f"Length,\n{unit}", 17, True)]
        columns += [(f"{which} width,\n{unit}", 28, True) for which in ("Mean", "Max")]
        columns += [("Gauge,\nmm", 16, True)] * has_gauge
        columns += [(f"Area,\n{unit}²", 21, True), ("Band", 27, False)]
        rows: list[list[Any]] = []
        commands: list[tuple[Any, ...]] = []
        for place, defect in enumerate(listed):
            is_possible, band = place >= len(defects), ""
            if is_possible:
                band = "possible"
                commands.append(("TEXTCOLOR", (0, len(rows) + 1), (-1, len(rows) + 1), QUIET))
            elif (number := classes.stretch_number_of(defect)) is not None:
                band = stretch_names(classes.bands)[number]
            if defect.perimeter_px is not None:  # it has no length and no widths
                commands.append(("SPAN", (1, len(rows) + 1), (4, len(rows) + 1)))
            rows.append(
                [
                    f"{defect.defect_id}{'?' * is_possible}",
                    text(
                        _kind(defect, unit, is_checked=not is_possible and not image.checked),
                        "cell",
                    ),
                    figure(getattr(defect, f"length_{unit}")),
                    *(wording.width_text(defect, which, unit) for which in ("mean", "max")),
                    *[figure(defect.gauge_mm)] * has_gauge,
                    figure(defect.area(unit)),
                    text(band, "cell"),
                ]
            )
            remarks = textwrap.wrap(wording.repeat_note(defect, unit) or "", _NOTE_PART)
            remarks += [f"Note: {part}" for part in textwrap.wrap(defect.note or "", _NOTE_PART)]
            for remark in remarks:
                commands.append(("SPAN", (1, len(rows) + 1), (-1, len(rows) + 1)))
                commands.append(("LINEBELOW", (0, len(rows)), (-1, len(rows)), 1, "white"))
                rows.append(["", text(remark, "cell"), *[""] * (len(columns) - 2)])
        return table(columns, rows, *commands)

    def _close_ups(
        self, entry: Entry, image: ImageResult, extras: dict[str, Any]
    ) -> Iterator[list[Flowable]]:
        cracks = {d.defect_id: d for d in image.defects if d.max_width_px is not None}
        path, ids = extras["close_ups"] or (None, [])
        column = self._read(path)
        # A photo that was not reduced has no close-ups stored, but on paper it needs them too.
        side_px = max(image.width_px or 0, image.height_px or 0)
        is_due = cracks and _CLOSE_UPS_PER_ROW * CLOSE_UP_PX < side_px <= PHOTO_SIDE_PX
        if path is None and is_due and (source := source_of(entry)):
            chosen = largest(list(cracks.values()), _CLOSE_UPS_PER_ROW)
            with opened_view(source, self.folder.database.facts(entry.name).is_mosaic) as view:
                column = close_ups(chosen, view.shape, view.read)
            ids = [crack.defect_id for crack in chosen]
        if column is None or len(column) != len(ids) * CLOSE_UP_PX:
            return
        side_pt, unit = TEXT_WIDTH_PT / _CLOSE_UPS_PER_ROW - 2.5 * mm, image.unit
        for defect_id, square in zip(ids, np.split(column, len(ids)), strict=True):
            if (crack := cracks.get(defect_id)) and crack.max_width_px:
                across = CLOSE_UP_PX * getattr(crack, f"max_width_{unit}") / crack.max_width_px
                caption = f"No. {defect_id} at its widest; view {figure(across)} {unit} wide"
                yield [
                    self.pictures.fitted(square, side_pt, side_pt),
                    self.layout.text(caption, "quiet"),
                ]


def _listed(defects: Sequence[Defect], most: int) -> list[Defect]:
    remarked = [d for d in defects if d.note or d.gauge_mm is not None][:_MOST_REMARKED]
    by_id = {defect.defect_id: defect for defect in (*largest(defects, most), *remarked)}
    return [by_id[defect_id] for defect_id in sorted(by_id)]


def _further_labels(image: ImageResult, listed: Sequence[Defect]) -> list[Label]:
    """The numbers of the listed defects that the overlay itself does not number."""
    numbered = largest(image.defects, NUMBERED_DEFECTS) + largest(image.possible, NUMBERED_POSSIBLE)
    done, possible = ({d.defect_id for d in some} for some in (numbered, image.possible))
    width_px, height_px = image.width_px or 1, image.height_px or 1
    places = ((d.defect_id, *d.marked_xy()) for d in listed if d.defect_id not in done)
    return [(f"{k}{'?' * (k in possible)}", x / width_px, y / height_px) for k, x, y in places]


def _kind(defect: Defect, unit: str, *, is_checked: bool) -> str:
    marks = (
        defect.cut_by_edge and "cut",
        defect.quality,
        is_checked and defect.origin == "person" and "checked",
    )
    kind, said = wording.kind_of(defect)[:200], ", ".join(mark for mark in marks if mark)
    if longest := getattr(defect, f"max_caliper_{unit}"):
        shortest = getattr(defect, f"min_caliper_{unit}")
        kind += f", {figure(longest)} \N{MULTIPLICATION SIGN} {figure(shortest)} {unit}"
    return f"{kind} ({said})" if said else kind
