"""The part of a photo along a line, turned so that the line runs from left to right."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from crackkit.imaging.sampling import sample_rays
from crackkit.imaging.tiles import Window

LONGEST_PX = 8000


@dataclass(frozen=True)
class Strip:
    """Its samples are one pixel apart, and its middle row lies on the line.

    Attributes:
        grey: (rows, columns) float32.
        start_xy: The place in the photo of the middle row's first sample.
        along_xy: The line's unit vector.
    """

    grey: np.ndarray
    start_xy: np.ndarray
    along_xy: np.ndarray

    @classmethod
    def between(
        cls,
        read: Callable[[Window], np.ndarray],
        shape: tuple[int, int],
        ends_xy: np.ndarray,
        half_width_px: int,
    ) -> "Strip":
        """Read a strip. Beyond the photo its edge is repeated.

        Args:
            read: Gives a window's RGB.
            shape: The photo's (height, width).
            ends_xy: (2, 2), the line's ends. A pixel's centre has whole coordinates.
            half_width_px: How many rows there are on each side of the line.

        Raises:
            ValueError: If the ends are the same, or over `LONGEST_PX` apart.
        """
        length_px = math.dist(*ends_xy)
        if not 1 <= length_px <= LONGEST_PX:
            raise ValueError(f"two points in a row must be 1 to {LONGEST_PX:,} px apart")
        along_xy = (ends_xy[1] - ends_xy[0]) / length_px
        reach_xy, size_xy = half_width_px * abs(along_xy[::-1]) + 2, np.array(shape[::-1])
        left, top = np.clip(ends_xy.min(axis=0) - reach_xy, 0, size_xy - 1).astype(int).tolist()
        right, bottom = np.clip(ends_xy.max(axis=0) + reach_xy, 1, size_xy).astype(int).tolist()
        grey = cv2.cvtColor(read(np.s_[top:bottom, left:right]), cv2.COLOR_RGB2GRAY)
        offsets_px = np.arange(-half_width_px, half_width_px + 1)[:, None]
        origins_xy = ends_xy[0] - (left, top) + offsets_px * along_xy[::-1] * (-1, 1)
        distances_px = np.arange(round(length_px) + 1)
        samples = sample_rays(grey, origins_xy, along_xy[None], distances_px, cv2.BORDER_REPLICATE)
        return cls(samples.astype(np.float32), ends_xy[0], along_xy)

    def to_photo_xy(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """(n, 2) places in the photo of places in the strip, which need not be whole."""
        across_px = rows - len(self.grey) // 2
        across_xy = self.along_xy[::-1] * (-1, 1)
        return self.start_xy + np.outer(columns, self.along_xy) + np.outer(across_px, across_xy)
