"""What a run returns."""

from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from crackkit.measure import Defect


@dataclass
class ImageResult:
    image: str
    error: str | None = None
    defects: list[Defect] = field(default_factory=list)
    width_px: int | None = None
    height_px: int | None = None
    mm_per_px: float | None = None
    scale_source: str | None = None
    overlay: str | None = None  # the picture's path inside the result folder

    @property
    def status(self) -> str:
        return "ok" if self.error is None else "error"

    def totals(self) -> dict[str, float | None]:
        """None where the image failed, or for millimetres where it has no scale."""
        totals: dict[str, float | None] = {}
        for unit, area, known in (
            ("px", "area_px", not self.error),
            ("mm", "area_mm2", self.mm_per_px),
        ):
            for name, combine in ((f"length_{unit}", sum), (f"max_width_{unit}", max), (area, sum)):
                values = [v for defect in self.defects if (v := getattr(defect, name)) is not None]
                unmeasured = self.defects and not values
                totals[name] = combine(values or [0]) if known and not unmeasured else None
        return totals


@dataclass
class Survey:
    folder: Path
    images: list[ImageResult]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def defects(self) -> list[Defect]:
        return [defect for image in self.images for defect in image.defects]

    @property
    def cracks(self) -> list[Defect]:
        return [defect for defect in self.defects if defect.length_px is not None]

    @property
    def failed(self) -> list[ImageResult]:
        return [image for image in self.images if image.error is not None]

    @property
    def unit(self) -> str:
        """`mm` if the run has a scale, else `px`."""
        return "mm" if any(image.mm_per_px for image in self.images) else "px"

    def crack_length(self) -> float:
        """Of all images, in `unit`."""
        return float(sum(map(attrgetter(f"length_{self.unit}"), self.cracks)))

    def widest(self) -> tuple[ImageResult, Defect] | None:
        """The widest crack and its image."""
        width = f"max_width_{self.unit}"
        cracks = ((i, d) for i in self.images for d in i.defects if getattr(d, width) is not None)
        return max(cracks, key=lambda c: getattr(c[1], width), default=None)
