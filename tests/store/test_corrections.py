import json
import sqlite3
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import crackkit
from crackkit import CrackkitError
from crackkit.inference.segmenter import Model, Segmenter
from tests.builders import DARKNESS_MODEL, photo_of, rows, save, spec


def box(top, bottom, left=30, right=230):
    mask = np.zeros((200, 300), bool)
    mask[top:bottom, left:right] = True
    return mask


UPPER, LOWER, PALE = box(40, 46), box(100, 110), box(160, 166)


def fatter(rgb):
    """Another model, which outlines a pixel more on each side and sees the pale crack too."""
    dark = np.where(rgb[..., 0] < 150, 255, 0).astype(np.uint8)
    return np.max([np.roll(dark, k, axis=0) for k in (-1, 0, 1)], axis=0)[None]


NEW_MODEL = Model(Segmenter(fatter, spec(tile_px=512)), "fatter", "1")


@pytest.fixture
def inspect(tmp_path):
    photo = photo_of(UPPER | LOWER) + np.uint8(50) * ~(UPPER | LOWER)[..., None]
    photo[PALE] = 135
    save(tmp_path / "in/a.png", photo)
    save(tmp_path / "in/b.png", photo)

    def run(model=DARKNESS_MODEL, **settings):
        settings = {"mm_per_px": 0.5} | settings
        return crackkit.inspect(tmp_path / "in", tmp_path / "out", model=model, **settings)

    run()
    return run


@pytest.fixture
def survey(inspect, tmp_path):
    return crackkit.open_survey(tmp_path / "out")


def table(survey, *columns, image="a.png"):
    crackkit.report(survey.folder)
    found = rows(survey.folder / "defects.csv")
    return [tuple(row[c] for c in columns) for row in found if row["image"] == image]


def mask_of(survey):
    return np.array(Image.open(survey.folder / "masks/a.png.png"))


def test_a_survey_opens_with_its_outlines_and_centrelines(inspect, survey):
    assert survey.images == inspect().images
    record = survey.record("a.png")
    upper, _ = record.findings
    assert np.array_equal(upper.outline.picture(record.shape) > 0, UPPER)
    (line_xy,) = upper.trace.centrelines_xy()
    assert (line_xy[:, 1].mean(), np.ptp(line_xy[:, 0])) == approx((42.5, 200), abs=0.5)
    assert survey.branches("a.png")[1].profile[:, 5] == approx(5, abs=0.05)
    assert (record.scale.mm_per_px, upper.origin, upper.status) == (0.5, "model", "found")


def test_a_rejected_defect_leaves_every_output_and_can_come_back(survey):
    overlay = (survey.folder / "overlays/a.png.jpg").read_bytes()
    survey.reject("a.png", 2)
    assert [defect.defect_id for defect in survey.images[0].defects] == [1]
    assert table(survey, "defect_id") == [("1",)]
    assert table(survey, "defect_id", image="b.png") == [("1",)]  # a copy of the photo
    assert np.array_equal(mask_of(survey) > 0, UPPER)
    assert (survey.folder / "overlays/a.png.jpg").read_bytes() != overlay
    assert float(rows(survey.folder / "images.csv")[0]["max_width_mm"]) == approx(3, abs=0.05)
    survey.undo()
    assert table(survey, "defect_id", "origin") == [("1", "model"), ("2", "model")]
    assert (survey.folder / "overlays/a.png.jpg").read_bytes() == overlay
    assert [(c.image, c.action, c.undoes, c.part_of) for c in survey.corrections()] == [
        ("a.png", "reject", None, None),
        ("b.png", "reject_repeat", None, 1),
        ("a.png", "undo", 1, None),
        ("b.png", "undo", 2, 3),
    ]


def test_an_added_crack_is_measured_from_the_photo(survey):
    survey.add_defect("a.png", box(158, 168))
    added = survey.images[0].defects[-1]
    assert (added.defect_id, added.origin, added.width_source) == (3, "person", "photo")
    assert (added.length_mm, added.max_width_mm) == approx((100, 3), abs=0.15)


def test_a_split_crack_keeps_its_id_on_the_larger_part(survey):
    survey.set_outline("a.png", 1, box(40, 46, 30, 80) | box(40, 46, 100, 230))
    lengths = [(d.defect_id, round(d.length_px)) for d in survey.images[0].defects]
    assert lengths == [(1, 130), (2, 200), (3, 50)]


def test_a_defect_measured_by_itself_is_as_it_was_among_the_others(survey):
    before = survey.images[0].defects[1]
    survey.measure_again("a.png", 2)
    after = survey.images[0].defects[1]
    for name in ("length_px", "mean_width_px", "max_width_px", "max_width_uncertainty_px"):
        assert getattr(after, name) == approx(getattr(before, name), 1e-3)


def test_a_new_category_is_an_area_with_its_own_grey(survey):
    survey.set_category("a.png", 2, "spalling")
    survey.set_note("a.png", 2, "=see photo 7")
    assert table(survey, "category", "length_px", "area_mm2", "note")[1] == (
        *("spalling", "", "500.0", "'=see photo 7"),
    )
    assert json.loads((survey.folder / "run.json").read_text())["added_mask_values"] == {
        "spalling": 128
    }
    assert np.array_equal(mask_of(survey), 255 * UPPER + 128 * LOWER)


@pytest.mark.parametrize("model", [DARKNESS_MODEL, NEW_MODEL])
def test_corrections_outlive_another_inspection(inspect, survey, model):
    survey.reject("a.png", 1)
    survey.set_outline("a.png", 2, box(100, 110, 30, 130))
    survey.add_defect("a.png", PALE)
    survey.set_scale("a.png", 2)
    before = table(survey, "defect_id", "length_mm", "area_px", "origin")
    assert [row[0] for row in before] == ["2", "3"]
    for _ in range(2):
        again = inspect(model, overwrite=True, mm_per_px=0.1)
        assert table(again, "defect_id", "length_mm", "area_px", "origin") == before
        assert np.array_equal(mask_of(again) > 0, box(100, 110, 30, 130) | PALE)
    survey.undo(1)
    assert table(survey, "defect_id")[0] == ("1",)


def test_a_new_model_adds_only_what_goes_beyond_a_corrected_defect(inspect, tmp_path):
    photo = np.array(Image.open(tmp_path / "in/a.png"))
    photo[40:46, 30:170] = 135
    save(tmp_path / "in/a.png", photo)
    inspect(overwrite=True)
    crackkit.open_survey(tmp_path / "out").accept("a.png", 1)
    defects = inspect(NEW_MODEL, overwrite=True).images[0].defects
    upper = [(d.origin, d.box_width_px) for d in defects if d.top_px < 50]
    assert upper == [("person", 60), ("model", 137)]


def test_ids_last_when_a_new_model_finds_more(inspect, tmp_path):
    photo = np.array(Image.open(tmp_path / "in/a.png"))
    save(tmp_path / "in/a.png", photo[::-1])
    inspect(overwrite=True)
    defects = inspect(NEW_MODEL, overwrite=True).images[0].defects
    assert [(d.defect_id, d.top_px) for d in defects] == [(1, 89), (2, 153), (3, 33)]


def test_corrections_wait_for_their_own_photo(inspect, survey, tmp_path):
    survey.reject("a.png", 1)
    original = (tmp_path / "in/a.png").read_bytes()
    save(tmp_path / "in/a.png", photo_of(UPPER))
    assert len(inspect(overwrite=True).images[0].defects) == 1
    (tmp_path / "in/a.png").write_bytes(original)
    assert [d.top_px for d in inspect(overwrite=True).images[0].defects] == [100]


def test_a_resumed_run_shows_corrections_and_looks_at_nothing_again(inspect, survey):
    survey.reject("a.png", 1)
    unused = replace(DARKNESS_MODEL, segmenter=Segmenter(lambda rgb: 1 / 0, spec()))
    assert [len(image.defects) for image in inspect(unused).images] == [1, 1]
    assert len(rows(survey.folder / "defects.csv")) == 2


def test_corrections_cannot_be_deleted(survey):
    survey.accept("a.png", 1)
    database = sqlite3.connect(survey.folder / "survey.sqlite")
    with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
        database.execute("DELETE FROM corrections")
    database.close()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s.reject("c.png", 1), r"image named c\.png"),
        (lambda s: s.reject("a.png", 9), "no defect 9"),
        (lambda s: s.add_defect("a.png", UPPER.T), r"\(300, 200\)"),
        (lambda s: s.set_outline("a.png", 1, UPPER & False), "reject it"),
        (lambda s: s.set_scale("a.png", 0), "above zero"),
        (lambda s: s.undo(), "no such correction"),
    ],
)
def test_a_bad_correction_is_refused_and_stores_nothing(survey, edit, message):
    with pytest.raises(CrackkitError, match=message):
        edit(survey)
    assert survey.corrections() == []


def test_measuring_needs_the_photo_and_finds_it_by_its_content(survey, tmp_path):
    (tmp_path / "in").rename(tmp_path / "moved")
    (tmp_path / "moved/a.png").rename(tmp_path / "moved/renamed.png")
    survey.reject("a.png", 1)
    with pytest.raises(CrackkitError, match="has moved or changed"):
        survey.add_defect("a.png", PALE)
    assert crackkit.report(survey.folder).old_pictures == ["a.png", "b.png"]
    survey = crackkit.open_survey(survey.folder, photos=tmp_path / "moved")
    survey.add_defect("a.png", PALE)
    assert crackkit.report(survey.folder).old_pictures == []
