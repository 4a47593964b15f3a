"""How much of each crack lies in each width band, which is what repairs are priced by."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crackkit.structures.defects import PROFILE_COLUMNS, BandLength, Branch, WidthBasis

NOT_MEASURED = "not measured"


def stretch_names(names: Sequence[str]) -> list[str]:
    """The bands' names, then those for widths that are upper bounds, then `NOT_MEASURED`."""
    return [*names, *(f"{name} or lower" for name in names[1:]), NOT_MEASURED]


def station_bands(branches: Sequence[Branch], limits: Sequence[float], unit: str) -> np.ndarray:
    """For each station of the branches, end to end, its place in `stretch_names`.

    `limits` holds the greatest width of each band but the last, in `unit`, `mm` or `px`.
    """
    column = PROFILE_COLUMNS.index(f"width_{unit}")
    widths = np.concatenate([branch.profile[:, column] for branch in branches])
    readings = np.concatenate([branch.readings for branch in branches])
    is_poor = np.repeat([bool(b.quality) for b in branches], [len(b.readings) for b in branches])
    # Rounded, so that 3 px at 0.1 mm is 0.3 mm and not a hair over.
    bands = np.searchsorted(limits, widths.round(9))
    bands[(readings == WidthBasis.UPPER_BOUND) & (bands > 0)] += len(limits)
    bands[(readings == WidthBasis.NOT_MEASURED) | is_poor] = 2 * len(limits) + 1
    return bands


def band_lengths(
    branches: Sequence[Branch],
    limits: Sequence[float],
    names: Sequence[str],
    unit: str,
    counted: Mapping[int, np.ndarray] | None = None,
) -> list[BandLength]:
    """Share each crack's length out among the bands, by its width at each station.

    Args:
        branches: Those of any number of cracks.
        limits: The greatest width of each band but the last.
        names: Of all the bands, narrowest first.
        unit: That of the limits: `mm`, or `px` for cracks without a scale.
        counted: By id, for cracks that other photos count a part of, which stations count here.

    Returns:
        A row for each crack and each band that it has a stretch in. A crack's rows add up to its
        length.
    """
    if not branches:
        return []
    names = stretch_names(names)
    ids = np.repeat([b.defect_id for b in branches], [len(b.readings) for b in branches])
    keys, row = np.unique(
        ids * len(names) + station_bands(branches, limits, unit), return_inverse=True
    )
    columns = [PROFILE_COLUMNS.index(name) for name in ("distance_mm", "distance_px")]
    distances = np.concatenate([branch.profile for branch in branches])[:, columns].T
    # Distances fall back to zero where the next branch starts.
    steps = np.diff(distances, prepend=0, append=0).clip(0)
    is_counted = np.ones(len(ids), bool)
    for defect_id, flags in (counted or {}).items():
        is_counted[ids == defect_id] = flags
    columns_of_rows: list[list[Any]] = [
        np.bincount(row, (half[:-1] + half[1:]) * weights).tolist()
        for weights in (1, is_counted)
        for half in steps / 2
    ]
    if unit != "mm":
        columns_of_rows[0] = columns_of_rows[2] = [None] * len(keys)
    return [
        BandLength(key // len(names), names[key % len(names)], *lengths)
        for key, *lengths in zip(keys.tolist(), *columns_of_rows, strict=True)
    ]
