"""From one image's labels to its measurements and its picture."""

import math
import threading
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from crackkit.formats.labels import Labels
from crackkit.images.write import write_jpeg
from crackkit.measure import Branch, Scale, measure_mask
from crackkit.measure.drawn_lines import measure_line
from crackkit.report.overlay import draw_overlay
from crackkit.results import ImageResult
from crackkit.scales.source import Photo
from crackkit.survey.options import Options

# Measuring a small image is many short NumPy calls. Two threads at that spend their time handing
# the interpreter lock back and forth, so they take turns and leave the other cores to the network.
_SMALL_IMAGE_PX = 2_000_000
_ONE_SMALL_IMAGE = threading.Lock()


@dataclass
class Outcome:
    result: ImageResult
    branches: list[Branch] = field(default_factory=list)


def clear_target(labels: np.ndarray, scale: Scale | None) -> np.ndarray:
    """Return a mask or label map without whatever lies on the printed target."""
    if scale is None or scale.covered_xy is None:
        return labels
    outline = [np.rint(scale.covered_xy).astype(np.int32)]
    return cv2.fillPoly(labels.astype(np.uint8, order="C"), outline, 0).view(labels.dtype)


def measure_image(
    name: str, labels: Labels, photo: Photo | None, scale: Scale | None, options: Options, out: Path
) -> Outcome:
    rgb = photo.rgb if photo else None
    result = ImageResult(name, width_px=labels.shape[1], height_px=labels.shape[0])
    outcome = Outcome(result)
    if scale is not None:
        result.mm_per_px, result.scale_source = scale.mm_per_px, scale.source
    is_small = math.prod(labels.shape) < _SMALL_IMAGE_PX
    for category, mask in labels.masks.items():
        with _ONE_SMALL_IMAGE if is_small else nullcontext():
            measured = measure_mask(
                mask,
                rgb,
                mm_per_px=scale,
                category=category,
                is_crack=options.is_crack(category),
                travel_deg=options.travel_deg,
                min_area_px=options.min_area_px,
                first_id=len(result.defects) + 1,
            )
        result.defects += measured.defects
        outcome.branches += measured.branches
    for category, points_xy in labels.lines:
        result.defects.append(
            measure_line(points_xy, labels.shape, scale, category, len(result.defects) + 1)
        )
    if options.bands:
        for crack in (*result.defects, *outcome.branches):
            crack.width_band = options.bands.band(crack)
    # A name from a label file may hold any path; the picture must stay inside the folder.
    parts = [
        p.replace(":", "") for p in PurePosixPath(name.replace("\\", "/")).parts if p.strip("./")
    ]
    result.overlay = "/".join(["overlays", *parts]) + ".jpg"
    write_jpeg(out / result.overlay, draw_overlay(rgb, labels, result.defects, scale), quality=80)
    return outcome
