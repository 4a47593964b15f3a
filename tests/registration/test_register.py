import cv2
import numpy as np
import pytest
from pytest import approx

from crackkit.registration import (
    Features,
    Index,
    Refusal,
    Registration,
    extract_features,
    refine,
    register,
)
from crackkit.registration.mapping import points_over, projected, zooms
from crackkit.scales.target import draw_card
from tests.overlaps.walls import photo, plaster, window


def registered(first, second, **settings):
    return register(extract_features(first), extract_features(second), **settings)


def turned(rng):
    """A view of the wall round (300, 200), at any turn, with some zoom and tilt."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.6, 1.4))
    tilt = np.vstack([turn, (*rng.uniform(-8e-4, 8e-4, 2), 1)])
    return window(-160, -120) @ tilt @ window(300, 200)


def bricks(seed, roughness):
    """Joints 48 by 20 px apart."""
    wall = plaster(seed, contrast=roughness)
    rows, columns = np.indices(wall.shape)
    wall[(rows % 20 < 3) | ((columns + rows // 20 % 2 * 24) % 48 < 3)] -= 70
    return wall


@pytest.mark.parametrize("seed", range(6))
def test_any_turn_with_zoom_tilt_and_other_light_is_found(seed):
    wall, first, second = plaster(seed), window(100), turned(np.random.default_rng(seed))
    lit = (photo(wall, second) * np.linspace(0.5, 1, 320)).astype(np.uint8)
    found = registered(photo(wall, first), lit)
    true = second @ np.linalg.inv(first)
    points_xy = points_over(found.first_shape, 9)
    points_xy = points_xy[found.in_second(points_xy)]
    misses_px = np.hypot(*(found.to_second(points_xy) - projected(true, points_xy)).T)
    assert np.median(misses_px) < 0.4
    assert (misses_px < found.error_px(points_xy)).mean() > 0.9
    assert found.zoom(points_xy) == approx(zooms(true, points_xy), rel=0.02)
    assert found.inverse().to_second(found.to_second(points_xy)) == approx(points_xy, abs=0.3)


def test_the_error_grows_away_from_the_overlap():
    wall = plaster(0)
    found = registered(photo(wall, window(0)), photo(wall, window(200.4, 75.3)))
    assert found.overlap_share == approx(120 / 320, abs=0.04)
    inside, outside = found.zoom_error(np.array([(260.0, 120), (0, 0)]))
    assert outside > 2 * inside


def test_plain_paint_with_one_grey_level_of_grain_is_enough():
    wall = plaster(1, contrast=1.2)
    found = registered(photo(wall, window(0)), photo(wall, window(150)))
    assert found.to_second(np.array([(200.0, 100)]))[0] == approx((50, 100), abs=0.3)


def test_brick_is_laid_on_the_right_brick():
    wall = bricks(0, roughness=9)
    found = registered(photo(wall, window(0)), photo(wall, window(144, 100)))
    assert found.to_second(np.array([(200.0, 100)]))[0] == approx((56, 80), abs=0.3)
    alike = bricks(0, roughness=4)
    assert registered(photo(alike, window(0)), photo(alike, window(144, 100))) is Refusal.REPEATING


@pytest.mark.parametrize("roughness", [0, 1, 9])
def test_two_parts_of_a_brick_wall_are_not_joined(roughness):
    wall = bricks(0, roughness)
    parts = photo(wall, window(0)), photo(wall, window(480))
    assert isinstance(registered(*parts), Refusal)
    by_the_joints = registered(*parts, guess=np.eye(3))
    assert by_the_joints in (Refusal.REPEATING, Refusal.PARTIAL)


@pytest.mark.parametrize("contrast", [0, 9])
@pytest.mark.parametrize("prop", ["target", "bonnet", "stamps"])
def test_what_travels_with_the_camera_joins_nothing(prop, contrast):
    first, second = (plaster(seed, (240, 320), contrast) for seed in (1, 2))
    for own in (first, second):
        if prop == "target":
            own[15:225, 60:204] = draw_card(1)
        elif prop == "bonnet":
            own[165:] = plaster(3, (75, 320), 30)
        else:
            cv2.putText(own, "2026-05", (5, 20), 0, 0.6, 0, 2)
            cv2.putText(own, "Pier 14", (240, 230), 0, 0.6, 0, 2)
    assert isinstance(registered(first, second), Refusal)


def test_a_card_that_was_moved_does_not_hide_the_overlap():
    wall = plaster(0)
    first, second = photo(wall, window(0)), photo(wall, window(60))
    first[10:110, 100:200] = second[130:230, 10:110] = plaster(5, (100, 100), 40)
    assert registered(first, second).homography[0, 2] == approx(-60, abs=0.5)


def test_refusals_say_why():
    wall = plaster(0)
    first = photo(wall, window(0))
    assert registered(first, np.full((240, 320), 99, np.uint8)) is Refusal.PLAIN
    assert registered(first, photo(wall, window(500))) is Refusal.NO_MATCH
    sliver = photo(wall, window(290))
    assert registered(first, sliver, guess=window(290, 0)) is Refusal.SMALL_OVERLAP


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 2), (30, 30), (45, 2000)])
def test_tiny_and_thin_photos_raise_nothing(shape):
    noise = np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)
    found = registered(noise, noise)
    assert isinstance(found, Refusal) or found.homography == approx(np.eye(3), abs=0.1)


def test_what_is_not_usable_neither_agrees_nor_disagrees():
    wall, usable = plaster(0), np.array([[True, True, False, False, False]]).repeat(64, axis=1)
    first, second = photo(wall, window(0)), photo(wall, window(0, 100))
    first[:, 128:] = second[:, 128:] = plaster(1, (240, 192))
    found = register(*(extract_features(own, usable) for own in (first, second)))
    assert found.homography[:2, 2] == approx((0, -20), abs=0.5)
    assert found.agreement > 0.95


def test_refining_follows_a_bulge_that_no_homography_holds():
    wall = plaster(0, (600, 800))
    y, x = np.indices(wall.shape, np.float32)
    bulge = 3 * np.exp(-((x - 400) ** 2 + (y - 300) ** 2) / 2 / 120**2)
    second = cv2.remap(wall, x + 20 + bulge, y, cv2.INTER_CUBIC)
    place = np.array([(423.0, 300)])
    fine = refine(registered(wall, second), wall, second, at_xy=place)
    assert fine.to_second(place)[0] == approx((400, 300), abs=0.3)
    part = np.s_[250:350, 380:470]
    assert abs(fine.warped(second, part).astype(int) - wall[part]).mean() < 1.2


def test_features_and_registrations_can_be_stored():
    wall = plaster(0)
    features = [extract_features(photo(wall, window(left))) for left in (0, 100)]
    found = register(*(Features.from_bytes(own.to_bytes()) for own in features))
    assert found.homography == approx(register(*features).homography)
    place = np.array([(200.0, 50)])
    assert Registration.from_described(found.described()).to_second(place)[0] == approx(
        (100, 50), abs=0.3
    )


def test_the_index_finds_the_same_surface_among_others():
    walls = [plaster(seed, (400, 600)) for seed in range(8)]
    index = Index(extract_features(photo(wall, window(100))) for wall in walls)
    rng = np.random.default_rng(0)
    found = [index.likely(extract_features(photo(wall, turned(rng))))[0][0] for wall in walls]
    assert found == list(range(8))
    assert Index([]).likely(extract_features(walls[0])) == []
