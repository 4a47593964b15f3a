import re

import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit.scales import PrintedTarget
from crackkit.scales.target import draw_card
from crackkit.synthetic.views import tilted_view
from tests.builders import DARKNESS_MODEL, save


def inspected(tmp_path, tilt_deg, bar_mm=100, with_card=True):
    """A crack of 200 by 4 mm beside the card, drawn at 4 pixels to the millimetre."""
    wall = np.full((1400, 1800), 190, np.uint8)
    wall[300:1100, 1200:1216] = 30
    if with_card:
        wall[280:1120, 400:976] = draw_card(4)
    path = save(tmp_path / "wall.png", tilted_view(wall, tilt_deg, 60, (1600, 1200), 0.8))
    options = crackkit.Options(scale=PrintedTarget(bar_mm))
    return crackkit.inspect(path, tmp_path / "out", model=DARKNESS_MODEL, options=options)


@pytest.mark.parametrize(("tilt_deg", "bar_mm"), [(0, 100), (40, 100), (25, 50)])
def test_the_target_gives_true_sizes_and_is_no_crack(tmp_path, tilt_deg, bar_mm):
    (crack,) = inspected(tmp_path, tilt_deg, bar_mm).defects
    printed = bar_mm / 100
    assert crack.length_mm == approx(200 * printed, 0.01)
    assert crack.mean_width_mm == approx(4 * printed, 0.02)
    assert crack.area_mm2 == approx(800 * printed**2, 0.05)


def test_a_photo_without_the_target_is_an_error(tmp_path):
    assert "no whole target was found" in inspected(tmp_path, 0, with_card=False).failed[0].error


def test_the_page_has_its_true_size(tmp_path):
    crackkit.write_target(tmp_path / "target.pdf")
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "target.pdf").read_bytes())
    assert [float(points) / 72 * 25.4 for points in box.groups()] == approx([210, 279])
    assert (draw_card(10)[1900, 10:-10] == 0).sum() == 1000
    with pytest.raises(crackkit.CrackkitError, match="exists already"):
        crackkit.write_target(tmp_path / "target.pdf")
