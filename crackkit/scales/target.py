"""The printed target: a chessboard with ArUco markers, which gives scale and perspective."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from crackkit.errors import CrackkitError
from crackkit.io.files import replacing
from crackkit.scales.perspective import corners_xy, fit_uncertainty, view_corners_mm
from crackkit.scales.source import Photo, ScaleSource
from crackkit.structures.scale import Scale, require_positive

BAR_MM = 100.0
# Printed targets outlive releases: none of these may change.
_SQUARES_XY = (5, 7)
_SQUARE_MM = 24
_MARKER_MM = 18
CARD_MM = (144, 210)  # width and height inside the cutting line
_BOARD_INSET_MM = 12

_CARD_SHADOW_MM = 6  # the card's rim and its shadow would pass for a crack
_FEWEST_CORNERS = 14  # of 24
_FLATNESS_MM = 0.3
_BAR_READING_MM = 0.5  # with a ruler


@dataclass(frozen=True)
class PrintedTarget(ScaleSource):
    """Scale and perspective from the card of `write_target`, in a photo or one it overlaps.

    Attributes:
        bar_mm: What the bar on the print measures, as printers shrink pages.
    """

    bar_mm: float = BAR_MM
    needs_photo = True

    def __post_init__(self) -> None:
        require_positive(self.bar_mm, "The length of the target's bar")

    def scale(self, name: str, photo: Photo | None) -> Scale:
        assert photo is not None
        try:
            to_card, middle_xy, of_fit = _locate(cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY))
        except ValueError as error:
            raise CrackkitError(f"{photo.path}: {error}, or give its scale another way.") from error
        printed = self.bar_mm / BAR_MM
        homography = np.diag([printed, printed, 1]) @ to_card
        mm_per_px = np.sqrt(Scale(homography, "target", 1).mm2_per_px(middle_xy[None])[0])
        rim_mm = corners_xy(*CARD_MM) + _CARD_SHADOW_MM * (2 * corners_xy(1, 1) - 1)
        rim_xy = cv2.perspectiveTransform(rim_mm[None], np.linalg.inv(to_card))[0]
        uncertainty = math.hypot(of_fit, _BAR_READING_MM / self.bar_mm)
        return Scale(homography, "target", float(mm_per_px), rim_xy, uncertainty)


def draw_card(px_per_mm: int) -> np.ndarray:
    """The card as a grey image, out to its cutting line."""
    width, height = (side * px_per_mm for side in CARD_MM)
    card = np.full((height, width), 255, np.uint8)
    board = _board().generateImage([count * _SQUARE_MM * px_per_mm for count in _SQUARES_XY])
    inset = _BOARD_INSET_MM * px_per_mm
    card[inset : inset + board.shape[0], inset : inset + board.shape[1]] = board
    left = (width - int(BAR_MM) * px_per_mm) // 2
    card[189 * px_per_mm : 191 * px_per_mm, left : width - left] = 0
    lines = (
        "crackkit target. Measure this bar; it should be 100 mm.",
        "Cut out, and fix flat beside the crack.",
    )
    for text, baseline_mm in zip(lines, (197, 203), strict=True):
        origin, font = (left, baseline_mm * px_per_mm), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(card, text, origin, font, 0.11 * px_per_mm, 0, max(px_per_mm // 5, 1))
    return cv2.rectangle(card, (0, 0), (width - 1, height - 1), 0, max(px_per_mm // 5, 1))


def write_target(path: str | Path) -> None:
    """Write the target as a PDF whose page fits both A4 and Letter paper.

    Args:
        path: The file, which must not exist yet.
    """
    path, px_per_mm, page_mm = Path(path), 20, (210, 279)
    if path.exists():
        raise CrackkitError(f"{path} exists already. Delete it, or choose another --out.")
    margins = [
        ((page - card) * px_per_mm // 2,) * 2 for page, card in zip(page_mm, CARD_MM, strict=True)
    ]
    page = np.pad(draw_card(px_per_mm) > 127, margins[::-1], constant_values=True)
    with replacing(path) as scratch:
        Image.fromarray(page).save(
            scratch, "PDF", resolution=25.4 * px_per_mm, title="crackkit target"
        )


def _board() -> cv2.aruco.CharucoBoard:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(_SQUARES_XY, _SQUARE_MM, _MARKER_MM, markers)


def _locate(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The homography to the card's millimetres, the card's place, and the fit's uncertainty."""
    board = _board()
    corners, numbers, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
    if numbers is None or len(numbers) < _FEWEST_CORNERS:
        raise ValueError("no whole target was found. Retake it with one target sharp and uncovered")
    found_xy = corners.reshape(-1, 2).astype(float)
    true_mm = (
        np.asarray(board.getChessboardCorners())[np.asarray(numbers, int).ravel(), :2]
        + _BOARD_INSET_MM
    )
    to_card, _ = cv2.findHomography(found_xy, true_mm)
    misses_mm = cv2.perspectiveTransform(found_xy[None], to_card)[0] - true_mm
    if np.sqrt((misses_mm**2).mean()) > _FLATNESS_MM:
        raise ValueError("the target is bent or blurred. Retake it with the target flat")
    middle_xy = found_xy.mean(axis=0)
    view_mm = view_corners_mm(to_card, middle_xy, grey.shape)
    return to_card, middle_xy, _fit_uncertainty(true_mm, misses_mm, view_mm)


def _fit_uncertainty(corners_mm: np.ndarray, misses_mm: np.ndarray, view_mm: np.ndarray) -> float:
    """The misses give the corners' variance, once the homography's eight terms are allowed for."""
    return fit_uncertainty(corners_mm, (misses_mm**2).sum() / (misses_mm.size - 8), view_mm)
