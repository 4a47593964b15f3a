import numpy as np
import pytest

from crackkit.datasets.synthetic.area_defects import add_bars, add_pothole, add_rust, add_spall
from crackkit.datasets.synthetic.cracks import add_crazing
from crackkit.datasets.synthetic.sites import cracked_road

PLAIN = np.full((128, 128, 3), 150, np.float32)
LEFT = np.indices((128, 128))[1] < 64


@pytest.mark.parametrize("seed", range(5))
def test_hollows_keep_to_where_they_are_allowed(seed):
    rng = np.random.default_rng(seed)
    for scene, mask in (
        add_spall(rng, PLAIN, LEFT),
        add_pothole(rng, PLAIN, LEFT, PLAIN.astype("B")),
    ):
        assert not mask[~LEFT].any()
        assert scene[:, 110:] == pytest.approx(PLAIN[:, 110:], abs=1)


def drawn(draw):
    """The pixels under the masks of five seeds, since one may happen to draw nothing in view."""
    scenes, masks = map(
        np.array, zip(*(draw(np.random.default_rng(k)) for k in range(5)), strict=True)
    )
    assert masks.any()
    return scenes[masks], masks


def test_bars_lie_in_their_spall_and_rust_is_red():
    assert not drawn(lambda rng: add_bars(rng, PLAIN, LEFT))[1][:, ~LEFT].any()
    red, _, blue = drawn(lambda rng: add_rust(rng, PLAIN))[0].mean(axis=0)
    assert red > 1.3 * blue


def test_crazing_and_foreshortened_cracks_are_darker_than_the_surface():
    assert drawn(lambda rng: add_crazing(rng, PLAIN, 2))[0].mean() < 149
    assert drawn(lambda rng: cracked_road(rng, PLAIN.astype("B")))[0].mean() < 149
