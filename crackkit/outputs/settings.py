"""The settings that shape a survey's outputs, as run.json holds them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.measure.bands import WidthBands

LABEL_OUTPUTS = {"labelme": "labelme", "coco": "coco.json"}  # by format
CAD_FOLDER = "cad"
MAPS_FOLDER = "overlap-maps"
ROAD_OUTPUTS = "sections.csv", "sections.geojson", "unseen.csv", "road.html"


@dataclass(frozen=True)
class OutputSettings:
    """`Options` explains most of them.

    Attributes:
        mask_values: Each of the model's categories' grey level. Without a model, there are no
            masks and no verdicts.
        is_road: Whether `crackkit road` made the survey.
    """

    bands: WidthBands | None
    travel_deg: float
    min_area_px: int
    profiles: bool
    mask_values: dict[str, int] | None
    is_road: bool = False

    @classmethod
    def of(cls, run: dict[str, Any]) -> "OutputSettings":
        """From the content of run.json."""
        settings = run["settings"]
        bands = settings["bands"] and WidthBands.from_described(settings["bands"])
        chosen = {name: settings[name] for name in ("travel_deg", "min_area_px", "profiles")}
        return cls(bands=bands, mask_values=run.get("mask_values"), is_road="road" in run, **chosen)

    def names(self) -> list[str]:
        """The files and folders at the result folder's top."""
        has_model = self.mask_values is not None
        tables = ["images", "defects", "branches", "bands"]
        tables += ["profiles"] * self.profiles + ["verdicts", "possible"] * has_model
        others = [*["masks"] * has_model, "overlays", "close-ups", "report.html"]
        others += ["gis"] * has_model + list(ROAD_OUTPUTS if self.is_road else [MAPS_FOLDER])
        return [*(f"{table}.csv" for table in tables), *others]


def label_outputs(formats: Collection[str]) -> list[str]:
    """The names at the result folder's top of label files in these formats."""
    if unknown := set(formats) - LABEL_OUTPUTS.keys():
        raise CrackkitError(f"Labels can be written as labelme or coco, not {unknown.pop()}.")
    return [LABEL_OUTPUTS[name] for name in formats]
