import numpy as np
import pytest

from crackkit.data.blending import blended
from crackkit.formats.labels import IGNORED


def crop(grey, mark_grey, window, label=1):
    rgb, labels = np.full((200, 200, 3), grey, np.uint8), np.zeros((200, 200), np.uint8)
    rgb[window], labels[window] = mark_grey, label
    return rgb, labels


@pytest.mark.parametrize(("contrast", "line_grey"), [(1, 40), (0.5, 80)])
def test_a_crack_keeps_its_share_of_the_surfaces_brightness(contrast, line_grey):
    rgb, labels = blended(crop(160, 160, 0, 0), crop(200, 50, 70), (1, contrast))
    assert rgb[69:71, 0, 0].tolist() == pytest.approx([160, line_grey], abs=1)
    assert np.array_equal(labels, crop(200, 50, 70)[1])


def test_a_defect_counts_over_ignored_pixels_unless_black_hides_it():
    under = crop(160, 160, np.s_[:, :50], IGNORED)
    under[0][:, 150:] = 0
    labels = blended(under, crop(200, 50, 70), (1, 1))[1]
    assert labels[69:71, [0, 100, 199]].tolist() == [[IGNORED, 0, 0], [1, 1, IGNORED]]


def test_no_surface_shows_through_a_wide_crack():
    striped = crop(160, 80, np.s_[:, ::2], 0)
    rgb = blended(striped, crop(200, 50, np.s_[60:80]), (1, 1))[0]
    assert np.ptp(rgb[70]) == 0
    assert rgb[10, 1, 0] / rgb[10, 0, 0] == pytest.approx(2, 0.01)
