"""What in a folder is an input, and what it is called."""

import cProfile
import pstats
from pathlib import Path, PureWindowsPath

import pytest

import crackkit
from crackkit import CrackkitError
from crackkit.batch.inputs import find_inputs, names_from_above
from crackkit.io.names import pair_names
from crackkit.io.read import IMAGE_SUFFIXES
from tests.builders import DARKNESS_MODEL, bar, photo_of, save


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_bins_and_thumbnails_are_no_input(tmp_path, caplog):
    hidden = "$RECYCLE.BIN/S-1/$R1.jpg", "@eaDir/a.jpg/T.jpg", "#recycle/a.jpg", ".Trashes/a.jpg"
    touch(tmp_path, "a.jpg", "x/Thumbnails/a.jpg", "__MACOSX/a.jpg", *hidden)
    assert list(find_inputs(tmp_path, IMAGE_SUFFIXES)) == ["a.jpg"]
    assert str(Path("x/Thumbnails")) in caplog.text
    assert list(find_inputs(tmp_path / "x/Thumbnails", IMAGE_SUFFIXES)) == ["a.jpg"]


def test_a_picture_that_is_not_read_is_named_with_the_remedy(tmp_path, caplog):
    save(tmp_path / "in/a.JPG", photo_of(bar()))
    touch(tmp_path / "in", "a.CR3", "b.dng", "c.psd", "notes.txt")
    survey = crackkit.inspect(tmp_path / "in", tmp_path / "out", model=DARKNESS_MODEL)
    assert [image.image for image in survey.images] == ["a.JPG", "b.dng", "c.psd"]
    assert "raw file. Export it as JPEG" in survey.failed[0].error
    assert "Save it as PNG" in survey.failed[1].error
    assert "a.CR3" in caplog.text
    assert list(find_inputs(tmp_path / "in", {".txt"})) == ["notes.txt"]


def test_patterns_that_the_shell_left_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "[1]/a.jpg", "[1]/b.png", "[1]/Thumbs.db", "[2]/a.jpg", "$RECYCLE.BIN/c.jpg")
    assert find_inputs("[1]/*.jpg", IMAGE_SUFFIXES) == {"a.jpg": Path("[1]/a.jpg")}
    assert list(find_inputs("[1]/*", IMAGE_SUFFIXES)) == ["a.jpg", "b.png"]
    for everywhere in ("*/*.jpg", "[?]/a.jpg"):
        assert list(find_inputs(everywhere, IMAGE_SUFFIXES)) == ["[1]/a.jpg", "[2]/a.jpg"]
    with pytest.raises(CrackkitError, match=r"\*.tif matches no input"):
        find_inputs("*.tif", IMAGE_SUFFIXES)


@pytest.mark.parametrize(
    ("wholes", "names"),
    [
        ([r"C:\p\n\a.jpg", r"c:\P\s\a.jpg"], ["n/a.jpg", "s/a.jpg"]),
        ([r"C:\p\a.jpg", r"D:\p\a.jpg"], ["C/p/a.jpg", "D/p/a.jpg"]),
        ([r"C:\a.jpg", r"\\nas\share\a.jpg"], ["C/a.jpg", "nas/share/a.jpg"]),
    ],
)
def test_names_on_windows_drives(wholes, names):
    assert names_from_above([*map(PureWindowsPath, wholes)]) == names


def test_one_file_name_in_many_folders_is_paired_in_linear_time():
    """Python's own count of calls stands in for the time."""

    def calls(count):
        wanted = {f"{k}/image.jpg": f"masks/{k}/image.png" for k in range(count)}
        with cProfile.Profile() as profile:
            assert pair_names(list(wanted), wanted.values()) == wanted
        return pstats.Stats(profile).total_calls

    assert calls(400) < 4.2 * calls(100)
