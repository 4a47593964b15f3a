import copy
import json
import subprocess
import sys

import numpy as np
import pytest

import crackkit
from crackkit import CrackkitError
from crackkit.cli import main
from crackkit.formats import rle
from crackkit.images.read import read_photo
from tests.builders import save
from tests.labelling.sets import MASK, YOLO_ROW, coco, drawings, labelme, scene, shape, write


@pytest.fixture
def flawed(tmp_path):
    files = {
        "good": labelme("good.jpg", shape()),
        "flat": labelme("flat.jpg", shape([[5, 5], [45, 35], [25, 20]])),
        "typo": labelme("typo.jpg", shape(label="crak")),
        "missing": labelme("gone.jpg", shape()),
        "sized": labelme("sized.jpg", shape(), imageWidth=320, imageHeight=192),
        "twice": labelme("twice.jpg", shape(kind="spline"), shape([[500, 5], [510, 5], [505, 9]])),
        "cut": labelme("cut.jpg", shape()),
        "torn": '{"shapes": [',
    }
    for k, (name, content) in enumerate(files.items()):
        write(tmp_path / f"in/{name}.json", content)
        if name != "missing":
            photo = save(tmp_path / f"in/{name}.jpg", scene(k))
        if name == "cut":
            photo.write_bytes(photo.read_bytes()[:1500])
    return tmp_path / "in"


def test_one_pass_lists_every_problem(flawed, tmp_path, capsys):
    assert main(["check", str(flawed), "--out", str(tmp_path / "out"), "--classes", "crack"]) == 1
    listed = (tmp_path / "out/problems.txt").read_text()
    for expected in (
        "torn.json is broken",
        "cut.jpg cannot be read",
        "missing.json: the photo for gone.jpg is missing",
        "sized.json: the labels are for 320x192 px",
        "twice.json: shape 1 is broken",
        "twice.json: shape 2 lies outside the image",
        "typo.json: 1 labels have the unknown class 'crak'",
        "--rename 'crak=crack'",
        "flat.json: shape 1 has a polygon that covers no pixel; it is kept as a line",
    ):
        assert expected in listed
    assert listed.count("twice.json") == 2
    printed = capsys.readouterr()
    assert printed.err == listed
    assert "2 in 2" in printed.out
    sheet = read_photo(tmp_path / "out/contact-sheet.png")[80:]
    assert (sheet == (255, 30, 30)).all(axis=2).sum() > 300


def test_convert_leaves_out_only_the_images_with_errors(flawed, tmp_path):
    assert main(["convert", str(flawed), "--out", str(tmp_path / "out"), "--split", "1:0"]) == 1
    found = drawings(tmp_path / "out/train.json")
    assert set(found) == {"good", "flat", "typo"}
    assert np.hypot(*np.ptp(found["flat"].instances[0].lines_xy[0], axis=0)) == 50


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 .5 .5 .1 .1", "line 2 is a box"),
        ("3" + YOLO_ROW[1:], "line 2 has the unknown class 3"),
        ("0 30 40 130 40 130 46", "from 0 to 1"),
        (YOLO_ROW.replace(".", ","), "line 2 is broken"),
        ("0 nan 0 1 0 1 1", "line 2 is broken"),
        ("0", "line 2 is broken"),
    ],
)
def test_broken_yolo_rows(tmp_path, row, cause):
    save(tmp_path / "in/a.jpg", scene(0))
    write(tmp_path / "in/classes.txt", "crack\n")
    write(tmp_path / "in/a.txt", f"{YOLO_ROW}\n{row}")
    (error,) = crackkit.check(tmp_path / "in", tmp_path / "out").problems
    assert cause in error.text


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_to_a_label_file_gets_a_message_or_no_harm(tmp_path, seed):
    rng = np.random.default_rng(seed)
    save(tmp_path / "in/a.jpg", scene(0))
    whole = [
        labelme(
            "a.jpg", shape(group_id=1), shape([[5, 5], [9, 9]], "circle"), flags={}, imageData=None
        ),
        coco("a.jpg", {}, {"segmentation": rle.from_mask(MASK)}, {"lines": [[1, 1, 9, 9]]}),
    ][seed % 2]
    junk = [None, "", "x\0", -1, 1e300, float("nan"), [], [[]], {}, {"a": 1}, True, 0]
    outcomes = set()
    for _ in range(100):
        document = json.loads(json.dumps(whole))
        node, key = (spots := list(places(document)))[rng.integers(len(spots))]
        node[key] = copy.deepcopy(junk[rng.integers(len(junk))])
        write(tmp_path / "in/a.json", document)
        try:
            crackkit.convert(tmp_path / "in", tmp_path / "out", overwrite=True)
            outcomes.add("read")
        except CrackkitError as error:
            outcomes.add("named" if "a.json" in str(error) else str(error))
    assert outcomes == {"read", "named"}


def test_labels_need_neither_torch_nor_detectron2():
    names = "crackkit.convert, crackkit.check, crackkit.score"
    code = f"import crackkit, sys; {names}; assert not {{'torch', 'detectron2'}} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
