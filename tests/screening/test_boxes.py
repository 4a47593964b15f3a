import pytest

import crackkit
from crackkit import CrackkitError
from crackkit.imaging.grid import Grid
from crackkit.screening.scored_tiles import read_labelled
from tests.builders import save
from tests.datasets.sets import scene, write
from tests.formats.exports import voc

WINDOWS = Grid((96, 160), 1, 2).windows()


@pytest.fixture
def boxes_json(tmp_path):
    save(tmp_path / "in/a.jpg", scene(0))
    write(tmp_path / "in/a.xml", voc((11, 11, 60, 30)))
    crackkit.convert(tmp_path / "in", tmp_path / "set")
    return tmp_path / "set/train.json"


def test_converted_boxes_label_tiles_to_calibrate_on(boxes_json):
    (photo,) = read_labelled(boxes_json)
    assert photo.tile_classes(WINDOWS, ["crack"], [0.0015]).tolist() == [1, 0]


def test_converted_boxes_teach_tiles_but_no_outlines(boxes_json):
    from crackkit.data.datasets import load_dataset
    from crackkit.data.tile_bank import labelled_photos

    (photo,) = labelled_photos(str(boxes_json))
    assert photo.tile_classes(WINDOWS, ["crack"], [0.0015]).tolist() == [1, 0]
    with pytest.raises(CrackkitError, match="boxes with no segmentation"):
        load_dataset(str(boxes_json), ["crack"])
