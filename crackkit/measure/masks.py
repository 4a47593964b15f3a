"""Measuring one mask that is held in memory, with no files written."""

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.imaging.quality import photo_quality
from crackkit.measure.sizes import size_regions
from crackkit.measure.tracing import trace_cracks
from crackkit.structures.defects import Measurement
from crackkit.structures.regions import Regions, find_regions
from crackkit.structures.scale import Scale

MAX_DEFECTS = 200_000


def measure_mask(
    mask: np.ndarray,
    photo: np.ndarray | None = None,
    *,
    mm_per_px: float | Scale | None = None,
    category: str = "crack",
    is_crack: bool = True,
    travel_deg: float = 0,
    min_area_px: int = 1,
) -> Measurement:
    """Measure each connected defect of a mask.

    Args:
        mask: (height, width), in which zero is background.
        photo: The same in uint8 grey or RGB. With it, crack widths come from the photo.
        mm_per_px: A number, or a `Scale`. Without it, sizes are in pixels.
        category: The name that the defects get.
        is_crack: If false, defects get a perimeter and caliper sizes, and no length or widths.
        travel_deg: The direction of travel, clockwise from the top of the photo.
        min_area_px: Smaller defects are left out.

    Raises:
        CrackkitError: If a shape is wrong, or the mask has over 200,000 separate regions.
    """
    if mask.ndim != 2 or not mask.size:
        raise CrackkitError(f"A mask has the shape (height, width), but this one has {mask.shape}.")
    if photo is not None and (photo.shape[:2] != mask.shape or photo.dtype != np.uint8):
        raise CrackkitError(
            f"The photo must be uint8 and, like its mask, {mask.shape[1]}x{mask.shape[0]} px; "
            f"it is {photo.dtype} and {photo.shape[1]}x{photo.shape[0]}. Use the labelled photo."
        )
    scale = mm_per_px if isinstance(mm_per_px, Scale | None) else Scale.uniform(mm_per_px)
    regions = find_regions(np.ascontiguousarray(mask, bool))
    regions = regions.only(regions.areas_px() >= min_area_px)
    require_countable(regions)
    if not regions.count:
        return Measurement()
    traces = quality = None
    if is_crack:
        if photo is not None:
            photo = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
            quality = photo_quality(photo)
        traces = trace_cracks(regions, regions.picture(mask.shape), photo, quality)
    given = {
        "defect_id": 1 + np.arange(regions.count),
        "category": np.full(regions.count, category, object),
        "cut_by_edge": regions.touch_edge((mask.shape[0], mask.shape[1])),
    }
    return size_regions(regions, traces, given, scale, travel_deg)


def require_countable(regions: Regions) -> None:
    """Raise `CrackkitError` if there are more regions than any survey of defects has."""
    if regions.count > MAX_DEFECTS:
        raise CrackkitError(
            f"The mask has {regions.count:,} separate regions, over the limit of "
            f"{MAX_DEFECTS:,}. Leave out the specks with --min-area-px."
        )
