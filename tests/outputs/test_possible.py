import json

import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit.cli import main
from crackkit.io.read import read_mask_values
from crackkit.outputs.colours import WidthClasses
from crackkit.outputs.overlay import Overlay
from crackkit.store.folder import opened_folder
from crackkit.structures.regions import find_regions
from tests.builders import bar, photo_of, rows
from tests.outputs.surveys import inspected, mixed


@pytest.fixture
def out(tmp_path):
    return mixed(tmp_path, labels="labelme")


def cells(path, *columns):
    return [tuple(row[name] for name in columns) for row in rows(path)]


def test_possible_defects_have_a_table_and_count_in_nothing(out):
    totals = crackkit.report(out)
    assert cells(out / "possible.csv", "image", "defect_id", "length_mm", "width_band") == [
        ("both.png", "2", "30.0", ""),
        ("doubt.png", "1", "40.0", ""),
    ]
    assert list(rows(out / "possible.csv")[0]) == list(rows(out / "defects.csv")[0])
    assert cells(out / "images.csv", "defects", "possible", "area_mm2") == [
        *(("1", "1", "150.0"), ("0", "1", "0"), ("0", "0", "0"), ("1", "0", "200.0"))
    ]
    for table in ("branches", "bands", "profiles"):
        assert set(cells(out / f"{table}.csv", "image", "defect_id")) == {("both.png", "1")}
    assert (totals.defects, totals.possible, totals.only_possible) == (2, 2, 1)
    assert (totals.crack_length, totals.widest[1].max_width_mm) == approx((50, 3), abs=0.01)
    assert np.array_equal(read_mask_values(out / "masks/both.png.png"), bar() * 255)
    assert not json.loads((out / "labelme/doubt.json").read_text())["shapes"]
    assert [defect.area_px for defect in crackkit.open_survey(out).possible] == [600, 1600]


def test_the_summary_calls_no_doubtful_photo_clean(out, capsys):
    assert main(["report", str(out)]) == 0
    said = capsys.readouterr().out
    assert "4 examined, 2 with defects, 1 with only possible ones, 0 failed" in said
    assert "To check: 2 possible defects, in no total" in said
    assert "Areas:   spalling 200 mm² in 1 place" in said
    assert "--crack-class" not in said


def test_an_accepted_one_counts_and_the_tables_say_what_was_checked(out):
    survey = crackkit.open_survey(out)
    survey.accept("doubt.png", 1)
    survey.set_gauge("both.png", 1, 2.5)
    survey.mark_checked("both.png")
    survey.exclude("sound.png", np.indices((96, 160))[1] < 40)
    totals = crackkit.report(out)
    # Checking a photo rejects its possible defects.
    assert (totals.crack_length, totals.possible) == approx((90, 0), abs=0.01)
    assert cells(out / "defects.csv", "origin", "gauge_mm") == [
        *(("person", "2.5"), ("person", ""), ("model", ""))
    ]
    assert cells(out / "images.csv", "checked", "excluded_percent") == [
        *(("True", ""), ("False", ""), ("False", "25.0"), ("False", ""))
    ]
    page = (out / "report.html").read_text()
    assert "A person has checked 1 of 4 images in full, and 2 of 3 defects." in page


def test_inspect_always_writes_the_table(tmp_path):
    out = inspected(tmp_path, {"a.png": bar()})
    header = (out / "defects.csv").read_text().splitlines()[:1]
    assert (out / "possible.csv").read_text().splitlines() == header


def test_results_as_release_0_4_stored_them_still_open(tmp_path):
    out = inspected(tmp_path, {"a.png": bar()})
    before = (out / "report.html").read_bytes()
    with opened_folder(out) as folder:
        result = folder.database.result("a.png")
        del result["possible"], result["image"]["checked"], result["defects"][0][-1]
        result["page"]["profiles"] = {"1": ["////", []]}
        folder.database.sql.execute("UPDATE images SET result = ?", (json.dumps(result),))
        folder.database.commit()
    (tmp_path / "in/a.png").unlink()
    assert crackkit.open_survey(out).defects[0].area_px == 600
    assert crackkit.report(out).old_pictures == []
    assert (out / "report.html").read_bytes() == before


def overlay_of(mask):
    return Overlay(photo_of(mask), 1, WidthClasses.of(None, "px"))


@pytest.mark.parametrize(
    "mask", [bar(), bar().T.copy(), np.eye(96, dtype=bool), np.eye(96, dtype=bool)[::-1].copy()]
)
def test_a_possible_outline_is_dashed_whichever_way_it_runs(mask):
    overlay = overlay_of(mask)
    overlay.add_possible(find_regions(mask))
    rim = overlay.picture[(overlay.picture != photo_of(mask)).any(axis=2)]
    colours, counts = np.unique(rim, axis=0, return_counts=True)
    assert colours.tolist() == [[20, 30, 70], [255, 255, 255]]
    assert counts[0] / counts.sum() == approx(0.5, abs=0.1)


def test_an_area_is_tinted_and_a_part_that_is_shut_out_is_dimmed():
    overlay = overlay_of(bar(0))
    overlay.add_regions(find_regions(bar(40, 20)), "corrosion", [])
    overlay.add_excluded(find_regions(np.indices((96, 160))[1] >= 100))
    assert overlay.picture[39, 50].tolist() == [0, 150, 135]
    assert overlay.picture[50, 50].tolist() == [144, 174, 171]
    assert np.unique(overlay.picture[:, 100:]).tolist() == [81, 200]
    assert np.unique(overlay.picture[:, 72:100]).tolist() == [180]
