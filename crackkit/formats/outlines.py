"""Polygons with few enough corners to drag, traced round a defect's pixels."""

import cv2
import numpy as np

from crackkit.formats import rle
from crackkit.images.pieces import find_pieces

_TOLERANCES_PX = (1.0, 0.7, 0.45)
_LEAST_IOU = 0.9


def outline(piece: np.ndarray) -> list[np.ndarray] | None:
    """The rim of one connected piece and then its holes, or None if polygons would spoil it."""
    contours, family = cv2.findContours(piece.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if min(map(len, contours)) < 2:
        return None
    edges_xy = [_pixel_edges(contours[k][:, 0]) for k in np.argsort(family[0, :, 3])]
    for tolerance_px in _TOLERANCES_PX:
        rings_xy = [_simplified(edge_xy, tolerance_px, piece.shape) for edge_xy in edges_xy]
        if min(map(len, rings_xy)) > 2 and _is_faithful(rings_xy, piece):
            return rings_xy
    return None


def _pixel_edges(centres_xy: np.ndarray) -> np.ndarray:
    """OpenCV walks through the centres of the outermost pixels; the rim is half a pixel out."""
    steps = np.roll(centres_xy, -1, axis=0) - centres_xy
    outward = steps[:, ::-1] * (-0.5, 0.5) / (steps**2).sum(axis=1, keepdims=True)
    # A step that ends in a sharp turn goes on to the far side of its pixel.
    turns = ((steps * np.roll(steps, -1, axis=0)).sum(axis=1) <= 0)[:, None]
    beyond = steps * 0.5 / (steps**2).sum(axis=1, keepdims=True)
    starts = centres_xy + outward - beyond * np.roll(turns, 1, axis=0)
    stops = centres_xy + steps + outward + beyond * turns
    return np.stack([starts, stops], axis=1).reshape(-1, 2) + 0.5


def _simplified(edge_xy: np.ndarray, tolerance_px: float, shape: tuple[int, ...]) -> np.ndarray:
    corners_xy = cv2.approxPolyDP(edge_xy.astype(np.float32), tolerance_px, closed=True)[:, 0]
    return np.clip(corners_xy.astype(float), 0, shape[::-1])


def _is_faithful(rings_xy: list[np.ndarray], piece: np.ndarray) -> bool:
    shape = piece.shape[0], piece.shape[1]
    rim, *holes = (rle.from_polygons([ring.ravel().tolist()], shape) for ring in rings_xy)
    drawn = rle.decoded(rle.without(rim, rle.union(holes, shape))).T
    pieces, wanted = find_pieces(drawn), cv2.transpose(piece.view(np.uint8)).view(bool)
    return bool(
        (pieces.count, pieces.holes().count) == (1, len(holes))
        and np.count_nonzero(drawn & wanted) >= _LEAST_IOU * np.count_nonzero(drawn | wanted)
    )
