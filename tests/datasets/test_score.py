import json
import math

import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit import CrackkitError
from crackkit.cli import main
from crackkit.formats import rle
from crackkit.formats.coco import write_coco
from tests.builders import DARKNESS_MODEL, bar, photo_of, save
from tests.datasets.sets import MASK, YOLO_ROW, coco, labelme, mask_folder, scene, shape, write


def test_known_errors(tmp_path, capsys):
    labels = mask_folder(tmp_path / "labels", "abc", [MASK, MASK, bar(0)])
    for name, mask in zip("abc", [bar(80), bar(width=3), bar(0)], strict=True):
        save(tmp_path / f"found/{name}.png", mask)
    out = tmp_path / "scores.json"
    assert main(["score", str(tmp_path / "found"), str(labels), "--out", str(out)]) == 0
    expected = {
        "precision": 1,
        "recall": 0.65,
        "mean_F1": (8 / 9 + 2 / 3) / 2,
        "flagged": 0,
        "length_error": 0.1,
        "length_bias": -0.1,
        "area_bias": -0.35,
        "width_error_px": 1.5,
        "mask_AP50": 1,
        "mask_AP75": 0.5,
    }
    scores = json.loads(out.read_text())
    assert {name: scores["overall"][name] for name in expected} == approx(expected, abs=0.02)
    assert [image["recall"] for image in scores["by_image"].values()] == [0.8, 0.5, None]
    assert "0.650" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("found/a.json", labelme("a.jpg", shape(label="Riss"))),
        ("found/all.json", coco("elsewhere/a.jpg")),
        ("found/labels/a.txt", YOLO_ROW + " 0.9"),
        ("found.json", [{"image_id": 0, "category_id": 1, "segmentation": rle.from_mask(MASK)}]),
    ],
)
def test_each_kind_of_prediction(tmp_path, name, content):
    save(tmp_path / "labels/a.jpg", scene(0))
    labels = write(tmp_path / "labels/all.json", coco("a.jpg"))
    write(tmp_path / name, content)
    scores = crackkit.score(tmp_path / name.split("/")[0], labels)
    assert [scores.overall[s] for s in ("F1", "clIoU", "box_AP", "length_error")] == [1, 1, 1, 0]


def test_a_result_folder_is_scored_on_its_own_split_and_converts(tmp_path):
    for name, mask in (("train/a", bar(20)), ("test/b", MASK)):
        split, stem = name.split("/")
        save(tmp_path / f"set/{split}/images/{stem}.png", photo_of(mask))
        save(tmp_path / f"set/{split}/masks/{stem}.png", mask)
    crackkit.convert(tmp_path / "set", tmp_path / "coco")
    crackkit.inspect(tmp_path / "set/test/images", tmp_path / "found", model=DARKNESS_MODEL)
    for labels in ("set", "coco", "coco/test.json", "set/test/masks"):
        scores = crackkit.score(tmp_path / "found", tmp_path / labels)
        assert (scores.overall["F1"], len(scores.by_image), scores.problems) == (1, 1, [])
    save(tmp_path / "nested/test/b.png", MASK)
    assert crackkit.score(tmp_path / "nested", tmp_path / "coco").overall["F1"] == 1
    save(tmp_path / "nested/train/a.png", MASK)
    assert crackkit.score(tmp_path / "nested", tmp_path / "coco", split="test").problems == []
    photos = ["--photos", str(tmp_path / "set/test/images")]
    assert (
        main(["convert", str(tmp_path / "found"), "--out", str(tmp_path / "again"), *photos]) == 0
    )
    assert crackkit.score(tmp_path / "again", tmp_path / "coco").overall["mask_AP"] == 1


def test_a_missing_or_resized_prediction_counts_as_missed(tmp_path):
    labels = mask_folder(tmp_path / "labels", "abcd")
    for name, mask in (("a", MASK), ("b", MASK[::2, ::2]), ("z", MASK)):
        save(tmp_path / f"found/{name}.png", mask)
    scores = crackkit.score(tmp_path / "found", labels)
    assert scores.overall["recall"] == 0.25
    assert [problem.is_error for problem in scores.problems] == [True, True, True, False]
    with pytest.raises(CrackkitError, match="No prediction"):
        crackkit.score(tmp_path / "found/z.png", labels)
    with pytest.raises(CrackkitError, match="holds no scores"):
        crackkit.score(tmp_path / "found", labels, out=labels / "masks/a.png")


def test_a_drawn_line_scores_place_and_length_but_no_width(tmp_path):
    write(tmp_path / "labels/a.json", labelme("a.jpg", shape([[30, 41], [130, 41]], "line")))
    save(tmp_path / "found/a.png", MASK)
    scores = crackkit.score(tmp_path / "found", tmp_path / "labels").overall
    assert [scores[s] for s in ("F1", "clIoU", "length_error")] == approx([1, 1, 0], abs=0.02)
    assert all(math.isnan(scores[s]) for s in ("width_error_px", "area_error", "mask_AP"))


def test_classes_are_scored_apart(tmp_path):
    lower = (np.array(shape()["points"]) + np.array([0, 20])).tolist()
    write(tmp_path / "labels/a.json", labelme("a.jpg", shape(), shape(lower, label="rust")))
    write(tmp_path / "found/a.json", labelme("a.jpg", shape(), shape(lower)))
    scores = crackkit.score(tmp_path / "found", tmp_path / "labels")
    assert {name: of["IoU"] for name, of in scores.by_class.items()} == {"crack": 0.5, "rust": 0}
    assert scores.overall["IoU"] == 0.25
    assert math.isnan(scores.by_class["rust"]["length_error"])


def test_an_area_defect_does_not_hide_cracks_of_another_name(tmp_path):
    predicted, true = bar().astype(np.uint8), bar().astype(np.uint8)
    predicted[:20, :20] = 2
    photo = save(tmp_path / "a.png", photo_of(bar()))
    write_coco(tmp_path / "found.json", [(photo, predicted)], ["crack", "corrosion"])
    write_coco(tmp_path / "true.json", [(photo, true)], ["Riss"])
    assert crackkit.score(tmp_path / "found.json", tmp_path / "true.json").overall["F1"] == 1
