"""The figures of a whole survey, which the page and the PDF both open with."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from crackkit.measure.stretches import stretch_names
from crackkit.outputs.colours import WidthClasses, css, widthless_kind
from crackkit.outputs.settings import OutputSettings
from crackkit.structures.defects import Defect, has_sound_width
from crackkit.structures.results import ImageResult, Leads, Totals

_BIN_EDGES = [round(s * 10.0**p, 6) for p in range(-3, 6) for s in (1, 1.5, 2, 3, 4, 6)]


@dataclass(frozen=True)
class Quantity:
    """A row of the table by band: how many cracks it holds, and the length of its stretches."""

    name: str
    colour: str
    count: int
    length: float


@dataclass(frozen=True)
class Bar:
    """A bar of the histogram. One that spans a band's limit has a colour and a count for each."""

    low: float
    high: float
    parts: list[tuple[str, int]]

    @property
    def count(self) -> int:
        """Of all its parts."""
        return sum(count for _, count in self.parts)


class Overview:
    """Gathers the figures an image at a time, so that the images are never all in memory.

    Args:
        run: The content of run.json.
        images: All of the survey's, failed ones too.

    Attributes:
        totals: Its headline figures.
        bands: Its width bands, if it has any.
        classes: By unit, those bands or the fixed steps.
        greatest_widths: For each unit that an image is in, its greatest width that can be trusted.
        widthless: What stands in for the band of the defects that have none.
        scales: By source, how many images have it, and their least and greatest mm per pixel.
        scale_uncertainty_percent: The greatest.
        doubtful: Each poor photo's name and quality.
        defect_counts: How many images have each number of defects.
        possible_counts: The same of possible ones.
    """

    def __init__(self, run: dict[str, Any], images: Iterable[ImageResult]) -> None:
        self.run, self.bands, self.totals = run, OutputSettings.of(run).bands, Totals()
        self.classes = {unit: WidthClasses.of(self.bands, unit) for unit in ("mm", "px")}
        self.greatest_widths: dict[str, float] = {}
        self.widthless: set[str] = set()
        self.scales: dict[str, tuple[int, float, float]] = {}
        self.scale_uncertainty_percent = 0.0
        self.doubtful: list[tuple[str, str]] = []
        self.defect_counts: Counter[int] = Counter()
        self.possible_counts: Counter[int] = Counter()
        self._bins: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        self._cracks: Counter[tuple[str, int | None]] = Counter()
        self._lengths: dict[tuple[str, str], float] = defaultdict(float)
        self._leads = Leads()
        for image in images:
            self.totals.add(image)
            if image.error is None:
                self._add_facts(image)
                self._add_defects(image)

    @property
    def deciding_width(self) -> str:
        """`mean` or `greatest`: the width that puts a whole crack in a band."""
        return "mean" if self.classes[self.totals.unit].width == "mean" else "greatest"

    def quantities(self) -> list[Quantity]:
        """The table by band, in the survey's unit. It is empty if there is no crack."""
        unit, rows = self.totals.unit, []
        classes = self.classes[unit]
        for number, name in enumerate(stretch_names(classes.bands)):
            is_band = number < len(classes.bands)
            count, length = self._cracks[unit, number], self._lengths[unit, name]
            if is_band or count or length:
                colour = css(classes.stretch_colours[number])
                rows.append(
                    Quantity(classes.names[number] if is_band else name, colour, count, length)
                )
        return rows if any(row.length for row in rows) else []

    def histogram(self) -> list[Bar]:
        """Bars from narrow to wide, in the survey's unit."""
        bins, colours = +self._bins[self.totals.unit], self.classes[self.totals.unit].colours
        edges = [edge for edge, _ in bins]
        return [
            Bar(
                _BIN_EDGES[edge - 1],
                _BIN_EDGES[edge],
                [(css(colours[k]), n) for (e, k), n in sorted(bins.items()) if e == edge],
            )
            for edge in range(min(edges, default=1), max(edges, default=0) + 1)
        ]

    def _add_facts(self, image: ImageResult) -> None:
        self.defect_counts[len(image.defects)] += 1
        self.possible_counts[len(image.possible)] += 1
        if image.quality:
            self.doubtful.append((image.image, image.quality))
        if image.scale_source and (mm_per_px := image.mm_per_px):
            count, least, most = self.scales.get(image.scale_source, (0, mm_per_px, mm_per_px))
            self.scales[image.scale_source] = count + 1, min(least, mm_per_px), max(most, mm_per_px)
            percent = image.scale_uncertainty_percent or 0
            self.scale_uncertainty_percent = max(self.scale_uncertainty_percent, percent)

    def _add_defects(self, image: ImageResult) -> None:
        unit = image.unit
        greatest = self.greatest_widths.get(unit, 0.0)
        for defect in image.defects:
            if has_sound_width(defect):
                greatest = max(greatest, getattr(defect, f"max_width_{unit}"))
            else:
                self.widthless.add(widthless_kind(defect))
        self.greatest_widths[unit] = greatest
        for row in image.bands:
            self._lengths[unit, row.width_band] += getattr(row, f"unique_length_{unit}")
        for sign, its_image, defect in self._leads.changes(image):
            self._count(defect, its_image.unit, sign)

    def _count(self, defect: Defect, unit: str, times: int) -> None:
        classes = self.classes[unit]
        self._cracks[unit, classes.stretch_number_of(defect)] += times
        if (number := classes.number_of(defect)) is not None:
            width = round(getattr(defect, f"{classes.width}_width_{unit}"), 9)
            edge = min(max(bisect.bisect_left(_BIN_EDGES, width), 1), len(_BIN_EDGES) - 1)
            self._bins[unit][edge, number] += times
