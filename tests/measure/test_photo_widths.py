import numpy as np
import pytest
from pytest import approx

from crackkit import CrackkitError
from crackkit.measure import measure_mask
from crackkit.synthetic.shapes import random_figure
from tests.builders import bar, photo_of


def measured(width_px, extra_px=3, trouble="", blur_px=0.8):
    rng = np.random.default_rng(3)
    figure = random_figure(rng, "wavy", width_px, 25)
    (crack,) = measure_mask(figure.mask(extra_px), figure.photo(rng, blur_px, 4, trouble)).defects
    return crack


@pytest.mark.parametrize("trouble", ["", "shadow", "debris", "aggregate"])
@pytest.mark.parametrize("width_px", [3.3, 6, 15])
def test_width_comes_from_the_photo(width_px, trouble):
    crack = measured(width_px, trouble=trouble)
    assert crack.mean_width_px == approx(width_px, abs=0.2)
    assert crack.max_width_px == approx(width_px, abs=1.2 if trouble == "aggregate" else 0.5)
    assert crack.mask_mean_width_px == approx(width_px + 3, abs=0.1)
    assert (crack.width_source, crack.width_is_upper_bound) == ("photo", False)


@pytest.mark.parametrize("extra_px", [-5, 0, 8])
def test_the_masks_own_width_does_not_matter(extra_px):
    assert measured(8, extra_px).mean_width_px == approx(8, abs=0.1)


@pytest.mark.parametrize(("width_px", "blur_px"), [(0.7, 0.6), (1.5, 1), (2.5, 2)])
def test_a_crack_finer_than_the_photo_resolves_is_an_upper_bound(width_px, blur_px):
    crack = measured(width_px, blur_px=blur_px)
    assert crack.width_is_upper_bound
    assert width_px < crack.mean_width_px < width_px + 2.4 * blur_px


def test_the_mask_is_used_where_the_photo_shows_nothing():
    (crack,) = measure_mask(bar(100, 8), photo_of(bar(0))).defects
    assert (crack.width_source, crack.photo_width_share) == ("mask", 0)
    assert (crack.mean_width_px, crack.mean_width_uncertainty_px) == approx((8, 3), abs=0.05)


def test_a_hidden_stretch_does_not_bring_back_the_masks_excess():
    seen = np.roll(bar(100, 6), 2, axis=0)
    seen[:, 70:100] = False
    (crack,) = measure_mask(bar(100, 10), photo_of(seen)).defects
    assert (crack.max_width_px, crack.photo_width_share) == approx((6, 0.7), abs=0.15)


def test_a_photo_of_another_size_is_refused():
    with pytest.raises(CrackkitError, match="160x96"):
        measure_mask(bar(), np.zeros((160, 96), np.uint8))
