"""Photos of parts of a larger photo, each with its own distance, tilt, turn and light."""

import cv2
import numpy as np


def camera(middle_xy, size_xy, zoom, tilt_deg, axis_deg, turn_deg):
    """The homography from a flat surface to a view that has `zoom` of its pixels at the middle."""
    focal_px = 0.9 * max(size_xy)  # a phone's main camera
    axis = np.array([np.cos(np.radians(axis_deg)), np.sin(np.radians(axis_deg)), 0])
    turn = cv2.Rodrigues(np.array([0, 0, np.radians(turn_deg)]))[0]
    rotation = turn @ cv2.Rodrigues(axis * np.radians(tilt_deg))[0]
    pose = np.column_stack([rotation[:, 0], rotation[:, 1], (0, 0, focal_px / zoom)])
    lens = np.array([(focal_px, 0, size_xy[0] / 2), (0, focal_px, size_xy[1] / 2), (0, 0, 1)])
    return lens @ pose @ np.array([(1, 0, -middle_xy[0]), (0, 1, -middle_xy[1]), (0, 0, 1)])


def photographed(surface, homography, size_xy, zoom, rng):
    """RGB, with uneven light, noise and JPEG's losses. Beyond the surface it is blank."""
    soft = cv2.GaussianBlur(surface, (0, 0), 0.4 / zoom) if zoom < 0.9 else surface
    blank = tuple(cv2.mean(surface)[:3])
    view = cv2.warpPerspective(soft, homography, size_xy, flags=cv2.INTER_CUBIC, borderValue=blank)
    light = cv2.resize(rng.uniform(0.7, 1.15, (3, 3)).astype(np.float32), size_xy)
    noise = 1.5 * rng.standard_normal(light.shape, np.float32)
    levels = (255 * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.25)).astype(np.uint8)
    lit = cv2.LUT(view, levels) * light[..., None] + noise[..., None]
    encoded = cv2.imencode(
        ".jpg", lit.clip(0, 255).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 90)
    )
    return cv2.imdecode(encoded[1], cv2.IMREAD_COLOR)
