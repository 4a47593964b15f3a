"""Choosing what goes into the PDF, in bounded time and memory, and writing the file."""

import heapq
import mmap
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reportlab import rl_config
from reportlab.lib.units import inch, mm
from reportlab.platypus import BaseDocTemplate, Flowable
from reportlab.platypus.doctemplate import LayoutError

from crackkit import __version__
from crackkit.errors import CrackkitError
from crackkit.io.files import replacing
from crackkit.outputs import wording
from crackkit.outputs.details import ReportDetails, logo_png
from crackkit.outputs.overview import Overview
from crackkit.outputs.pdf import summary
from crackkit.outputs.pdf.fonts import REGULAR
from crackkit.outputs.pdf.layout import Layout, grid
from crackkit.outputs.pdf.pages import NumberedCanvas, page_template
from crackkit.outputs.pdf.photos import SMALL_PER_ROW, PhotoPages
from crackkit.outputs.pdf.pictures import Pictures
from crackkit.outputs.results import restored
from crackkit.store.database import Database, Entry
from crackkit.store.folder import ResultFolder
from crackkit.structures.results import ImageResult

# ReportLab holds a whole document in memory.
MOST_LARGE, MOST_SMALL, MOST_LISTED = 500, 300, 2000

_FINE_UP_TO = 100  # photos; more are made coarser, so that the file can still be sent
_FOOTER_LETTERS = 120
_CREATOR = "crackkit"


def require_replaceable(path: Path) -> None:
    """Raise a `CrackkitError` unless the path is new, or an unsigned PDF that crackkit wrote."""
    if path.suffix.lower() != ".pdf" or path.is_dir():
        raise CrackkitError(f"{path} is no name for a PDF. Give one such as report.pdf.")
    if not path.exists() or not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # Signing or annotating a PDF appends to it, or writes it anew.
        marks = f"/Creator ({_CREATOR} ".encode(), b"ReportLab"
        is_ours = content.find(marks[0]) >= 0 and content.find(marks[1], 0, 100) >= 0
        is_ours &= content.find(b"\n%%EOF") == content.rfind(b"\n%%EOF")
    if not is_ours:
        raise CrackkitError(
            f"{path} is not as crackkit wrote it, and may be signed. Move it, or give another name."
        )


def write_pdf(path: Path, folder: ResultFolder, overview: Overview, details: ReportDetails) -> None:
    """Write the report from the stored results, which must be up to date.

    Raises:
        CrackkitError: If a name cannot be printed, or the file cannot be written.
    """
    layout = Layout()
    title = wording.title_of(details)
    footer = " · ".join(" ".join(text.split()) for text in (title, details.structure) if text)
    page = page_template(layout.text(footer[:_FOOTER_LETTERS], "quiet"))
    was_ascii, rl_config.useA85 = rl_config.useA85, 0  # which is slow, and a quarter larger
    try:
        with tempfile.TemporaryDirectory() as scratch, replacing(path) as part:
            story = list(_story(folder, overview, details, layout, Path(scratch)))
            document = BaseDocTemplate(
                str(part),
                pageTemplates=[page],
                title=title,
                author=details.inspector,
                subject=details.structure,
                creator=f"{_CREATOR} {__version__}",
                lang="en",
                initialFontName=REGULAR,
            )
            document.build(story, canvasmaker=NumberedCanvas)
    except OSError as error:
        raise CrackkitError(
            f"{path} cannot be written ({error.strerror}). Close the program that has it open, "
            "free some space, or give another name."
        ) from error
    except LayoutError as error:
        raise CrackkitError(
            f"{path} was not written, since a name is too long for a page. Shorten it."
        ) from error
    finally:
        rl_config.useA85 = was_ascii


def _story(
    folder: ResultFolder, overview: Overview, details: ReportDetails, layout: Layout, scratch: Path
) -> Iterator[Flowable]:
    database, totals = folder.database, overview.totals
    logo = logo_png(folder.path / details.logo) if details.logo else None
    yield from summary.summary(layout, overview, details, logo)
    rows, large, small = _chosen(database, totals.unit)
    yield from layout.heading("Images")
    if more := totals.examined + len(totals.failed) - len(rows):
        yield layout.text(f"These are the first {len(rows):,}; {more:,} more are in images.csv.")
    if totals.overlapping:
        yield layout.text("Each length here leaves out what another image counts.")
    yield from summary.register(layout, rows, totals.unit)

    dots_per_inch, quality = (280, 80) if len(large) <= _FINE_UP_TO else (170, 65)
    pages = PhotoPages(folder, overview, layout, Pictures(scratch, dots_per_inch / inch, quality))
    yield from pages.maps()
    flagged = totals.with_defects + totals.only_possible
    if len(large) < flagged:
        text = (
            f"Of the {flagged:,} images with defects or possible ones, the {len(large):,} with the "
            "widest cracks or the largest areas are shown. The totals count them all."
        )
        yield layout.text(text, "warning")
    for entry in large:
        yield from pages.large(entry)
    if small:
        yield from layout.heading("Images in which nothing was found", 90 * mm)
        if len(small) < (sound := totals.examined - flagged):
            yield layout.text(f"These are the first {len(small):,} of {sound:,}.")
        yield from grid([pages.small(image) for image in small], SMALL_PER_ROW)
    yield summary.signatures(layout, details)


def _chosen(
    database: Database, unit: str
) -> tuple[list[list[Any]], list[Entry], list[ImageResult]]:
    """The rows of the list of images, those to show large, and those to show small."""
    rows: list[list[Any]] = []
    small: list[ImageResult] = []
    entries, widths, areas = [], [], []
    for entry, stored in database.results():
        image, _ = restored(entry, stored)
        if len(rows) < MOST_LISTED:
            rows.append(summary.register_row(image, unit))
        if image.defects or image.possible:
            entries.append(entry)
            widths.append((bool(image.defects), image.totals()[f"max_width_{unit}"] or 0))
            patches = (d for d in image.defects if d.perimeter_px is not None)
            areas.append(sum(patch.area(unit) or 0 for patch in patches))
        elif image.error is None and len(small) < MOST_SMALL:
            small.append(image)
    places = range(len(entries))
    # Widths and areas cannot be ranked together, so area defects get a share of their own.
    by_area = [k for k in heapq.nlargest(MOST_LARGE // 3, places, areas.__getitem__) if areas[k]]
    by_width = heapq.nlargest(MOST_LARGE, places, widths.__getitem__)
    shown = list(dict.fromkeys(by_area + by_width))[:MOST_LARGE]
    return rows, [entries[k] for k in sorted(shown)], small
