import numpy as np
import pytest
from pytest import approx

from crackkit.synthetic.cracks import add_crack
from crackkit.synthetic.road_defects import road_scene
from crackkit.synthetic.scenes import random_scene
from crackkit.synthetic.shapes import random_figure


@pytest.mark.parametrize("seed", range(25))
def test_a_seed_fixes_the_scene(seed):
    (rgb, mask), (again, _) = (
        random_scene(np.random.default_rng(seed), (64, 96)) for _ in range(2)
    )
    assert (rgb.shape, rgb.dtype, mask.shape) == ((64, 96, 3), np.uint8, (64, 96))
    assert np.array_equal(rgb, again)


@pytest.mark.parametrize("width_px", [8, 30])
def test_the_mask_lies_on_the_dark_line(width_px):
    scene, mask = add_crack(np.random.default_rng(1), np.full((256, 256, 3), 180, "f"), width_px)
    assert scene[mask].mean() < 130
    assert (scene[~mask] < 100).mean() < 0.001


@pytest.mark.parametrize("kind", ["straight", "wavy", "tapered", "looped", "ragged"])
def test_drawn_shapes_have_the_area_they_claim(kind):
    figure = random_figure(np.random.default_rng(0), kind, 9, 33)
    assert figure.mask().sum() == approx(figure.length_px * figure.mean_width_px, 0.01)


def test_road_scenes_have_four_classes_each_in_its_place():
    maps = np.stack([road_scene(np.random.default_rng(k), (96, 96))[1] for k in range(30)])
    assert set(np.unique(maps[:, :19])) == {0, 3, 4}
    assert set(np.unique(maps[:, 34:])) == {0, 1, 2}
