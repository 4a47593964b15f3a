import numpy as np

from crackkit.measure import measure_mask
from crackkit.outputs.colours import WidthClasses
from crackkit.outputs.marks import CLOSE_UP_PX, close_ups
from crackkit.outputs.overlay import Overlay
from crackkit.structures.regions import find_regions
from tests.builders import bar, photo_of


def test_the_colour_follows_the_width_along_a_crack():
    mask = bar(width=4)
    mask[34:50, 90:130] = True
    photo, classes = photo_of(mask), WidthClasses.of(None, "px")
    overlay = Overlay(photo.copy(), 1, classes)
    overlay.add_regions(find_regions(mask), "crack", measure_mask(mask).branches)
    colour_of = dict(zip(classes.names, classes.colours.tolist(), strict=True))
    assert overlay.picture[39, 50].tolist() == colour_of["3\N{EN DASH}5 px"]
    assert overlay.picture[33, 115].tolist() == colour_of["10\N{EN DASH}20 px"]
    assert np.array_equal(overlay.picture[mask], photo[mask])


def test_a_close_up_is_centred_on_the_widest_point_even_at_an_edge():
    photo = np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8)
    (crack,) = measure_mask(bar()).defects
    x, y = map(round, crack.marked_xy())
    square = close_ups([crack], (96, 160), photo.__getitem__)
    assert np.array_equal(square[CLOSE_UP_PX // 2, CLOSE_UP_PX // 2], photo[y, x])
