"""What every source of scale offers, and the two that are the same for all photos."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.structures.scale import Scale, require_positive

Shapes = Iterable[tuple[str, tuple[int, int]]]  # names, each with its upright (height, width)

PICKING_PX = 2  # how far from its mark a point may be picked


@dataclass(frozen=True)
class Photo:
    """A photo's file, and its upright pixels as (height, width, 3) RGB."""

    path: Path
    rgb: np.ndarray

    @property
    def sides_px(self) -> tuple[int, int]:
        """The longer side, then the shorter."""
        return max(self.rgb.shape[:2]), min(self.rgb.shape[:2])


class ScaleSource(ABC):
    """A way to know each image's scale. `needs_photo` says whether it reads the photo."""

    needs_photo: ClassVar[bool] = False

    def check_shapes(self, shapes: Shapes) -> None:
        """Raise `CrackkitError` if it cannot hold for all of a run's images.

        `shapes` reads the files' headers as it is iterated, and leaves out unreadable files.
        """
        return

    def for_images(
        self, names: Sequence[str], paths: Mapping[str, Path] | None = None
    ) -> "ScaleSource":
        """Called once before the first `scale`, with every image's name and where each lies."""
        return self

    def described(self) -> dict[str, Any]:
        """The settings for run.json, which a resumed run must share."""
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
    """One scale for all images, which must be of one size, upright or on their side."""

    mm_per_px: float

    def __post_init__(self) -> None:
        require_positive(self.mm_per_px, "--mm-per-px")

    def check_shapes(self, shapes: Shapes) -> None:
        if sizes := _two_sizes(shapes):
            raise CrackkitError(
                f"One scale cannot hold for images of different sizes: {sizes}. Give each its "
                "scale with --scale-table. If they do share one, as crops of one photo do, that "
                f"table needs only the lines 'image,mm_per_px' and '*,{self.mm_per_px}'."
            )

    def scale(self, name: str, photo: Photo | None) -> Scale:
        return Scale.uniform(self.mm_per_px, "given")


@dataclass(frozen=True)
class TwoPoints(ScaleSource):
    """Two pixels of the upright photo, and how far apart they are on the surface.

    The scale goes to every image of the run, so all must be of one size and hold both points.
    """

    first_xy: tuple[float, float]
    second_xy: tuple[float, float]
    distance_mm: float

    def __post_init__(self) -> None:
        require_positive(self.distance_mm, "The distance between the two points")
        if not 1 <= math.dist(self.first_xy, self.second_xy) < math.inf:
            raise CrackkitError("The two points must be at least a pixel apart. Pick them again.")

    def check_shapes(self, shapes: Shapes) -> None:
        shapes = list(shapes)
        if sizes := _two_sizes(shapes):
            raise CrackkitError(
                f"The two points belong to one photo, but {sizes}. Run that photo alone, or give "
                "each its scale with --scale-table."
            )
        for name, (height, width) in shapes:
            for x, y in (self.first_xy, self.second_xy):
                if not (0 <= x <= width and 0 <= y <= height):
                    raise CrackkitError(
                        f"The point ({x:g}, {y:g}) lies outside {name}, which is {width}x{height} "
                        "px when upright. Pick both points on the upright photo, and run it "
                        "without the photos that are turned another way."
                    )

    def scale(self, name: str, photo: Photo | None) -> Scale:
        apart_px = math.dist(self.first_xy, self.second_xy)
        uncertainty = math.sqrt(2) * PICKING_PX / apart_px
        return Scale.uniform(self.distance_mm / apart_px, "points", uncertainty)


def _two_sizes(shapes: Shapes) -> str | None:
    """The first two images of different sizes, as a clause for a message."""
    examples: dict[tuple[int, int], str] = {}
    for name, (height, width) in shapes:
        examples.setdefault(
            (max(height, width), min(height, width)), f"{name} is {width}x{height} px"
        )
        if len(examples) > 1:
            return " and ".join(examples.values())
    return None
