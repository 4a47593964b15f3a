"""One image's labels, whichever file they came from, and the one rasteriser."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pycocotools import mask as rle_tools

from crackkit.images.read import MAX_MEGAPIXELS

# A label map is (height, width) uint8: 0 is background, k the k-th class, and this is unknown.
IGNORED = 255

Segmentation = list[list[float]] | dict[str, Any]  # COCO's polygons or RLE


@dataclass
class Labels:
    shape: tuple[int, int]
    masks: dict[str, np.ndarray] = field(default_factory=dict)  # boolean, by category
    # Lines and points have a place and a length, but no width or area.
    lines: list[tuple[str, np.ndarray]] = field(default_factory=list)

    def __post_init__(self) -> None:
        height, width = self.shape
        if min(height, width) < 1 or height * width > MAX_MEGAPIXELS * 10**6:
            raise ValueError(
                f"its image is {width}x{height} px; the limit is {MAX_MEGAPIXELS} megapixels"
            )

    def add_line(self, category: str, drawn_xy: np.ndarray) -> None:
        """`drawn_xy` counts from a pixel's corner, as labelling tools do."""
        self.lines.append((category, checked_points(drawn_xy, self.shape) - 0.5))


def category_name(label: object) -> str:
    if label is None or not (name := " ".join(str(label).split())):
        raise ValueError("a shape or category has no name")
    return name


def checked_points(points: Any, shape: tuple[int, int]) -> np.ndarray:
    """As (n, 2) floats. The rasteriser's memory grows with the distance of a stray point."""
    points_xy = np.asarray(points, float).reshape(-1, 2)
    if not points_xy.size or not (abs(points_xy) <= 10 * max(shape) + 1000).all():
        raise ValueError("a shape has no points, or points far outside the image")
    return points_xy


def rasterise(segmentations: Iterable[Segmentation], shape: tuple[int, int]) -> np.ndarray:
    """The union of COCO segmentations, as a boolean (height, width) mask."""
    mask, polygons = np.zeros(shape, bool, order="F"), []
    for segmentation in segmentations:
        if isinstance(segmentation, list):
            polygons += [
                checked_points(polygon, shape).ravel().tolist() for polygon in segmentation
            ]
        else:
            mask |= _decoded(segmentation, shape)
    if polygons:
        mask |= rle_tools.decode(rle_tools.merge(rle_tools.frPyObjects(polygons, *shape))).view(
            bool
        )
    return mask


def _decoded(rle: dict[str, Any], shape: tuple[int, int]) -> np.ndarray:
    """pycocotools trusts the runs: where they stop short it returns whatever was in memory."""
    is_packed = not isinstance(rle["counts"], list)
    if tuple(rle["size"]) == shape and (is_packed or sum(rle["counts"]) == shape[0] * shape[1]):
        rle = rle if is_packed else rle_tools.frPyObjects(rle, *shape)
        mask = rle_tools.decode(rle)
        if np.count_nonzero(mask) == rle_tools.area(rle):
            return mask.view(bool)
    raise ValueError(f"a mask's size or runs do not fit its image of {shape[1]}x{shape[0]} px")
