from pathlib import Path

import numpy as np
import pytest

from crackkit.errors import CrackkitError
from crackkit.formats import rle
from crackkit.formats.drawing import Drawing
from crackkit.imaging.grid import Grid
from crackkit.screening.tile_labels import UNCLEAR, LabelledPhoto, class_of

NAMES = ["crack", "spalling"]


@pytest.mark.parametrize(
    ("names", "class_id"),
    [
        (["crack_free", "Non-cracked", "NoCrack", "uncracked", "Negative", "sound"], 0),
        (["Cracked", "longitudinal crack", "cracking", "裂缝"], 1),
        (["Spall", "spalled"], 2),
        (["rebar", "__ignore__"], UNCLEAR),
    ],
)
def test_names_find_their_class(names, class_id):
    assert [class_of(name, NAMES) for name in names] == [class_id] * len(names)


def test_a_tile_takes_its_largest_class_and_slivers_are_unclear():
    crack, spall, rebar = np.zeros((3, 10, 60), bool)
    crack[0, 10:12], crack[0, 20:50], spall[5:7, 30:34], spall[5:8, 40:50] = (True,) * 4
    rebar[:, 50:] = True
    masks = {"crack": crack, "spall": spall, "rebar": rebar}
    photo = LabelledPhoto(Path("a"), (10, 60), {k: [rle.from_mask(m)] for k, m in masks.items()})
    classes = photo.tile_classes(Grid((10, 60), 1, 6).windows(), NAMES, [0.05, 0.2])
    assert classes.tolist() == [0, UNCLEAR, 1, 1, 2, UNCLEAR]


def test_a_whole_photos_class_is_not_spread_over_several_tiles():
    def classes(name, count):
        photo = LabelledPhoto(Path("a.jpg"), (10, 60), {}, name)
        return photo.tile_classes(Grid((10, 60), 1, count).windows(), ["crack"], [0.1]).tolist()

    assert (classes("Positive", 1), classes("crack_free", 2)) == ([1], [0, 0])
    with pytest.raises(CrackkitError, match=r"a\.jpg.*2 tiles"):
        classes("cracked", 2)
    with pytest.raises(CrackkitError, match="none of"):
        classes("wet", 1)


@pytest.mark.parametrize(
    ("category", "box_xywh", "classes"),
    [
        ("crack", [10, 20, 190, 40], [1, 1, 0, 0, 0, 0]),
        ("crack", [50, 50, 200, 100], [UNCLEAR, UNCLEAR, UNCLEAR] * 2),  # it may run either way
        ("spall", [50, 10, 160, 80], [2, 2, UNCLEAR, 0, 0, 0]),
        ("no crack", [0, 0, 300, 200], [0] * 6),
    ],
)
def test_a_box_labels_only_the_tiles_that_its_defect_must_reach(category, box_xywh, classes):
    drawing, (left, top, width, height) = Drawing((200, 300)), box_xywh
    drawing.add_box("box", category, np.array([(left, top), (left + width, top + height)]))
    photo, windows = LabelledPhoto.of(Path("a"), drawing), Grid((200, 300), 2, 3).windows()
    assert photo.tile_classes(windows, NAMES, [0.0015, 0.05]).tolist() == classes
