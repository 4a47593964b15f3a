"""Perimeters and caliper sizes of area defects: potholes, spalls, rust."""

import cv2
import numpy as np

from crackkit.imaging.outlines import rim_pixels
from crackkit.measure.polylines import Polylines
from crackkit.structures.regions import Regions
from crackkit.structures.scale import Scale

_PIXEL_EDGES_XY = np.array([(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])


def measure_patches(regions: Regions, scale: Scale | None) -> dict[str, np.ndarray]:
    """Return columns of `Defect`, an entry per region. The perimeter is the outer one."""
    rings = [np.vstack([rim, rim[:1]]).astype(np.int32) for rim in rim_pixels(regions)]
    outlines = Polylines(np.vstack(rings).astype(float), np.array([len(ring) for ring in rings]))
    outlines = outlines.smoothed(2)
    rims_xy = [(cv2.convexHull(ring) + _PIXEL_EDGES_XY).reshape(-1, 2) for ring in rings]
    # A contour joins pixel centres. The true rim, half a pixel out, is longer by half a circle.
    columns = {"perimeter_px": outlines.lengths + np.pi, **_calipers(rims_xy, "px")}
    if scale is not None:
        mm_per_px = np.sqrt(scale.mm2_per_px(outlines.xy[outlines.firsts]))
        lengths_mm = Polylines(scale.to_mm(outlines.xy), outlines.counts).lengths
        columns["perimeter_mm"] = lengths_mm + np.pi * mm_per_px
        columns |= _calipers([scale.to_mm(rim_xy) for rim_xy in rims_xy], "mm")
    return columns


def _calipers(rims_xy: list[np.ndarray], unit: str) -> dict[str, np.ndarray]:
    angles = np.radians(np.arange(0, 180, 0.25))
    jaws = np.array([np.cos(angles), np.sin(angles)])
    # Not `@`, which wakes threads that then spin on every core.
    spans = (np.ptp(np.einsum("pi,ij->pj", rim_xy, jaws), axis=0) for rim_xy in rims_xy)
    longest, shortest = np.array([(span.max(), span.min()) for span in spans]).T
    return {f"max_caliper_{unit}": longest, f"min_caliper_{unit}": shortest}
