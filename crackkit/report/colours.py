"""The colours of widths and of categories, which pictures, pages and drawings share."""

import bisect
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crackkit.measure import Defect
from crackkit.measure.bands import WidthBands

Rgb = tuple[int, int, int]

_NARROW_TO_WIDE = np.array(
    [(0, 110, 255), (0, 200, 220), (40, 200, 40), (255, 215, 0), (255, 125, 0), (235, 0, 0)]
)
_CATEGORIES = ((200, 0, 255), (255, 90, 180), (120, 60, 255), (170, 0, 110), (225, 150, 255))
_USUAL_LIMITS = {"mm": (0.3, 1, 3, 6, 20), "px": (3, 5, 10, 20, 40)}


@dataclass(frozen=True)
class WidthClasses:
    """The run's width bands or, without any, fixed steps, so that a colour means one thing."""

    unit: str
    width: str  # "mean" or "max": the one that puts a whole crack in a class
    limits: tuple[float, ...]  # the widest in each class but the last
    names: tuple[str, ...]

    @classmethod
    def of(cls, bands: WidthBands | None, unit: str) -> "WidthClasses":
        is_given = bands is not None and unit == "mm"
        limits = tuple(bands.limits_mm.values())[:-1] if bands and is_given else _USUAL_LIMITS[unit]
        names = ["any width"]
        if limits:
            between = (f"{low:g}\N{EN DASH}{high:g}" for low, high in pairwise(limits))
            names = [f"{n} {unit}" for n in (f"to {limits[0]:g}", *between, f"over {limits[-1]:g}")]
        if bands and is_given:
            names = [f"{band} ({span})" for band, span in zip(bands.limits_mm, names, strict=True)]
        return cls(unit, bands.width if bands and is_given else "max", limits, tuple(names))

    @cached_property
    def colours(self) -> np.ndarray:
        """(classes, 3) uint8."""
        steps = np.arange(len(_NARROW_TO_WIDE))
        wanted = np.linspace(0, steps[-1], len(self.names))
        wanted = np.ceil(wanted) if len(wanted) <= len(steps) else wanted
        columns = [np.interp(wanted, steps, channel) for channel in _NARROW_TO_WIDE.T]
        return np.column_stack(columns).astype(np.uint8)

    def number_of(self, defect: Defect) -> int | None:
        width = getattr(defect, f"{self.width}_width_{self.unit}")
        return None if width is None else bisect.bisect_left(self.limits, round(width, 9))

    def rgb_of(self, defect: Defect) -> Rgb | None:
        number = self.number_of(defect)
        return None if number is None else tuple(self.colours[number].tolist())


def category_rgb(category: str) -> Rgb:
    """For defects that have no width."""
    return _CATEGORIES[zlib.crc32(category.encode(errors="replace")) % len(_CATEGORIES)]
