import math

import cv2
import numpy as np
import pytest
from pytest import approx

from crackkit import CrackkitError
from crackkit.io.read import read_photo
from crackkit.io.views import View
from crackkit.scales.rectangle import rectangle_scale
from crackkit.scales.ruler import ruler_scale
from tests.review.surveys import CARD_MM, MARKS_MM, card_photo

CORNERS_MM = np.array([(0, 0), (CARD_MM[0], 0), CARD_MM, (0, CARD_MM[1])], float)


def seen(to_px, points_mm):
    return cv2.perspectiveTransform(np.array([points_mm], float), to_px)[0]


def placed(rng, px_per_mm, tilt=0.0):
    """From the card's millimetres to pixels, at any turn, about the middle of the photo."""
    centred = np.array([[1, 0, -CARD_MM[0] / 2], [0, 1, -CARD_MM[1] / 2], [0, 0, 1]])
    turned = np.vstack([cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), px_per_mm), (0, 0, 1)])
    turned[2, :2] = rng.uniform(-tilt, tilt, 2)
    return np.array([[1, 0, 400], [0, 1, 400], [0, 0, 1]]) @ turned @ centred


@pytest.mark.parametrize("seed", range(8))
def test_a_rulers_ticks_mend_rough_clicks(seed):
    rng = np.random.default_rng(seed)
    to_px = placed(rng, px_per_mm := rng.uniform(3.5, 7))
    clicks_xy = seen(to_px, MARKS_MM) + rng.uniform(-4, 4, (2, 2))
    scale = ruler_scale(View.of(card_photo(to_px, seed)), clicks_xy, 80)
    assert (scale.source, scale.mm_per_px) == ("ruler ticks", approx(1 / px_per_mm, 0.002))


@pytest.mark.parametrize("seed", range(8))
def test_without_ticks_the_clicks_alone_count(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(128, 60, (99, 500, 3)), (0, 0), 1)
    view = View.of(noise.clip(0, 255).astype(np.uint8))
    scale = ruler_scale(view, np.array([(50.0, 50), (450, 50)]), 10 * (seed + 1))
    assert (scale.source, scale.mm_per_px) == ("points", approx((seed + 1) / 40))


@pytest.mark.parametrize("seed", range(8))
def test_a_cards_corners_correct_perspective_beyond_the_card(seed):
    rng = np.random.default_rng(seed)
    to_px = placed(rng, rng.uniform(4.5, 6), tilt=0.002)
    clicks_xy = seen(to_px, CORNERS_MM) + rng.uniform(-2, 2, (4, 2))
    scale = rectangle_scale(View.of(card_photo(to_px, seed)), clicks_xy, CARD_MM)
    for ends_mm in ([(-15, 0), (-15, 54)], [(0, 70), (85, 70)], [(-10, -10), (100, 65)]):
        assert math.dist(*scale.to_mm(seen(to_px, ends_mm))) == approx(math.dist(*ends_mm), 0.01)


def test_corners_that_cannot_be_the_cards_are_refused():
    to_px = placed(np.random.default_rng(0), 5)
    view, corners_xy = View.of(card_photo(to_px)), seen(to_px, CORNERS_MM)
    with pytest.raises(CrackkitError, match="in order"):
        rectangle_scale(view, corners_xy[[0, 2, 1, 3]], CARD_MM)
    with pytest.raises(CrackkitError, match="first length"):
        rectangle_scale(view, corners_xy, CARD_MM[::-1])


@pytest.mark.parametrize(
    ("photo", "marks_xy", "distance_mm", "corners_xy", "sides_mm"),
    [
        (
            "gauge-cards/beside-a-crack.jpg",
            [(701.3, 200.5), (1164.1, 226.8)],
            80,
            [(669, 189), (1195, 219), (1185, 558), (655, 526)],
            (91, 57),
        ),
        (
            "gauge-cards/close.jpg",
            [(293.4, 158.3), (1226.3, 139.8)],
            80,
            [(222, 136), (1283, 115), (1305, 775), (249, 802)],
            (91, 57),
        ),
        (
            "photos/panel-with-gauge.JPG",
            [(1894.4, 2960.1), (2311.4, 2956.5)],
            50,
            [(2339, 2251), (2327, 2973), (1876, 2978), (1883, 2252)],
            (85.6, 53.98),
        ),
    ],
)
def test_real_gauge_cards(shared_data, photo, marks_xy, distance_mm, corners_xy, sides_mm):
    """The marks are the darkest places of each ruler's first and last tick."""
    view, rng = View.of(read_photo(shared_data / "files" / photo)), np.random.default_rng(0)
    for scale in (
        ruler_scale(view, marks_xy + rng.uniform(-5, 5, (2, 2)), distance_mm),
        rectangle_scale(view, corners_xy + rng.uniform(-3, 3, (4, 2)), sides_mm),
    ):
        assert scale.source != "points"
        assert math.dist(*scale.to_mm(np.array(marks_xy))) == approx(distance_mm, 0.01)
