"""The look of the PDF: its paragraphs, tables and swatches."""

from collections.abc import Iterable, Sequence
from typing import Any

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import CondPageBreak, Flowable, Paragraph, Table

from crackkit.outputs.pdf.fonts import BOLD, REGULAR, Fonts

MARGIN_PT = 15 * mm
TEXT_WIDTH_PT = A4[0] - 2 * MARGIN_PT
INK, QUIET, RULE = "#1c2329", "#59636e", "#c3c9d0"

_CELL_PT = 8.5


def _style(size_pt: float, font: str = REGULAR, **more: Any) -> ParagraphStyle:
    settings = {"fontName": font, "fontSize": size_pt, "leading": 1.3 * size_pt, "textColor": INK}
    return ParagraphStyle("", **settings | more)


_STYLES = {
    "title": _style(20, BOLD, spaceAfter=8),
    "heading": _style(12, BOLD, spaceBefore=14, spaceAfter=5),
    "name": _style(11, BOLD, spaceBefore=12, spaceAfter=2),
    "body": _style(9.5, spaceAfter=4),
    "label": _style(9.5, BOLD),
    "warning": _style(9.5, backColor="#fff4d6", borderPadding=4, spaceBefore=9, spaceAfter=9),
    "quiet": _style(_CELL_PT, textColor=QUIET, spaceBefore=2, spaceAfter=4),
    "cell": _style(_CELL_PT),
}


class Layout:
    """Makes the parts of one document. All text from a user or a file goes through `text`."""

    def __init__(self) -> None:
        self._fonts = Fonts()

    def text(self, text: str, style: str = "body") -> Flowable:
        """A paragraph of plain text, in one of the styles above."""
        return Paragraph(self._fonts.markup(text), _STYLES[style])

    def heading(self, text: str, room_pt: float = 35 * mm) -> list[Flowable]:
        """A heading, which starts a new page unless that much room is left."""
        return [CondPageBreak(room_pt), self.text(text, "heading")]

    def swatches(self, named_colours: Iterable[tuple[str, str]], style: str = "cell") -> Flowable:
        """Names, each after a square of its colour."""
        parts = (
            f'<font backColor="{colour}">&nbsp;&nbsp;&nbsp;</font>&nbsp;{self._fonts.markup(name)}'
            for name, colour in named_colours
        )
        return Paragraph(" &nbsp; ".join(parts), _STYLES[style])

    def pairs(self, rows: Sequence[tuple[str, str]], style: str = "body") -> list[Flowable]:
        """Labels, each beside its text, which may run over several pages."""
        cells = [[self.text(label, "label"), self.text(text, style)] for label, text in rows]
        commands = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
        widths = [34 * mm, TEXT_WIDTH_PT - 34 * mm]
        return [Table(cells, widths, style=commands, splitInRow=1)] if cells else []


def table(
    columns: Sequence[tuple[str, float, bool]], rows: Sequence[Sequence[Any]], *more: Any
) -> Flowable:
    """A table across the page, whose heading is repeated on the next.

    Args:
        columns: Each one's heading, its share of the width, and whether it holds figures.
        rows: Of flowables, or of figures as strings.
        more: Further commands of a `TableStyle`.
    """
    headings, shares, are_figures = zip(*columns, strict=True)
    commands = [
        ("FONT", (0, 0), (-1, -1), REGULAR, _CELL_PT, 1.3 * _CELL_PT),
        ("FONT", (0, 0), (-1, 0), BOLD, _CELL_PT, 1.3 * _CELL_PT),
        ("TEXTCOLOR", (0, 0), (-1, -1), INK),
        ("VALIGN", (0, 1), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
        *((f"{side}PADDING", (0, 0), (-1, -1), 3) for side in ("LEFT", "RIGHT")),
        *((f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")),
        *(("ALIGN", (k, 0), (k, -1), "RIGHT") for k, figures in enumerate(are_figures) if figures),
        *(
            ("LEFTPADDING", (k, 0), (k, -1), 8)
            for k in range(1, len(columns))
            if not are_figures[k]
        ),
        *more,
    ]
    widths = [TEXT_WIDTH_PT * share / sum(shares) for share in shares]
    return Table(
        [headings, *rows], widths, style=commands, repeatRows=1, spaceBefore=4, spaceAfter=4
    )


def grid(cells: Sequence[Any], per_row: int) -> list[Flowable]:
    """Pictures with their captions, side by side."""
    commands = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
    rows = (cells[first : first + per_row] for first in range(0, len(cells), per_row))
    return [Table([row], TEXT_WIDTH_PT / per_row, style=commands, hAlign="LEFT") for row in rows]
