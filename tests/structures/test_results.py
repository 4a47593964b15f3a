import pytest

from crackkit.structures.defects import Defect
from crackkit.structures.results import ImageResult


def crack(length_px, max_width_px, quality=None):
    box = {"left_px": 0, "top_px": 0, "box_width_px": 1, "box_height_px": 1, "cut_by_edge": False}
    sizes = {"length_px": length_px, "max_width_px": max_width_px, "quality": quality}
    return Defect(defect_id=1, category="crack", **box, **sizes)


@pytest.mark.parametrize(
    ("other", "widest_px"),
    [(crack(2500, 5.0, "blurred"), None), (crack(2500, None), None), (crack(60, None), 0.5)],
)
def test_a_speck_does_not_give_the_width_of_a_photo_whose_crack_has_none(other, widest_px):
    image = ImageResult("a.jpg", defects=[crack(100, 0.5), other])
    assert image.totals()["max_width_px"] == widest_px
