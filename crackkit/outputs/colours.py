"""The colours of widths and of categories, which pictures, pages and drawings share."""

import bisect
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crackkit.measure import Defect
from crackkit.measure.bands import WidthBands
from crackkit.measure.stretches import NOT_MEASURED
from crackkit.structures.defects import has_sound_width

Rgb = tuple[int, int, int]

_NARROW_TO_WIDE = np.array(
    [(0, 110, 255), (0, 200, 220), (40, 200, 40), (255, 215, 0), (255, 125, 0), (235, 0, 0)]
)
_CATEGORIES = ((200, 0, 255), (255, 90, 180), (120, 60, 255), (170, 0, 110), (225, 150, 255))
# Unlike the widths' colours, and unlike what each defect looks like itself.
KNOWN_AREAS: dict[str, Rgb] = {
    "spalling": (135, 60, 255),
    "rebar": (255, 130, 195),
    "corrosion": (0, 150, 135),
    "pothole": (195, 165, 255),
}
_NOT_MEASURED = (255, 0, 255)
_USUAL_LIMITS = {"mm": (0.3, 1, 3, 6, 20), "px": (3, 5, 10, 20, 40)}


@dataclass(frozen=True)
class WidthClasses:
    """The run's width bands or, without any, fixed steps, so that a colour means one thing."""

    unit: str
    width: str  # "mean" or "max": the one that puts a whole crack in a class
    limits: tuple[float, ...]  # the widest in each class but the last
    bands: tuple[str, ...]  # their names in tables
    names: tuple[str, ...]  # the same with their limits

    @classmethod
    def of(cls, bands: WidthBands | None, unit: str) -> "WidthClasses":
        """The classes for images in `unit`. Bands apply only to millimetres."""
        is_given = bands is not None and unit == "mm"
        limits = tuple(bands.limits_mm.values())[:-1] if bands and is_given else _USUAL_LIMITS[unit]
        names = ["any width"]
        if limits:
            between = (f"{low:g}\N{EN DASH}{high:g}" for low, high in pairwise(limits))
            names = [f"{n} {unit}" for n in (f"to {limits[0]:g}", *between, f"over {limits[-1]:g}")]
        short = tuple(bands.limits_mm if bands and is_given else names)
        if bands and is_given:
            names = [f"{band} ({span})" for band, span in zip(bands.limits_mm, names, strict=True)]
        return cls(unit, bands.width if bands and is_given else "max", limits, short, tuple(names))

    @cached_property
    def colours(self) -> np.ndarray:
        """(classes, 3) uint8."""
        steps = np.arange(len(_NARROW_TO_WIDE))
        wanted = np.linspace(0, steps[-1], len(self.names))
        wanted = np.ceil(wanted) if len(wanted) <= len(steps) else wanted
        columns = [np.interp(wanted, steps, channel) for channel in _NARROW_TO_WIDE.T]
        return np.column_stack(columns).astype(np.uint8)

    @cached_property
    def stretch_colours(self) -> np.ndarray:
        """(n, 3) uint8, in the order of `stretch_names`."""
        return np.vstack([self.colours, self.colours[1:], [_NOT_MEASURED]]).astype(np.uint8)

    def number_of(self, defect: Defect) -> int | None:
        """A defect's class; None if it has no width that can be trusted."""
        if not has_sound_width(defect):
            return None
        width = getattr(defect, f"{self.width}_width_{self.unit}")
        return bisect.bisect_left(self.limits, round(width, 9))

    def stretch_number_of(self, defect: Defect) -> int | None:
        """A crack's place in `stretch_names`, which tell an upper bound; None for an area."""
        if (number := self.number_of(defect)) is None:
            return None if defect.mean_width_px is None else 2 * len(self.limits) + 1
        return number + len(self.limits) * bool(number and defect.width_is_upper_bound)

    def rgb_of(self, defect: Defect) -> Rgb:
        """The colour of a defect's class or, if it has none, of its kind."""
        if (number := self.number_of(defect)) is None:
            return category_rgb(widthless_kind(defect))
        return tuple(self.colours[number].tolist())


def css(rgb: Iterable[int]) -> str:
    """A colour as `#rrggbb`."""
    return "#" + bytes(map(int, rgb)).hex()


def widthless_kind(defect: Defect) -> str:
    """What stands in for the width class of a defect that has none."""
    return defect.category if defect.mean_width_px is None else NOT_MEASURED


def category_rgb(category: str) -> Rgb:
    """For defects that have no width."""
    if category == NOT_MEASURED:
        return _NOT_MEASURED
    if category in KNOWN_AREAS:
        return KNOWN_AREAS[category]
    return _CATEGORIES[zlib.crc32(category.encode(errors="replace")) % len(_CATEGORIES)]
