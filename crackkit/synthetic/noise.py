"""Random fields and compositing. Scenes are float32 RGB, 0 to 255."""

import cv2
import numpy as np
from numpy.random import Generator

Shape = tuple[int, int]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: Generator, shape: Shape, grain_px: float) -> np.ndarray:
    """Noise of about unit deviation whose blobs are about `grain_px` across."""
    rows, columns = (int(side / grain_px) + 3 for side in shape)
    coarse = rng.standard_normal((rows, columns), dtype=np.float32)
    enlarged = cv2.resize(coarse, None, fx=grain_px, fy=grain_px, interpolation=cv2.INTER_CUBIC)
    return enlarged[: shape[0], : shape[1]]


def fractal_noise(rng: Generator, shape: Shape, finest_px: float, slope: float) -> np.ndarray:
    """Noise of unit deviation at many sizes. A higher `slope` favours the large ones."""
    grains_px = finest_px * 2.7 ** np.arange(5)
    total = sum(smooth_noise(rng, shape, grain) * float(grain**slope) for grain in grains_px)
    return np.asarray(total / np.std(total), np.float32)


def blurred(field: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(field, (0, 0), sigma_px)


def roughened(rng: Generator, field: np.ndarray, shift_px: float, grain_px: float) -> np.ndarray:
    """Push each pixel a little way at random, which makes smooth edges ragged."""
    shape = field.shape[0], field.shape[1]
    rows, columns = (
        (axis + shift_px * smooth_noise(rng, shape, grain_px)).astype(np.float32)
        for axis in np.indices(shape, dtype=np.float32)
    )
    return cv2.remap(field, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def shifted(field: np.ndarray, offset_xy: np.ndarray) -> np.ndarray:
    matrix = np.column_stack([np.eye(2), offset_xy])
    return cv2.warpAffine(field, matrix, field.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def direction_xy(angle_rad: float) -> np.ndarray:
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def painted(scene: np.ndarray, paint: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    return np.asarray(scene + (paint - scene) * opacity[..., None], np.float32)


def stroke(shape: Shape, points_xy: np.ndarray, widths_px: np.ndarray | float) -> np.ndarray:
    """The share of each pixel covered by a line whose width may vary from point to point."""
    zoom = 3
    canvas = np.zeros((shape[0] * zoom, shape[1] * zoom), np.uint8)
    points = np.rint(points_xy * zoom + 1).astype(int).tolist()
    thicknesses = np.broadcast_to(np.maximum(np.rint(widths_px * zoom - 1), 1), len(points))
    for start, end, thickness in zip(points, points[1:], thicknesses.tolist(), strict=False):
        cv2.line(canvas, start, end, 255, int(thickness))
    return cv2.resize(canvas, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
