"""What every source of scale offers, and the two that are the same for all photos."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.measure.scale import Scale, require_positive


@dataclass(frozen=True)
class Photo:
    path: Path
    rgb: np.ndarray


class ScaleSource(ABC):
    needs_photo: ClassVar[bool] = False

    def for_images(self, names: Sequence[str]) -> "ScaleSource":
        """Called once with every image's name, before the first `scale`."""
        return self

    def described(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, **vars(self)}

    def setting_of(self, name: str) -> str:
        """What decides one image's scale besides the image itself and `described`."""
        return ""

    def covers_mosaic(self, name: str) -> bool:
        """Whether it takes the place of this orthomosaic's georeference."""
        return not self.needs_photo

    @abstractmethod
    def scale(self, name: str, photo: Photo | None) -> Scale:
        """Raise `CrackkitError` if this image's scale cannot be known."""


@dataclass(frozen=True)
class GivenScale(ScaleSource):
    mm_per_px: float

    def __post_init__(self) -> None:
        require_positive(self.mm_per_px, "--mm-per-px")

    def scale(self, name: str, photo: Photo | None) -> Scale:
        return Scale.uniform(self.mm_per_px, "given")


@dataclass(frozen=True)
class TwoPoints(ScaleSource):
    """Two pixels of the upright photo, and how far apart they are on the surface."""

    first_xy: tuple[float, float]
    second_xy: tuple[float, float]
    distance_mm: float

    def __post_init__(self) -> None:
        require_positive(self.distance_mm, "The distance between the two points")
        if not 1 <= math.dist(self.first_xy, self.second_xy) < math.inf:
            raise CrackkitError("The two points must be at least a pixel apart. Pick them again.")

    def scale(self, name: str, photo: Photo | None) -> Scale:
        return Scale.uniform(self.distance_mm / math.dist(self.first_xy, self.second_xy), "points")
