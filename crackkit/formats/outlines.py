"""Polygons with few enough corners to drag, traced round a defect's pixels."""

import cv2
import numpy as np

from crackkit.formats import rle
from crackkit.images.outlines import trace_outlines
from crackkit.images.pieces import find_pieces

# How far a side may stray in pixels, and the overlap to keep: few corners first.
_ATTEMPTS = ((1.0, 0.95), (0.7, 0.95), (0.45, 0.9), (0.0, 0.9))


def outline(piece: np.ndarray) -> list[np.ndarray] | None:
    """The rim of one connected piece and then its holes, or None if polygons would spoil it."""
    (traced_xy,) = trace_outlines(find_pieces(piece))
    for tolerance_px, least_iou in _ATTEMPTS:
        rings_xy = [
            cv2.approxPolyDP(ring.astype(np.float32), tolerance_px, closed=True)[:, 0]
            for ring in traced_xy
        ]
        if min(map(len, rings_xy)) > 2 and _is_faithful(rings_xy, piece, least_iou):
            return rings_xy
    return None


def _is_faithful(rings_xy: list[np.ndarray], piece: np.ndarray, least_iou: float) -> bool:
    shape = piece.shape[0], piece.shape[1]
    rim, *holes = (rle.from_polygons([ring.ravel().tolist()], shape) for ring in rings_xy)
    drawn = rle.decoded(rle.without(rim, rle.union(holes, shape))).T
    pieces, wanted = find_pieces(drawn), cv2.transpose(piece.view(np.uint8)).view(bool)
    return bool(
        (pieces.count, pieces.holes().count) == (1, len(holes))
        and np.count_nonzero(drawn & wanted) >= least_iou * np.count_nonzero(drawn | wanted)
    )
