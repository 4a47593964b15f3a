"""The choices that `inspect` and `measure` share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.measure.bands import WidthBands
from crackkit.scales.source import GivenScale, Photo, ScaleSource, Shapes
from crackkit.structures.scale import Scale


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to measure what is found.

    Attributes:
        scale: One of `crackkit.scales`. Without it, sizes are in pixels, except in orthomosaics.
        scale_error_percent: How far the scale may be off for reasons that only the user knows,
            as half a 95% interval. It is combined with the error that the scale itself reports.
        bands: From `load_bands`. They need a scale.
        travel_deg: The direction of travel, clockwise from the top of the photo.
        crack_classes: Categories that are cracks though not named so.
        min_area_px: Smaller defects are left out.
        profiles: Whether to write profiles.csv too.
    """

    scale: ScaleSource | None = None
    scale_error_percent: float = 0
    bands: WidthBands | None = None
    travel_deg: float = 0
    crack_classes: tuple[str, ...] = ()
    min_area_px: int = 1
    profiles: bool = False

    def settled(self, mm_per_px: float | None) -> "Options":
        """Take in the `mm_per_px` shorthand, and refuse what cannot work."""
        if mm_per_px is not None and self.scale is not None:
            raise CrackkitError("Give the scale one way: mm_per_px or Options.scale, not both.")
        scale = self.scale if mm_per_px is None else GivenScale(mm_per_px)
        if not math.isfinite(self.travel_deg):
            raise CrackkitError(f"--travel-deg must be an angle, not {self.travel_deg}.")
        if not 0 <= self.scale_error_percent <= 99:
            raise CrackkitError(
                f"--scale-error-percent must be from 0 to 99, not {self.scale_error_percent}."
            )
        return replace(self, scale=scale)

    def require_scale(self) -> None:
        """For a run without orthomosaics: refuse the choices that need a scale, if it has none."""
        self._require_scale_for_bands()
        if self.scale_error_percent and not self.scale:
            raise CrackkitError(
                "--scale-error-percent needs a scale. Give one, such as --mm-per-px."
            )

    def _require_scale_for_bands(self) -> None:
        if self.bands and not self.scale:
            raise CrackkitError(
                "Width bands are in millimetres. Give a scale, such as --mm-per-px."
            )

    def for_images(self, paths: Mapping[str, Path], shapes: Shapes) -> "Options":
        """Fit the scale to a run's images, by name, or refuse it if it cannot hold for them all."""
        if self.scale is None:
            return self
        self.scale.check_shapes(shapes)
        return replace(self, scale=self.scale.for_images(list(paths), paths))

    def setting_of(self, name: str) -> str:
        """What decides one image's scale besides the run's settings, such as its row in a table."""
        return self.scale.setting_of(name) if self.scale else ""

    def scale_of(self, name: str, photo: Photo | None, own: Scale | None = None) -> Scale | None:
        """An image's scale, with the stated error in its uncertainty.

        A scale that is given goes before an orthomosaic's `own`, if it applies to it.
        """
        if (scale := self._source_scale(name, photo, own)) is None:
            return None
        uncertainty = math.hypot(scale.relative_uncertainty, self.scale_error_percent / 100)
        return replace(scale, relative_uncertainty=uncertainty)

    def scale_or_failure(self, name: str, photo: Photo | None) -> tuple[Scale | None, str | None]:
        """As `scale_of`, or why there is none, for a photo that may yet take another's scale."""
        try:
            return self.scale_of(name, photo), None
        except CrackkitError as error:
            return None, str(error)

    def _source_scale(self, name: str, photo: Photo | None, own: Scale | None) -> Scale | None:
        if self.scale is None or (own is not None and not self.scale.covers_mosaic(name)):
            if own is None:
                self._require_scale_for_bands()
            return own
        if self.scale.needs_photo and photo is None:
            raise CrackkitError(f"{name} is too large to take a scale from. Give --mm-per-px.")
        return self.scale.scale(name, photo)

    def described(self) -> dict[str, Any]:
        """For run.json."""
        scale, bands = (part.described() if part else None for part in (self.scale, self.bands))
        return vars(self) | {"scale": scale, "bands": bands}
