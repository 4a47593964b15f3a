from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from crackkit import CrackkitError
from crackkit.batch.inputs import find_inputs
from crackkit.io.read import IMAGE_SUFFIXES
from crackkit.outputs.details import (
    ReportDetails,
    load_details,
    logo_png,
    read_details,
    store_logo,
    write_details,
)
from tests.builders import save


def test_any_text_comes_back_as_it_was_written(tmp_path):
    assert read_details(tmp_path) == ReportDetails()
    details = ReportDetails(
        title='Pier #3: "north" \\ 橋 🌉', date="1.10", notes='One\n\n# two """\x7f\\\nthree"'
    )
    write_details(tmp_path, details)
    assert read_details(tmp_path) == details


def test_a_file_as_a_person_types_it(tmp_path):
    path = tmp_path / "job.toml"
    path.write_text("Title = ' Deck '\r\ndate = 2026-03-04\r\nlogo = 'a.png'", "utf-8-sig")
    expected = ReportDetails(title="Deck", date="2026-03-04", logo=str(tmp_path / "a.png"))
    assert load_details(path) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("title = Deck", "line 1.*straight quotes"),
        ('titel = "Deck"', "has `titel`.*title, structure"),
        ('title = "a"\nTitle = "b"', "at most once"),
        ("element = 1.10", "`element` without quotes"),
    ],
)
def test_a_faulty_file_is_named_with_the_remedy(tmp_path, text, said):
    (tmp_path / "details.toml").write_text(text)
    with pytest.raises(CrackkitError, match=rf"details\.toml.*{said}"):
        read_details(tmp_path)


def test_a_stored_logo_is_small_and_is_taken_for_no_photo(tmp_path):
    source = save(tmp_path / "in/wide.png", np.zeros((400, 1600, 4), np.uint8))
    name = store_logo(tmp_path / "in/out", source.read_bytes())
    with Image.open(BytesIO(logo_png(tmp_path / "in/out" / name))) as logo:
        assert (logo.size, logo.mode) == ((800, 200), "RGBA")
    assert list(find_inputs(tmp_path / "in", IMAGE_SUFFIXES)) == ["wide.png"]
    with pytest.raises(CrackkitError, match="no picture"):
        store_logo(tmp_path, b"<svg/>")
