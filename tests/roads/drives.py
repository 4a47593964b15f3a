"""Small drives over a known road, and a model that takes what is dark for distress."""

import cv2
import numpy as np

from benchmarks.synthetic.drive import Camera, Road
from crackkit.inference.segmenter import Model, Segmenter
from tests.builders import spec

CAMERA = Camera(shape=(360, 640), height_m=2.4, pitch_deg=28, field_of_view_deg=80, bonnet=0.1)


def _dark(rgb):
    """What is broad is a pothole, and the rest a crack."""
    is_dark = (rgb[..., 0] < 90).view(np.uint8)
    is_broad = cv2.morphologyEx(is_dark, cv2.MORPH_OPEN, np.ones((25, 25)))
    is_hole = cv2.dilate(is_broad, np.ones((25, 25))) & is_dark
    return np.stack([is_dark - is_hole, is_hole]) * np.uint8(255)


MODEL = Model(
    Segmenter(_dark, spec(class_names=("crack", "pothole"), tile_px=4096, min_span_px=30)),
    "dark",
    "0" * 64,
)


def known_road():
    """A crack along the left wheel path, one across, and a pothole on the border at 20 m."""
    road = Road(40, m_per_px=0.008)
    road.add_crack((-0.9, 6), (-0.9, 14), 30)
    road.add_crack((-1.5, 16.5), (1.5, 16.5), 50)
    road.add_pothole(0.6, 20, 0.6, floor_level=40)
    return road


def length_m(course_m):
    return np.hypot(*np.diff(course_m, axis=0).T).sum()
