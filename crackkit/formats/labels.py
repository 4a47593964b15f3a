"""The checks that every label format shares, and their outlines and bitmaps as masks."""

import unicodedata
from collections.abc import Iterable
from io import BytesIO
from typing import Any

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.formats import rle
from crackkit.io.read import MAX_MEGAPIXELS, read_mask_values

# A label map is (height, width) uint8: 0 is background, k the k-th class, and this is unknown.
IGNORED = 255

Json = dict[str, Any]
Segmentation = list[list[float]] | dict[str, Any]  # COCO's polygons or RLE


def check_shape(shape: tuple[int, int]) -> None:
    """Raise ValueError if an image of (height, width) `shape` is empty or too large to read."""
    height, width = shape
    if min(height, width) < 1 or height * width > MAX_MEGAPIXELS * 10**6:
        raise ValueError(
            f"its image is {width}x{height} px; the limit is {MAX_MEGAPIXELS} megapixels"
        )


def category_name(label: object) -> str:
    """A `label` with its spaces and accents in one form. An empty one raises ValueError."""
    if label is None or not (name := " ".join(str(label).split())):
        raise ValueError("a shape or category has no name")
    return unicodedata.normalize("NFC", name)


def checked_points(points: Any, shape: tuple[int, int]) -> np.ndarray:
    """A shape's points as (n, 2) floats.

    Args:
        points: Pairs of x and y, nested or flat.
        shape: The image's (height, width).

    Raises:
        ValueError: If they are not numbers, or lie far outside the image. The rasteriser's memory
            grows with the distance of a stray point.
    """
    coordinates = np.asarray(points, float)
    if coordinates.size % 2 or (coordinates.ndim > 1 and coordinates.shape[-1] != 2):
        raise ValueError("a shape's coordinates are not pairs of x and y")
    if not coordinates.size or not np.isfinite(coordinates).all():
        raise ValueError("a shape has no points, or a coordinate that is not a number")
    if abs(coordinates).max() > 10 * max(shape) + 1000:
        raise ValueError("a shape has points far outside the image")
    return coordinates.reshape(-1, 2)


def placed_png(png: bytes, corner_xy: np.ndarray, shape: tuple[int, int]) -> rle.Rle:
    """The pixels of a small mask that a label file holds as a PNG.

    Args:
        png: The mask, which is cut at half its highest value.
        corner_xy: Where its top left corner lies, which may be fractional or off the image.
        shape: The image's (height, width).

    Raises:
        ValueError: If it cannot be read.
    """
    try:
        values = np.atleast_3d(read_mask_values(BytesIO(png))).max(axis=2)
    except CrackkitError as error:
        raise ValueError("a mask shape does not hold a readable PNG") from error
    left, top = np.rint(corner_xy).astype(int)
    return rle.from_patch(values > values.max() / 2, left, top, shape)


def rasterise(segmentations: Iterable[Segmentation], shape: tuple[int, int]) -> np.ndarray:
    """The union of COCO segmentations, as a boolean mask.

    Args:
        segmentations: Each is a list of polygons, or RLE.
        shape: The image's (height, width).
    """
    parts = [
        rle.from_polygons([checked_points(p, shape).ravel().tolist() for p in outline], shape)
        if isinstance(outline, list)
        else rle.checked(outline, shape)
        for outline in segmentations
    ]
    return rle.decoded(rle.union(parts, shape))
