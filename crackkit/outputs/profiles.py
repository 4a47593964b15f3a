"""Cracks' width profiles, made small enough for the page to hold thousands."""

import base64
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from crackkit.measure.stretches import station_bands
from crackkit.outputs.colours import WidthClasses
from crackkit.structures.defects import PROFILE_COLUMNS, Branch, Defect
from crackkit.structures.regions import ranges

_STEP_PX = 6
_MOST_SAMPLES = 96


def profile_sketches(
    defects: Sequence[Defect], branches: Sequence[Branch], classes: WidthClasses
) -> dict[str, Any]:
    """Sample each crack at even steps along it, branch after branch.

    A sample is the width at one place, not a stretch's peak, so each band gets its true share.

    Args:
        defects: An image's.
        branches: Their branches, by rising id.
        classes: The image's width bands.

    Returns:
        By the id of each crack that has a greatest width: its `samples` in base 64, and its box.
        A sample has four bytes: the width in 255ths of the greatest, its place in `stretch_names`,
        and its x and y in 255ths of the box.
    """
    cracks = {d.defect_id: d for d in defects if d.max_width_px is not None}
    if not (branches := [branch for branch in branches if branch.defect_id in cracks]):
        return {}
    stations = np.concatenate([branch.profile for branch in branches])
    distances, widths = (
        stations[:, PROFILE_COLUMNS.index(f"{name}_{classes.unit}")]
        for name in ("distance", "width")
    )
    # Distances fall back to zero where the next branch starts.
    along = np.diff(distances, prepend=0).clip(0).cumsum()
    owners = np.repeat([b.defect_id for b in branches], [len(b.profile) for b in branches])
    ids, firsts, station_counts = np.unique(owners, return_index=True, return_counts=True)
    own, lasts = [cracks[defect_id] for defect_id in ids.tolist()], firsts + station_counts - 1

    counts = np.clip([int((d.length_px or 0) / _STEP_PX) for d in own], 4, _MOST_SAMPLES)
    crack = np.repeat(np.arange(len(own)), counts)
    shares = (ranges(np.zeros_like(counts), counts) + 0.5) / counts[crack]
    wanted = along[firsts][crack] + shares * (along[lasts] - along[firsts])[crack]
    nearest = np.searchsorted((along[:-1] + along[1:]) / 2, wanted)
    nearest = nearest.clip(firsts[crack], lasts[crack])

    greatest = np.array([getattr(d, f"max_width_{classes.unit}") for d in own]).clip(1e-9)
    boxes = [[d.left_px, d.top_px, d.box_width_px, d.box_height_px] for d in own]
    corners_xy, sides_xy = np.hsplit(np.array(boxes)[crack], 2)
    columns = [
        255 * widths[nearest] / greatest[crack],
        station_bands(branches, classes.limits, classes.unit)[nearest],
        255 * (stations[nearest, :2] - corners_xy) / sides_xy,
    ]
    packed = np.nan_to_num(np.column_stack(columns)).round().clip(0, 255).astype(np.uint8)
    limits = pairwise([0, *counts.cumsum().tolist()])
    return {
        str(d.defect_id): {"samples": base64.b64encode(packed[a:b].tobytes()).decode(), "box": box}
        for d, box, (a, b) in zip(own, boxes, limits, strict=True)
    }
