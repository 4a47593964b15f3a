"""A reduced photo with tiles marked on it."""

from collections.abc import Mapping

import cv2
import numpy as np

from crackkit.images.grid import Grid
from crackkit.images.sampling import shrunk

Colour = tuple[int, int, int]

_LONGEST_SIDE_PX = 1600


def preview(rgb: np.ndarray) -> np.ndarray:
    factor = 1
    while max(rgb.shape[:2]) > factor * _LONGEST_SIDE_PX:
        factor *= 2
    return shrunk(rgb, factor) if factor > 1 else rgb.copy()


def mark_tiles(picture: np.ndarray, grid: Grid, colours: Mapping[int, Colour]) -> np.ndarray:
    """Frame the tiles, given by their numbers, in place. What is in them stays as it is."""
    boxes = Grid((picture.shape[0], picture.shape[1]), grid.rows, grid.columns).boxes_xywh()
    for tile, colour in colours.items():
        left, top, width, height = boxes[tile]
        cv2.rectangle(picture, (left + 1, top + 1, width - 2, height - 2), colour, 2)
    return picture
