"""The pixels of a pairing: whole photos, or windows of mosaics."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from crackkit.comparison.pairing import Pairing
from crackkit.comparison.photo_pair import PhotoPair, Picture
from crackkit.comparison.visit import Visit
from crackkit.errors import CrackkitError
from crackkit.imaging.tiles import Window
from crackkit.io.mosaic import opened_mosaic
from crackkit.io.read import read_photo
from crackkit.registration import Registration
from crackkit.registration.mapping import grid_points, projected

MARGIN_PX = 256  # round a mosaic's window

_PHOTOS_HELD = 6  # neighbouring pairings share photos


class PhotoReader:
    """Reads the images of two visits. Threads may share it."""

    def __init__(self, earlier: Visit, later: Visit) -> None:
        self._visits = earlier, later
        self._photo = lru_cache(_PHOTOS_HELD)(_photo)

    def pair(self, pairing: Pairing) -> PhotoPair:
        """Both pictures, with the registration between them."""
        then, now = self.read(pairing, windows_of(pairing, MARGIN_PX))
        shapes = now.grey.shape, then.grey.shape
        return PhotoPair(
            then, now, moved(pairing.registration, -now.origin_xy, -then.origin_xy, *shapes)
        )

    def read(self, pairing: Pairing, windows: tuple[Window, Window]) -> tuple[Picture, Picture]:
        """These windows of the earlier image and of the later."""
        earlier, later = self._visits
        then = self._picture(earlier, pairing.earlier, windows[0])
        return then, self._picture(later, pairing.later, windows[1])

    def _picture(self, visit: Visit, name: str, window: Window) -> Picture:
        record, path = visit.records[name], visit.photos[name]
        if record.is_mosaic:
            with opened_mosaic(path) as mosaic:
                rgb, has_data = mosaic.read(window)
            grey, origin_xy = (
                cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY),
                (window[1].start, window[0].start),
            )
            return Picture(rgb, grey, np.array(origin_xy), has_data, record.excluded)
        picture = self._photo(path)
        if picture.grey.shape != record.shape:
            raise CrackkitError(f"{path} is not the size of {name}. Use the original.")
        return replace(picture, excluded=record.excluded)


def windows_of(pairing: Pairing, margin_px: int) -> tuple[Window, Window]:
    """Its part with a margin, in the earlier image and in the later."""
    registration = pairing.registration
    rows, columns = pairing.part or map(slice, (0, 0), registration.first_shape)
    x, y = (np.array([own.start - margin_px, own.stop + margin_px]) for own in (columns, rows))
    corners_xy = grid_points(x, y)
    return (
        window_round(projected(registration.homography, corners_xy), registration.second_shape),
        window_round(corners_xy, registration.first_shape),
    )


def window_round(points_xy: np.ndarray, shape: tuple[int, ...]) -> Window:
    """The box round some points, within a picture of this (height, width). It is never empty."""
    size_xy = np.array(shape[1::-1])
    first_xy = points_xy.min(axis=0).clip(0, size_xy - 1).astype(int)
    left, top = first_xy.tolist()
    right, bottom = np.ceil(points_xy.max(axis=0)).clip(first_xy + 1, size_xy).astype(int).tolist()
    return np.s_[top:bottom, left:right]


def moved(
    registration: Registration,
    first_by_xy: np.ndarray,
    second_by_xy: np.ndarray,
    first_shape: tuple[int, ...],
    second_shape: tuple[int, ...],
) -> Registration:
    """The same registration, between windows of its pictures or between larger ones.

    Args:
        registration: Between two pictures.
        first_by_xy: What is added to each point of the first.
        second_by_xy: The same for the second.
        first_shape: The new first picture's (height, width).
        second_shape: The new second one's.
    """
    first, second = np.eye(3), np.eye(3)
    first[:2, 2], second[:2, 2] = -first_by_xy, second_by_xy
    return replace(
        registration,
        homography=second @ registration.homography @ first,
        first_shape=(first_shape[0], first_shape[1]),
        second_shape=(second_shape[0], second_shape[1]),
        first_xy=registration.first_xy + first_by_xy,
        second_xy=registration.second_xy + second_by_xy,
    )


def _photo(path: Path) -> Picture:
    rgb = read_photo(path)
    return Picture(rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
