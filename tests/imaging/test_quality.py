import cv2
import numpy as np
import pytest

from crackkit.imaging.quality import is_sharp_at, photo_quality
from tests.builders import bar, photo_of

RNG = np.random.default_rng(0)
SURFACE = 150 + sum(
    6 * s * cv2.GaussianBlur(RNG.normal(size=(400, 600)), None, s) * 4 for s in (1, 3, 9)
)
UNDER_SKY = np.where(np.arange(400)[:, None] < 250, 255, SURFACE)
VIEWS = {
    "sharp": (SURFACE, None),
    "dim": (SURFACE / 2.5, None),
    "under sky": (UNDER_SKY, None),
    "out of focus": (cv2.GaussianBlur(SURFACE, None, 5), "blurred"),
    "shaken": (cv2.blur(SURFACE, (1, 41)), "blurred"),
    "night": (SURFACE / 8, "dark"),
    "glare": (SURFACE * 3, "overexposed"),
}


@pytest.mark.parametrize(("view", "quality"), VIEWS.values(), ids=VIEWS)
def test_what_is_amiss(view, quality):
    noisy = view + np.random.default_rng(1).normal(0, 1.5, view.shape)
    assert photo_quality(noisy.clip(0, 255).astype(np.uint8)) == quality


def test_a_drawing_is_not_blurred():
    assert photo_quality(photo_of(bar())) is None


@pytest.mark.parametrize(
    ("spoil", "is_sharp"),
    [
        (lambda grey: cv2.GaussianBlur(grey, None, 1.3), True),
        (lambda grey: cv2.GaussianBlur(grey, None, 4), False),
        (lambda grey: cv2.blur(grey, (21, 1)), False),
    ],
)
def test_the_crack_in_smooth_paint_tells_whether_the_photo_is_sharp(spoil, is_sharp):
    x = np.arange(100, 1500, 6)
    line_xy = np.column_stack([x, 130 + np.random.default_rng(0).integers(-5, 6, len(x)).cumsum()])
    paint = cv2.polylines(np.full((1200, 1600), 120, np.float32), [line_xy], False, 70, 2)
    grey = (spoil(paint) + np.random.default_rng(1).normal(0, 1, paint.shape)).astype(np.uint8)
    assert photo_quality(grey) == "blurred"
    assert is_sharp_at(grey, line_xy) == is_sharp
