"""Photos and mosaics as square tiles at every power of two, for a viewer that zooms."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.imaging.sampling import reduction, resized, shrunk
from crackkit.imaging.tiles import Window
from crackkit.io.mosaic import Mosaic, opened_mosaic
from crackkit.io.read import read_photo
from crackkit.io.views import View, blank_picture, reduced_mosaic, reduced_window
from crackkit.store import fingerprints

TILE_PX = 512

_PICTURES_HELD = 4
_OVERVIEW_SIDE_PX = 8192


class Picture:
    """A photo in memory, which is read when it is first wanted, and once only."""

    def __init__(self, path: Path) -> None:
        self._path, self._reading = path, threading.Lock()
        self._rgb: np.ndarray | None = None

    def view(self) -> View:
        """For measuring."""
        with self._reading:
            if self._rgb is None:
                self._rgb = read_photo(self._path)
        return View.of(self._rgb)

    def reduced(self, window: Window, factor: int) -> np.ndarray | None:
        """A window's RGB, so many times smaller. None if that is not ready yet."""
        return shrunk(self.view().read(window), factor)

    def close(self) -> None:
        """Give up whatever it holds open."""


class MosaicPicture(Picture):
    """Close views are read from the file. Far ones need an overview, made in the background."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # GDAL's settings belong to a thread, so one thread opens, reads and closes the file.
        self._reader, self._files = ThreadPoolExecutor(1), ExitStack()
        self._opening = self._reader.submit(self._files.enter_context, opened_mosaic(path))
        self._overview: tuple[np.ndarray, int] | None = None
        self._is_closed = threading.Event()
        self._maker = threading.Thread(target=self._make_overview, daemon=True)
        self._maker.start()

    def view(self) -> View:
        shape = self._opening.result().shape
        whole = np.s_[0 : shape[0], 0 : shape[1]]
        return View(
            shape,
            lambda factor: self._in_reader(lambda m: reduced_window(*m.read(whole), factor)),
            lambda window: self._in_reader(lambda mosaic: mosaic.read(window)[0]),
        )

    def reduced(self, window: Window, factor: int) -> np.ndarray | None:
        if factor < max(reduction(self._opening.result().shape, _OVERVIEW_SIDE_PX), 2):
            return self._in_reader(lambda mosaic: reduced_window(*mosaic.read(window), factor))
        if self._overview is None:
            return None
        overview, own = self._overview
        rows, columns = (slice(part.start // own, -(-part.stop // own)) for part in window)
        return shrunk(overview[rows, columns], factor // own)

    def close(self) -> None:
        self._is_closed.set()
        self._maker.join()
        self._reader.submit(self._files.close)
        self._reader.shutdown()

    def _in_reader(self, read: Callable[[Mosaic], np.ndarray]) -> np.ndarray:
        return self._reader.submit(read, self._opening.result()).result()

    def _make_overview(self) -> None:
        # A file that cannot be read says so when a close view is asked for.
        with suppress(CrackkitError), opened_mosaic(self._path) as mosaic:
            factor = reduction(mosaic.shape, _OVERVIEW_SIDE_PX)
            overview = reduced_mosaic(mosaic, factor, lambda: not self._is_closed.is_set())
            self._overview = overview, factor


class Pictures:
    """The few that were last looked at."""

    def __init__(self) -> None:
        self._held: dict[str, Picture] = {}
        self._lock = threading.Lock()

    def of(self, path: Path, is_mosaic: bool) -> Picture:
        """A file that has changed is read again."""
        stamp = fingerprints.stamp([path])
        with self._lock:
            kind = MosaicPicture if is_mosaic else Picture
            picture = self._held.pop(stamp) if stamp in self._held else kind(path)
            self._held[stamp] = picture
            if len(self._held) > _PICTURES_HELD:
                self._held.pop(next(iter(self._held))).close()
        return picture

    def close(self) -> None:
        """Close them all."""
        with self._lock:
            while self._held:
                self._held.popitem()[1].close()


def tile_window(shape: tuple[int, int], factor: int, column: int, row: int) -> Window | None:
    """The part of an image that a tile shows. None if there is no such tile.

    Args:
        shape: The image's (height, width).
        factor: How many times it is reduced, as a power of two.
        column: The tile's, from 0.
        row: Likewise.
    """
    side_px = TILE_PX * factor
    top, left = row * side_px, column * side_px
    is_level = factor.bit_count() == 1 and factor <= reduction(shape, TILE_PX)
    if not (is_level and top < shape[0] and left < shape[1]):
        return None
    return np.s_[top : min(top + side_px, shape[0]), left : min(left + side_px, shape[1])]


def stand_in(
    small: np.ndarray | None, shape: tuple[int, int], window: Window, factor: int
) -> np.ndarray:
    """A tile from a small copy of the whole image, or a blank one without that.

    Args:
        small: RGB of the whole image, at any size.
        shape: The image's own (height, width).
        window: From `tile_window`.
        factor: How many times the tile is reduced.
    """
    blank = blank_picture(
        (window[0].stop - window[0].start, window[1].stop - window[1].start), factor
    )
    if small is None:
        return blank
    rows, columns = (
        slice(part.start * own // side, -(-part.stop * own // side))
        for part, own, side in zip(window, small.shape, shape, strict=False)
    )
    return resized(small[rows, columns], *blank.shape[:2])
