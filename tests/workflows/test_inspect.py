import json
import os
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit import CrackkitError, Options
from crackkit.io.read import read_mask_values
from tests.builders import DARKNESS_MODEL, bar, photo_of, rows, save

inspect = partial(crackkit.inspect, model=DARKNESS_MODEL)


@pytest.fixture
def photos(tmp_path):
    save(tmp_path / "in/a/1.PNG", photo_of(bar()))
    save(tmp_path / "in/sound.png", photo_of(bar(0)))
    return tmp_path / "in"


@pytest.mark.parametrize("photo_name", ["a.jpg", "a.png"])
def test_a_mask_where_a_label_file_has_its_photo_is_not_passed_over(tmp_path, photo_name):
    labels = {"imagePath": photo_name, "imageHeight": 96, "imageWidth": 160, "shapes": []}
    save(tmp_path / "in/a.png", bar()).with_suffix(".json").write_text(json.dumps(labels))
    (failed,) = crackkit.measure_masks(tmp_path / "in", tmp_path / "out").failed
    assert (failed.image, "If it is a mask" in failed.error) == ("a.png", True)


def test_the_result_folder(photos, tmp_path):
    (photos / "broken.jpg").write_bytes(b"")
    (photos / "._sound.png").write_bytes(b"a Mac's side file")
    out = tmp_path / "out"
    inspect(
        photos,
        out,
        mm_per_px=0.5,
        options=Options(bands=crackkit.load_bands("ltpp"), profiles=True),
    )

    (defect,) = rows(out / "defects.csv")
    assert list(defect.items())[:3] == [
        ("image", "a/1.PNG"),
        ("defect_id", "1"),
        ("category", "crack"),
    ]
    sizes = {"length_px": 100, "mean_width_px": 6, "max_width_px": 6, "area_px": 600}
    sizes |= {"length_mm": 50, "mean_width_mm": 3, "max_width_mm": 3, "area_mm2": 150}
    assert list(defect)[3:11] == list(sizes)
    assert {name: float(defect[name]) for name in sizes} == approx(sizes, 0.01)
    assert (defect["width_band"], defect["width_source"]) == ("low", "photo")
    assert [
        (r["image"], r["status"], r["defects"], r["area_mm2"]) for r in rows(out / "images.csv")
    ] == [
        ("a/1.PNG", "ok", "1", "150.0"),
        ("broken.jpg", "error", "", ""),
        ("sound.png", "ok", "0", "0"),
    ]
    assert rows(out / "branches.csv")[0]["length_mm"] == defect["length_mm"]
    assert rows(out / "profiles.csv")[-1]["distance_mm"] == defect["length_mm"]
    assert np.array_equal(read_mask_values(out / "masks/a/1.PNG.png"), bar() * 255)
    run = json.loads((out / "run.json").read_text())
    assert (run["format_version"], run["model"]["sha256"], run["finished"]) == (2, "0" * 64, True)
    assert run["settings"]["scale"] == {"kind": "GivenScale", "mm_per_px": 0.5}
    assert run["settings"]["bands"]["up_to_mm"] == {"low": 6, "moderate": 19, "high": None}
    page = (out / "report.html").read_text()
    assert '"overlays/a/1.PNG.jpg"' in page
    assert "broken.jpg is empty" in page
    assert not list(out.rglob("*.part"))


def test_without_a_scale_millimetres_are_empty(tmp_path):
    inspect(save(tmp_path / "a.png", photo_of(bar()), dpi=(300, 300)), tmp_path / "out")
    (defect,) = rows(tmp_path / "out/defects.csv")
    assert {value for name, value in defect.items() if "_mm" in name} == {""}


def test_measuring_inspects_masks_gives_the_same_figures(photos, tmp_path):
    first = inspect(photos, tmp_path / "one")
    second = crackkit.measure_masks(tmp_path / "one/masks", tmp_path / "two", photos=photos)
    assert [replace(d, unique_id=None) for d in second.defects] == [
        replace(d, confidence=None, origin="labels", unique_id=None) for d in first.defects
    ]


def test_equal_names_in_two_folders_stay_apart(tmp_path):
    folders = [save(tmp_path / side / "1.png", photo_of(bar())).parent for side in ("east", "west")]
    survey = inspect([*folders, folders[0] / "1.png"], tmp_path / "out")
    assert [image.image for image in survey.images] == ["east/1.png", "west/1.png"]


def test_results_inside_the_input_and_links_back_up_are_not_read(photos):
    (photos / "a/up").symlink_to(photos)
    for _ in range(2):
        assert len(inspect(photos, photos / "results").images) == 2


def test_other_results_are_replaced_only_when_asked(photos, tmp_path):
    out = tmp_path / "out"
    inspect(photos, out)
    (out / "notes.txt").write_text("mine")
    with pytest.raises(CrackkitError, match="--overwrite"):
        inspect(photos, out, mm_per_px=1)
    (photos / "a/1.PNG").unlink()
    with pytest.raises(CrackkitError, match="--overwrite"):
        inspect(photos, out)
    assert (out / "masks/a/1.PNG.png").exists()
    inspect(photos, out, overwrite=True)
    assert not (out / "masks/a").exists()
    assert (out / "notes.txt").read_text() == "mine"


def test_a_users_own_masks_are_never_replaced(photos, tmp_path):
    save(tmp_path / "labels/masks/sound.png.png", bar())
    with pytest.raises(CrackkitError, match="not crackkit's"):
        inspect(photos, tmp_path / "labels", overwrite=True)
    inspect(photos, tmp_path / "out")
    with pytest.raises(CrackkitError, match="own input"):
        crackkit.measure_masks(tmp_path / "out/masks", tmp_path / "out", overwrite=True)


def test_names_stay_text(tmp_path):
    for name in ("=1+1.png", '<img src=x>#"%.png', "裂缝.png", os.fsdecode(b"\xe9.png")):
        save(tmp_path / "in" / name, photo_of(bar()))
    survey = inspect(tmp_path / "in", tmp_path / "out")
    assert not survey.failed
    names = [row["image"] for row in rows(tmp_path / "out/defects.csv")]
    assert names[:3] == ['<img src=x>#"%.png', "'=1+1.png", "裂缝.png"]
    assert (tmp_path / "out/defects.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    page = survey.report.read_text()
    assert "<img src=x>" not in page
    assert '"overlays/%3Cimg%20src%3Dx%3E%23%22%25.png.jpg"' in page


def test_bands_need_a_scale(photos, tmp_path):
    with pytest.raises(CrackkitError, match="Give a scale"):
        inspect(photos, tmp_path / "out", options=Options(bands=crackkit.load_bands("ltpp")))
    assert not (tmp_path / "out").exists()
