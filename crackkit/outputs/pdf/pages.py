"""What surrounds the text on each page: the running head, the footer and the page's number."""

from typing import Any

from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Frame, PageTemplate
from reportlab.platypus.flowables import NullDraw

from crackkit.outputs.pdf.fonts import REGULAR
from crackkit.outputs.pdf.layout import MARGIN_PT, QUIET, TEXT_WIDTH_PT


class NumberedCanvas(Canvas):
    """The pages' numbers are forms, which are filled in once their count is known."""

    running_head: Flowable | None = None

    def save(self) -> None:
        """Called by ReportLab."""
        count = self.getPageNumber() - 1
        for number in range(1, count + 1):
            self.beginForm(f"page{number}")
            self.setFont(REGULAR, 8.5)
            self.setFillColor(QUIET)
            self.drawRightString(A4[0] - MARGIN_PT, 9 * mm, f"Page {number} of {count}")
            self.endForm()
        super().save()


class RunningHead(NullDraw):
    """Heads the pages that follow, so that a table which runs on still names its photo."""

    _ZEROSIZE = True

    def __init__(self, text: Flowable | None) -> None:
        super().__init__()
        self._text = text

    def draw(self) -> None:
        """Called by ReportLab."""
        self.canv.running_head = self._text


def page_template(footer: Flowable) -> PageTemplate:
    """An A4 page with this footer, for a `NumberedCanvas`."""

    def surround(canvas: NumberedCanvas, _: Any) -> None:
        if (head := canvas.running_head) is not None:
            head.wrapOn(canvas, TEXT_WIDTH_PT, MARGIN_PT)
            head.drawOn(canvas, MARGIN_PT, A4[1] - MARGIN_PT + mm)
        height_pt = footer.wrapOn(canvas, TEXT_WIDTH_PT - 30 * mm, MARGIN_PT)[1]
        footer.drawOn(canvas, MARGIN_PT, 12 * mm - height_pt)
        canvas.doForm(f"page{canvas.getPageNumber()}")

    margins = {f"{side}Padding": MARGIN_PT for side in ("left", "right", "top", "bottom")}
    return PageTemplate(frames=[Frame(0, 0, *A4, **margins)], onPage=surround, pagesize=A4)
