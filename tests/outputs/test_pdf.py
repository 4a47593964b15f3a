import shutil

import matplotlib
import numpy as np
import pytest
from pypdf import PdfReader, PdfWriter
from pytest import approx

import crackkit
from crackkit import CrackkitError
from crackkit.cli import main
from crackkit.outputs.details import ReportDetails, read_details
from crackkit.outputs.pdf import document, fonts
from tests.builders import bar, save
from tests.outputs.surveys import inspected, mixed, restate


@pytest.fixture
def out(tmp_path):
    return mixed(tmp_path)


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def printed(out, **settings):
    crackkit.report(out, pdf=out / "r.pdf", **settings)
    return text_of(out / "r.pdf")


def test_the_document(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/torn.png").write_bytes(save(tmp_path / "logo.png", bar()).read_bytes()[:-30])
    out = mixed(tmp_path)
    survey = crackkit.open_survey(out)
    survey.set_gauge("both.png", 1, 2.5)
    survey.set_note("both.png", 1, "<b>wet</b> &amp;")
    survey.mark_checked("both.png")
    (job := tmp_path / "job.toml").write_text(
        'title = "<i>Deck"\ninspector = "A. B."\nlogo = "logo.png"'
    )
    assert main(["report", str(out), "--details", str(job), "--pdf", str(tmp_path / "r.pdf")]) == 1
    text, pages = text_of(tmp_path / "r.pdf"), PdfReader(tmp_path / "r.pdf").pages
    for expected in (
        f"Page 1 of {len(pages)}",
        "<i>Deck Inspector A. B. Summary",
        "A person has checked 1 of 4 images in full",
        "Defects 2, with 50.0 mm of crack",
        "Quantities by band FHWA LTPP",
        "low (to 6 mm) 1 50.0",
        "spalling 1 200 mm²",
        "1 possible defect",  # checking both.png rejected the other
        "torn.png could not be read; it may be damaged or incomplete.",
        "both.png Checked by a person.",
        "2.50 150 low Note: <b>wet</b> &amp;",
        "1? transverse crack 40.0",
        "It has only possible defects",
        "Images in which nothing was found sound.png Signatures",
        "Inspected by A. B.",
    ):
        assert expected in text
    assert str(tmp_path).encode() not in (tmp_path / "r.pdf").read_bytes() + text.encode()
    assert [picture.image.size for picture in pages[0].images] == [(160, 96)]

    # The folder holds all that its report needs.
    shutil.rmtree(tmp_path / "in")
    (tmp_path / "logo.png").unlink()
    assert printed(out.rename(tmp_path / "moved")) == text
    assert 'id="logo"' in (tmp_path / "moved/report.html").read_text()


@pytest.mark.parametrize("width_px", [1600, 2400])
def test_a_photo_fills_the_page_with_every_listed_number_and_close_ups(tmp_path, width_px):
    mask = np.zeros((200, width_px), bool)
    for k in range(17):
        mask[20:180, 40 + 90 * k : 44 + 90 * k + k // 16] = True
    out = inspected(tmp_path, {"a.png": mask}, mm_per_px=0.25)
    text, drawn = printed(out), []
    for page in PdfReader(out / "r.pdf").pages:
        page.extract_text(
            visitor_operand_before=lambda op, _, cm, tm: drawn.append(cm[0] * (op == b"Do"))
        )
    assert max(drawn) * 25.4 / 72 == approx(180)
    assert "No. 17 at its widest; view 40.0 mm wide" in text
    assert "1515 1616" in text or "15 15 16 16" in text  # the overlay numbers the other fifteen


def test_a_large_survey_shows_the_worst_and_counts_all(tmp_path, monkeypatch):
    for name, most in (("MOST_LARGE", 3), ("MOST_SMALL", 1), ("MOST_LISTED", 2)):
        monkeypatch.setattr(document, name, most)
    out = inspected(
        tmp_path, {f"{k}.png": bar(100, w) for k, w in enumerate((9, 4, 0, 12, 6, 0, 3))}
    )
    restate(out, "6.png", 1, category="pothole", trace=None, mask_value=128)
    text = printed(out)
    assert [k for k in range(7) if f"{k}.png 160 \N{MULTIPLICATION SIGN} 96 px" in text] == [
        0,
        3,
        6,
    ]
    for said in (
        "Of the 5 images with defects",
        "5 more are in images.csv",
        "first 1 of 2",
        "400 px of crack",
    ):
        assert said in text


def test_long_texts_and_missing_pictures_spoil_nothing(out, tmp_path):
    crackkit.open_survey(out).set_note("both.png", 1, "word " * 2500 + "end")
    crackkit.report(out)
    shutil.rmtree(tmp_path / "in")
    shutil.rmtree(out / "overlays")
    text = printed(out, details=ReportDetails(title="x" * 400, notes="line\n" * 150 + "last"))
    assert (text.count("word"), text.split().count("line"), text.count("picture is missing")) == (
        2500,
        150,
        4,
    )
    assert "both.png, continued" in text


def test_letters_that_vera_lacks_come_from_an_installed_font(out, monkeypatch):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", [matplotlib.get_data_path()])
    text = printed(out, details=ReportDetails(structure="Мост Łódź Ωμέγα Bru\u0308cke\t\udce9"))
    assert "Structure Мост Łódź Ωμέγα Brücke ?" in text


@pytest.mark.parametrize(
    ("name", "why"), [("橋", r"U\+6A4B"), ("جسر", "right to left"), ("पुल", "")]
)
def test_a_name_that_would_not_print_is_refused(out, monkeypatch, name, why):
    monkeypatch.setattr(fonts, "FONT_FOLDERS", [])
    printed(out)
    before = (out / "r.pdf").read_bytes()
    with pytest.raises(CrackkitError, match=rf"{name}.*{why}.*report\.html"):
        printed(out, details=ReportDetails(element=name))
    assert (out / "r.pdf").read_bytes() == before
    assert name in (out / "report.html").read_text()


@pytest.mark.parametrize("incremental", [False, True])
def test_no_file_but_our_own_pdf_is_replaced(out, incremental):
    with pytest.raises(CrackkitError, match="no name for a PDF"):
        crackkit.report(out, pdf=out / "defects.csv")
    printed(out)
    if incremental:
        signed = PdfWriter(out / "r.pdf", incremental=True)
    else:
        signed = PdfWriter(clone_from=out / "r.pdf")
    signed.add_blank_page()
    signed.write(out / "signed.pdf")
    with pytest.raises(CrackkitError, match="may be signed"):
        crackkit.report(out, pdf=out / "signed.pdf")


def test_faulty_details_change_nothing(out, tmp_path):
    crackkit.report(out, details=ReportDetails(title="First"))
    before = (out / "run.json").read_bytes()
    (tmp_path / "job.toml").write_text('title = "Second"\nlogo = "gone.png"')
    with pytest.raises(CrackkitError, match=r"gone\.png is missing"):
        crackkit.report(out, details=tmp_path / "job.toml", mm_per_px=2)
    (tmp_path / "job.toml").write_text("")
    with pytest.raises(CrackkitError, match=r"job\.toml holds no details"):
        crackkit.report(out, details=tmp_path / "job.toml")
    assert (read_details(out).title, (out / "run.json").read_bytes()) == ("First", before)
