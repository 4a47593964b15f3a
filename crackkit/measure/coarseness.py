"""Where a top view was enlarged from frames that are too coarse to give a crack's width."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from crackkit.structures.defects import PROFILE_COLUMNS, Branch

COARSE = "coarse"  # as a crack's `quality`
COARSEST_FOR_WIDTH_MM = 5.0  # so that the narrowest limit between severities is two pixels

_PIECE_MM = 500  # of a crack, that gets one direction
_DISTANCE_MM = PROFILE_COLUMNS.index("distance_mm")


def pieces_of(
    branch: Branch, frame_pixel_mm: ArrayLike, height_px: int
) -> Iterator[tuple[np.ndarray, bool]]:
    """The stations of each piece of a branch, and whether the frame is too coarse across it.

    Args:
        branch: In a top view, with its scale.
        frame_pixel_mm: As in `ImageRecord`.
        height_px: The top view's.
    """
    sizes_mm, course_xy = np.asarray(frame_pixel_mm), branch.profile[:, :2]
    count = np.clip(round(branch.profile[-1, _DISTANCE_MM] / _PIECE_MM), 1, len(course_xy))
    for piece in np.array_split(np.arange(len(course_xy)), count):
        row = int(course_xy[piece, 1].mean() / height_px * len(sizes_mm))
        across_mm, along_mm = sizes_mm[np.clip(row, 0, len(sizes_mm) - 1)]
        off_lane = np.arctan2(*np.ptp(course_xy[piece], axis=0))
        pixel_mm = np.hypot(across_mm * np.cos(off_lane), along_mm * np.sin(off_lane))
        yield piece, bool(pixel_mm > COARSEST_FOR_WIDTH_MM)
