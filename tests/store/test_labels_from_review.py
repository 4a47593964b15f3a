import json

import numpy as np
import pytest

import crackkit
from crackkit.cli import main
from crackkit.formats.labelme import DRAFT_KEY
from crackkit.formats.labels import rasterise
from tests.builders import rows
from tests.review.surveys import ODD_NAME, SHAPE, box, corners, inspected, sizes


@pytest.fixture
def survey(tmp_path):
    return crackkit.open_survey(inspected(tmp_path, labels="labelme"))


def shape(label, points, kind="polygon"):
    return {"label": label, "points": (np.array(points) + 0.5).tolist(), "shape_type": kind}


def edit_file(survey, change):
    document = json.loads((path := survey.folder / "labelme/a.json").read_text())
    change(document)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("saving", [None, dict.keys, lambda document: document.pop(DRAFT_KEY)])
def test_untouched_shapes_change_nothing_and_undo_no_later_correction(survey, saving):
    if saving:
        edit_file(survey, lambda document: (saving(document), document.update(version="6")))
    survey.reject("a.png", 1)
    survey.add_defect("a.png", box(160, 166))
    imported = survey.import_labelme()
    assert (imported.images, imported.errors) == ([], [])
    assert sizes(survey) == [(2, 100, 5), (3, 100, 3)]


@pytest.mark.parametrize("has_draft", [True, False])
def test_changes_come_back_with_ids_and_notes(survey, has_draft):
    def change(document):
        document["shapes"][1] = shape("crack", corners(100, 110, 30, 130))
        document["shapes"][0]["label"] = "spalling"
        document["shapes"].append(shape("crack", [(30, 164), (229, 161)], "linestrip"))
        if not has_draft:
            del document[DRAFT_KEY]

    survey.set_note("a.png", 2, "damp")
    edit_file(survey, change)
    assert main(["review", str(survey.folder), "--from-labelme"]) == 0
    table = [row for row in rows(survey.folder / "defects.csv") if row["image"] == "a.png"]
    assert [(r["defect_id"], r["category"], r["box_width_px"], r["note"]) for r in table[:2]] == [
        ("1", "spalling", "200", ""),
        ("2", "crack", "100", "damp"),
    ]
    assert [(r["defect_id"], round(float(r["max_width_mm"]))) for r in table[2:]] == [("3", 3)]


def test_a_file_is_taken_over_once_and_can_be_edited_further(survey):
    edit_file(
        survey,
        lambda document: document["shapes"].append(shape("crack", corners(160, 166, 30, 230))),
    )
    assert survey.import_labelme().images == ["a.png"]
    survey.reject("a.png", 3)
    assert survey.import_labelme().images == []
    edit_file(survey, lambda document: document["shapes"].pop(0))
    survey.import_labelme()
    assert sizes(survey) == [(2, 100, 5)]
    survey.undo()
    assert sizes(survey) == [(1, 100, 3), (2, 100, 5)]


def test_a_broken_or_foreign_file_is_named_and_changes_nothing(survey):
    edit_file(survey, lambda document: document["shapes"][0].update(points=[[1, "x"]]))
    (survey.folder / "labelme/other.json").write_text("{}")
    broken, foreign = survey.import_labelme().errors
    assert "a.json: shape 1 is broken" in broken
    assert "other.json fits no image" in foreign
    assert survey.corrections() == []


def test_only_checked_photos_become_training_labels(survey, tmp_path):
    survey.reject("a.png", 1)
    survey.add_defect("a.png", corners(160, 166, 30, 230), "spalling")
    survey.exclude("a.png", corners(0, 20, 0, 300))
    survey.mark_checked("a.png")
    survey.accept(ODD_NAME, 2)
    summary = crackkit.convert(survey.folder, tmp_path / "set")
    assert "left out 1 photo that nobody has checked" in summary.problems[0].text
    coco = json.loads((tmp_path / "set/train.json").read_text())
    assert [image["file_name"] for image in coco["images"]] == ["../in/a.png"]
    names = {category["id"]: category["name"] for category in coco["categories"]}
    drawn = {
        "ignore" if a.get("ignore") else names[a["category_id"]]: rasterise(
            [a["segmentation"]], SHAPE
        )
        for a in coco["annotations"]
    }
    wanted = {"crack": box(100, 110), "spalling": box(160, 166), "ignore": box(0, 20, 0, 300)}
    assert drawn.keys() == wanted.keys()
    assert all(np.array_equal(drawn[name], wanted[name]) for name in wanted)
