"""What measuring returns. docs/results.md defines each field; None means "does not apply"."""

from dataclasses import dataclass, field, fields
from enum import IntEnum

import numpy as np


class WidthBasis(IntEnum):
    """How the width at a station was got. docs/results.md explains each."""

    MEASURED = 0
    BRIDGED = 1
    BREAK_OUT = 2
    UPPER_BOUND = 3
    NOT_MEASURED = 4


@dataclass(kw_only=True, slots=True)
class Sizes:
    """What defects and branches both have."""

    length_px: float | None = None
    mean_width_px: float | None = None
    max_width_px: float | None = None
    area_px: float | None = None
    length_mm: float | None = None
    mean_width_mm: float | None = None
    max_width_mm: float | None = None
    area_mm2: float | None = None
    width_band: str | None = None
    crack_type: str | None = None
    direction_deg: float | None = None
    median_width_px: float | None = None
    p95_width_px: float | None = None
    median_width_mm: float | None = None
    p95_width_mm: float | None = None
    max_width_x_px: float | None = None
    max_width_y_px: float | None = None
    mean_width_uncertainty_px: float | None = None
    max_width_uncertainty_px: float | None = None
    mean_width_uncertainty_mm: float | None = None
    max_width_uncertainty_mm: float | None = None
    width_is_upper_bound: bool | None = None
    width_source: str | None = None
    photo_width_share: float | None = None
    mask_mean_width_px: float | None = None

    def area(self, unit: str) -> float | None:
        """Its area in the square of `unit`, which is `mm` or `px`."""
        return self.area_mm2 if unit == "mm" else self.area_px


@dataclass(kw_only=True, slots=True)
class Defect(Sizes):
    """One connected defect: a row of defects.csv or of possible.csv."""

    defect_id: int
    category: str
    cut_by_edge: bool
    left_px: int
    top_px: int
    box_width_px: int
    box_height_px: int
    branch_count: int | None = None
    junction_count: int | None = None
    perimeter_px: float | None = None
    max_caliper_px: float | None = None
    min_caliper_px: float | None = None
    perimeter_mm: float | None = None
    max_caliper_mm: float | None = None
    min_caliper_mm: float | None = None
    confidence: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    quality: str | None = None
    longitudinal_length_px: float | None = None
    transverse_length_px: float | None = None
    diagonal_length_px: float | None = None
    longitudinal_length_mm: float | None = None
    transverse_length_mm: float | None = None
    diagonal_length_mm: float | None = None
    break_out_width_px: float | None = None
    break_out_width_mm: float | None = None
    break_out_x_px: float | None = None
    break_out_y_px: float | None = None
    origin: str | None = None
    note: str | None = None
    gauge_mm: float | None = None
    unique_id: str | None = None
    photo_count: int = 1
    unique_length_px: float | None = None
    unique_length_mm: float | None = None
    unique_area_px: float | None = None
    unique_area_mm2: float | None = None

    def unique_area(self, unit: str) -> float | None:
        """The part of its area that no other photo's row counts, in the square of `unit`."""
        return self.unique_area_mm2 if unit == "mm" else self.unique_area_px

    def count_part(self, part: float) -> None:
        """Set the `unique_` sizes to that share of the whole ones."""
        for name in ("length_px", "length_mm", "area_px", "area_mm2"):
            if (size := getattr(self, name)) is not None:
                setattr(self, f"unique_{name}", size if part == 1 else size * part)

    @property
    def is_repeat(self) -> bool:
        """Whether other photos' rows count all of it."""
        return self.photo_count > 1 and not (self.unique_length_px or self.unique_area_px)

    def marked_xy(self) -> tuple[float, float]:
        """A crack's widest point, or else the middle of the box."""
        if self.max_width_x_px is not None and self.max_width_y_px is not None:
            return self.max_width_x_px, self.max_width_y_px
        across_px, down_px = (self.box_width_px - 1) / 2, (self.box_height_px - 1) / 2
        return self.left_px + across_px, self.top_px + down_px


DEFECT_COLUMNS = list(dict.fromkeys(["defect_id", "category", *(f.name for f in fields(Defect))]))


@dataclass(kw_only=True, slots=True)
class Branch(Sizes):
    """A stretch of crack between tips and junctions: a row of branches.csv, with its profile."""

    defect_id: int
    branch_id: int
    # Columns as in PROFILE_COLUMNS; a row per station. Millimetres are NaN without a scale.
    profile: np.ndarray = field(repr=False, compare=False)
    readings: np.ndarray = field(repr=False, compare=False)  # a `WidthBasis` per station
    quality: str | None = None


def has_sound_width(crack: Defect | Branch) -> bool:
    """Whether its width may set a band or a headline: it has one, and not from a poor photo."""
    return crack.max_width_px is not None and not crack.quality


PROFILE_COLUMNS = ("x_px", "y_px", "distance_px", "width_px", "distance_mm", "width_mm")


@dataclass
class Measurement:
    """The defects of one mask, and the branches of those that are cracks."""

    defects: list[Defect] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)


@dataclass(frozen=True)
class BandLength:
    """All the stretches of one crack that lie in one band: a row of bands.csv."""

    defect_id: int
    width_band: str
    length_mm: float | None
    length_px: float
    unique_length_mm: float | None
    unique_length_px: float
