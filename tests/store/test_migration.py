"""Folders that earlier releases really wrote: their code is taken from the repository's history."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import crackkit
from crackkit.datasets.synthetic.samples import write_samples
from tests.builders import ROOT, bar, rows, save
from tests.store.test_read_only import read_only_copy

RELEASES = {"0.1.0": "7c33432", "0.2.0": "6ac43d6", "0.3.0": "88fa422"}


@pytest.fixture(scope="module", params=RELEASES)
def written(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", RELEASES[request.param], "crackkit"]
    if (archive := subprocess.run(command, cwd=ROOT, capture_output=True)).returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as code:
        code.extractall(folder, filter="data")
    write_samples(folder / "photos")
    (folder / "photos/=broken.jpg").write_bytes(b"")
    save(folder / "labels/a.png", bar())
    commands = [
        "inspect photos --out inspected --mm-per-px 0.2 --bands aashto-rc --profiles",
        "measure labels --out measured",
        *["screen photos --out screened"] * (request.param != "0.1.0"),
    ]
    script = f"from crackkit.cli import main\nfor line in {commands}: main(line.split())"
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def old(written, tmp_path):
    shutil.copytree(written, tmp_path / "old", ignore=shutil.ignore_patterns("crackkit"))
    return tmp_path / "old"


def tables(folder):
    return {path.name: rows(path) for path in folder.glob("*.csv")}


def pictures(folder):
    return {path: np.array(Image.open(path)).tobytes() for path in folder.glob("*/*.*g")}


@pytest.mark.parametrize("name", ["inspected", "measured", "screened"])
def test_every_cell_and_picture_is_kept(old, name):
    if not (folder := old / name).exists():
        pytest.skip("that release had no such command")
    before, drawn = tables(folder), pictures(folder)
    totals = crackkit.report(folder)
    assert totals is None or (totals.kept_files, totals.old_pictures) == ([], [])
    after = tables(folder)
    for table, old_rows in before.items():
        assert len(after[table]) == len(old_rows)
        for new_row, old_row in zip(after[table], old_rows, strict=True):
            for column, cell in old_row.items():
                # An image's totals are now sums of cells that had been rounded.
                assert new_row[column] == cell or float(new_row[column]) == approx(
                    float(cell), 1e-5
                )
    assert pictures(folder) == drawn


def test_an_old_survey_can_be_rescaled_and_corrected(old):
    folder = old / "inspected"
    survey = crackkit.open_survey(folder, photos=old / "photos")
    image, crack = survey.widest()
    outline = next(
        f.outline for f in survey.record(image.image).findings if f.defect_id == crack.defect_id
    )
    assert outline.areas_px() == [crack.area_px]
    length_mm = survey.crack_length()
    assert crackkit.report(folder, mm_per_px=0.4).crack_length == approx(2 * length_mm, 1e-5)
    survey.measure_again(image.image, crack.defect_id)
    survey.reject(image.image, crack.defect_id)
    totals = crackkit.report(folder)
    assert totals.crack_length == approx(2 * (length_mm - crack.length_mm), 1e-5)
    assert totals.old_pictures == []
    again = crackkit.inspect(old / "photos", folder, overwrite=True)
    (same,) = (new for new in again.images if new.image == image.image)
    assert all(defect.area_px < crack.area_px / 2 for defect in same.defects)


def test_overwriting_an_old_folder_keeps_the_users_files(old):
    folder = old / "inspected"
    edited, untouched, *_ = sorted((folder / "masks").iterdir())
    later_s = (folder / "run.json").stat().st_mtime + 5
    for path in (edited, folder / "masks/mine.png"):
        os.utime(save(path, bar()), (later_s, later_s))
    content = edited.read_bytes()
    crackkit.measure_masks(old / "labels", folder, overwrite=True)
    assert sorted((folder / "masks").iterdir()) == sorted([edited, folder / "masks/mine.png"])
    assert (edited.read_bytes(), untouched.exists()) == (content, False)
    assert not (folder / "journal.sqlite").exists()


def test_a_defect_without_an_outline_stays_rejected(old):
    crackkit.open_survey(old / "measured").reject("a.png", 1)
    assert crackkit.measure_masks(old / "labels", old / "measured", overwrite=True).defects == []


def test_an_old_folder_opens_where_it_cannot_be_written(written, old):
    defects = crackkit.open_survey(old / "inspected").defects
    with read_only_copy(written / "inspected") as copy:
        assert crackkit.open_survey(copy).defects == defects != []
