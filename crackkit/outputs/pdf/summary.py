"""The PDF's opening pages, its list of images, and its place to sign."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any

from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.shapes import Drawing, String
from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Image, KeepTogether, Spacer

from crackkit.outputs import wording
from crackkit.outputs.colours import category_rgb, css
from crackkit.outputs.details import ReportDetails
from crackkit.outputs.failures import plain_failure
from crackkit.outputs.overview import Overview
from crackkit.outputs.page import figure
from crackkit.outputs.pdf.fonts import REGULAR
from crackkit.outputs.pdf.layout import TEXT_WIDTH_PT, Layout, table
from crackkit.structures.results import ImageResult, Totals

_MOST_NAMED = 100  # of the failed images, and of the poor ones
_ROWS_AT_ONCE = 250  # splitting a table over pages takes time that grows with its square


def summary(
    layout: Layout, overview: Overview, details: ReportDetails, logo: bytes | None
) -> Iterator[Flowable]:
    """The job, the headline figures, the quantities, what is missing, and the method."""
    totals = overview.totals
    if logo:
        yield Image(BytesIO(logo), 60 * mm, 20 * mm, kind="proportional", hAlign="RIGHT")
        yield Spacer(0, 3 * mm)
    yield layout.text(wording.title_of(details), "title")
    yield from layout.pairs(wording.job_rows(details))
    yield from layout.heading("Summary")
    yield layout.text(wording.standing(overview))
    yield from layout.pairs(_headlines(overview))
    yield from (layout.text(caution, "warning") for caution in wording.cautions(totals))
    yield from _quantities(layout, overview)
    if totals.failed:
        yield from layout.heading(f"Not examined: {len(totals.failed):,}")
        yield from _some(layout, [plain_failure(i.image, i.error or "") for i in totals.failed])
    if overview.doubtful:
        yield from layout.heading(f"Too poor to judge: {len(overview.doubtful):,}")
        yield layout.text(wording.POOR_PHOTOS)
        yield from _some(layout, [f"{name}: {quality}" for name, quality in overview.doubtful])
    yield from layout.heading("How it was measured")
    yield from layout.pairs(wording.method_rows(overview), "cell")


def register(layout: Layout, images: Sequence[list[Any]], unit: str) -> Iterator[Flowable]:
    """The list of images, from the rows that `register_row` makes."""
    columns = [("Image", 68, False), ("Defects", 17, True), ("Possible", 18, True)]
    columns += [
        (f"Length,\n{unit}", 20, True),
        (f"Widest,\n{unit}", 28, True),
        ("Remarks", 29, False),
    ]
    for first in range(0, len(images), _ROWS_AT_ONCE):
        some = images[first : first + _ROWS_AT_ONCE]
        yield table(columns, [[layout.text(name, "cell"), *cells] for name, *cells in some])


def register_row(image: ImageResult, survey_unit: str) -> list[Any]:
    """An image's cells in the list of images, as plain text."""
    if image.error is not None:
        return [image.image, *[figure(None)] * 4, "not examined"]
    unit, totals = image.unit, Totals([image])
    own_unit = "" if unit == survey_unit else f" {unit}"
    widest = totals.widest and wording.width_text(totals.widest[1], "max", unit) + own_unit
    return [
        image.image,
        *(f"{len(defects):,}" for defects in (image.defects, image.possible)),
        figure(totals.crack_length) + own_unit,
        widest or figure(None),
        "\n".join(wording.image_marks(image)),
    ]


def signatures(layout: Layout, details: ReportDetails) -> Flowable:
    """Lines for the inspector and for whoever approves the report."""
    columns = [("", 2, False), ("Name", 4, False), ("Signature", 4, False), ("Date", 2, False)]
    rows = [
        ["Inspected by", layout.text(details.inspector[:200], "cell"), "", ""],
        ["Approved by", "", "", ""],
    ]
    lines = table(columns, rows, ("TOPPADDING", (0, 1), (-1, -1), 12 * mm))
    return KeepTogether([layout.text("Signatures", "heading"), lines])


def _headlines(overview: Overview) -> list[tuple[str, str]]:
    totals, unit = overview.totals, overview.totals.unit
    images = f"{totals.examined:,} examined, {totals.with_defects:,} with defects"
    rows = [("Images", images + f", {len(totals.failed):,} not examined" * bool(totals.failed))]
    if totals.examined:
        length = f"{figure(totals.crack_length)} {unit}"
        rows.append(("Defects", f"{totals.defects:,}, with {length} of crack"))
    if totals.widest:
        image, crack = totals.widest
        width = wording.width_text(crack, "max", unit)
        gauge = "" if crack.gauge_mm is None else f" (gauge {figure(crack.gauge_mm)} mm)"
        rows.append(
            ("Widest crack", f"{width} {unit}{gauge}: no. {crack.defect_id} in {image.image}")
        )
    return rows


def _quantities(layout: Layout, overview: Overview) -> Iterator[Flowable]:
    unit, which = overview.totals.unit, overview.deciding_width
    if quantities := overview.quantities():
        yield from layout.heading("Quantities by band")
        yield layout.text(f"{wording.standard_of(overview)}.")
        columns = [("Width band", 2, False), (f"Cracks, by {which} width", 1.2, True)]
        columns += [(f"Stretches, {unit}", 1, True)]
        rows = [
            [layout.swatches([(q.name, q.colour)]), f"{q.count:,}", figure(q.length)]
            for q in quantities
        ]
        count, length = sum(q.count for q in quantities), sum(q.length for q in quantities)
        yield table(columns, [*rows, ["All", f"{count:,}", figure(length)]])
    if overview.histogram():
        yield from (Spacer(0, 3 * mm), _histogram(overview))
    if areas := wording.area_totals(overview.totals):
        yield from layout.heading("Area defects")
        rows = [
            [layout.swatches([(name, css(category_rgb(name)))]), f"{count:,}", area]
            for name, count, area in areas
        ]
        yield table([("Kind", 2, False), ("Places", 1.2, True), ("Area", 1, True)], rows)


def _histogram(overview: Overview) -> Flowable:
    bars, chart = overview.histogram(), VerticalBarChart()
    colours = list(dict.fromkeys(colour for bar in bars for colour, _ in bar.parts))
    chart.x, chart.y, chart.height = 14 * mm, 10 * mm, 26 * mm
    chart.width = min(TEXT_WIDTH_PT - chart.x - 5 * mm, 18 * mm * len(bars))
    chart.data = [[dict(bar.parts).get(colour, 0) for bar in bars] for colour in colours]
    chart.bars.strokeColor = None
    for number, colour in enumerate(colours):
        chart.bars[number].fillColor = HexColor(colour)
    chart.categoryAxis.style, chart.valueAxis.valueMin = "stacked", 0
    chart.categoryAxis.categoryNames = [f"{bar.high:g}" for bar in bars]
    chart.categoryAxis.labels.dx = chart.width / len(bars) / 2  # under each bar's upper edge
    chart.valueAxis.valueSteps = sorted({0, max(bar.count for bar in bars)})
    chart.valueAxis.valueMax = max(bar.count for bar in bars)
    for axis in (chart.categoryAxis, chart.valueAxis):
        axis.labels.fontName, axis.labels.fontSize = REGULAR, 8
    title = f"Number of cracks by {overview.deciding_width} width, {overview.totals.unit}"
    font = {"fontName": REGULAR, "fontSize": 8}
    lowest = String(chart.x, chart.y - 13, f"{bars[0].low:g}", textAnchor="middle", **font)
    return Drawing(TEXT_WIDTH_PT, 38 * mm, chart, lowest, String(chart.x, mm, title, **font))


def _some(layout: Layout, lines: Sequence[str]) -> Iterator[Flowable]:
    yield from (layout.text(line, "cell") for line in lines[:_MOST_NAMED])
    if len(lines) > _MOST_NAMED:
        yield layout.text(f"{len(lines) - _MOST_NAMED:,} more are in images.csv.", "quiet")
