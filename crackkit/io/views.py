"""A photo or a mosaic, for drawing on it and for looking closely at a part."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product, takewhile
from pathlib import Path

import numpy as np

from crackkit.imaging.sampling import shrunk, shrunk_copy
from crackkit.imaging.tiles import Window
from crackkit.io.mosaic import Mosaic, opened_mosaic
from crackkit.io.read import read_photo

BLANK_GREY = 240

_WINDOW_SHAPE = 1024, 2048


@dataclass(frozen=True)
class View:
    """An image's pixels, however large it is.

    Attributes:
        shape: Its (height, width).
        reduced: Gives a copy to draw on, reduced by a power of two.
        read: Gives a window's RGB.
    """

    shape: tuple[int, int]
    reduced: Callable[[int], np.ndarray]
    read: Callable[[Window], np.ndarray]

    @classmethod
    def of(cls, rgb: np.ndarray) -> "View":
        """Of a photo in memory."""
        return cls((rgb.shape[0], rgb.shape[1]), partial(shrunk_copy, rgb), rgb.__getitem__)


@contextmanager
def opened_view(path: Path, is_mosaic: bool) -> Iterator[View]:
    """Read a photo whole, or open a mosaic to read it in windows."""
    if not is_mosaic:
        yield View.of(read_photo(path))
        return
    with opened_mosaic(path) as mosaic:
        yield View(
            mosaic.shape, partial(reduced_mosaic, mosaic), lambda window: mosaic.read(window)[0]
        )


def blank_picture(shape: tuple[int, int], factor: int) -> np.ndarray:
    """What stands in for a photo of this shape, reduced by `factor`."""
    return np.full((*(-(-side // factor) for side in shape), 3), BLANK_GREY, np.uint8)


def reduced_window(rgb: np.ndarray, has_data: np.ndarray | None, factor: int) -> np.ndarray:
    """A window of a mosaic, reduced, and blank where it has no data."""
    if has_data is None:
        return shrunk(rgb, factor)
    return np.where(shrunk(has_data, factor)[..., None] > 127, shrunk(rgb, factor), BLANK_GREY)


def reduced_mosaic(
    mosaic: Mosaic, factor: int, is_wanted: Callable[[], bool] = lambda: True
) -> np.ndarray:
    """A whole mosaic's RGB, reduced a window at a time.

    Args:
        mosaic: Opened in this thread.
        factor: A power of two.
        is_wanted: Asked before each window. Once it says no, the rest stays blank.
    """
    picture, (height, width) = blank_picture(mosaic.shape, factor), mosaic.shape
    rows, columns = (max(side, factor) for side in _WINDOW_SHAPE)
    corners = product(range(0, height, rows), range(0, width, columns))
    for top, left in takewhile(lambda _: is_wanted(), corners):
        window = np.s_[top : min(top + rows, height), left : min(left + columns, width)]
        part = reduced_window(*mosaic.read(window), factor)
        picture[top // factor :, left // factor :][: len(part), : part.shape[1]] = part
    return picture
