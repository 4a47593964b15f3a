"""What an image has in common with the photos that it overlaps."""

from dataclasses import dataclass

import numpy as np

Row = tuple[str, int]  # an image's name, and the id of one of its defects


@dataclass(frozen=True)
class Share:
    """One photo's part in a defect that several show.

    Attributes:
        unique_id: The whole defect's.
        photo_count: How many photos show it.
        counted_part: How much of this row no better view counts, from 0 to 1.
        is_counted: The same for each station of a crack's trace. None if all count, or it has none.
    """

    unique_id: str
    photo_count: int
    counted_part: float = 1.0
    is_counted: np.ndarray | None = None


@dataclass(frozen=True)
class Repeat:
    """What of a row is counted in better views.

    Attributes:
        rows: Those that count it.
        counted_part: As in `Share`.
        is_counted: Likewise.
    """

    rows: list[Row]
    counted_part: float
    is_counted: np.ndarray | None


def row_name(image: str, defect_id: int) -> str:
    """Such as `north/001.jpg#3`. A defect's `unique_id` is the name of its first row."""
    return f"{image}#{defect_id}"
