"""The choices that `inspect` and `measure` share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.measure.bands import WidthBands
from crackkit.measure.scale import Scale
from crackkit.scales.source import GivenScale, Photo, ScaleSource


@dataclass(frozen=True, kw_only=True)
class Options:
    scale: ScaleSource | None = None
    bands: WidthBands | None = None
    travel_deg: float = 0  # the direction of travel, clockwise from the top of the photo
    crack_classes: tuple[str, ...] = ()  # categories that are cracks though not named so
    min_area_px: int = 1
    profiles: bool = False  # also write profiles.csv

    def settled(self, mm_per_px: float | None) -> "Options":
        """Take in the `mm_per_px` shorthand, and refuse what cannot work."""
        if mm_per_px is not None and self.scale is not None:
            raise CrackkitError("Give the scale one way: mm_per_px or Options.scale, not both.")
        scale = self.scale if mm_per_px is None else GivenScale(mm_per_px)
        if not math.isfinite(self.travel_deg):
            raise CrackkitError(f"--travel-deg must be an angle, not {self.travel_deg}.")
        return replace(self, scale=scale)

    def require_scale_for_bands(self) -> None:
        if self.bands and not self.scale:
            raise CrackkitError(
                "Width bands are in millimetres. Give a scale, such as --mm-per-px."
            )

    def for_images(self, names: Sequence[str]) -> "Options":
        return replace(self, scale=self.scale and self.scale.for_images(names))

    def setting_of(self, name: str) -> str:
        return self.scale.setting_of(name) if self.scale else ""

    def scale_of(self, name: str, photo: Photo | None, own: Scale | None = None) -> Scale | None:
        """A scale that is given goes before an orthomosaic's `own`, if it applies to it."""
        if self.scale is None or (own is not None and not self.scale.covers_mosaic(name)):
            if own is None:
                self.require_scale_for_bands()
            return own
        if self.scale.needs_photo and photo is None:
            raise CrackkitError(f"{name} is too large to take a scale from. Give --mm-per-px.")
        return self.scale.scale(name, photo)

    def described(self) -> dict[str, Any]:
        """For run.json."""
        scale, bands = (part.described() if part else None for part in (self.scale, self.bands))
        return vars(self) | {"scale": scale, "bands": bands}
