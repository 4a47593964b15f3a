import shutil
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

import crackkit
from crackkit import Options
from crackkit.outputs import survey_page
from crackkit.outputs.details import ReportDetails
from crackkit.scales import ScaleTable
from tests.builders import DARKNESS_MODEL, bar, photo_of, save
from tests.outputs.surveys import inspected, restate

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ODD_NAME = "<img src=x onerror=alert(1)><!--<script>#%?'\"裂.png"
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for name, length, width in ((ODD_NAME, 60, 5), ("b.png", 120, 12), ("c.png", 90, 24)):
        save(folder / "in" / name, photo_of(bar(length, width)))
    for k in range(55):
        save(folder / f"in/sound/{k:02}.png", photo_of(bar(0, shape=(16, 16))))
    (folder / "in/empty.jpg").write_bytes(b"")
    (folder / "scales.csv").write_text("image,mm_per_px\n*,1")
    options = Options(scale=ScaleTable(folder / "scales.csv"), bands=crackkit.load_bands("ltpp"))
    return crackkit.inspect(folder / "in", folder / "out", model=DARKNESS_MODEL, options=options)


@pytest.fixture
def page(browser, survey):
    """Whatever a test does, the page must raise no error and fetch nothing from elsewhere."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or faults.append(sent))
    page.goto(survey.report.as_uri())
    yield page
    page.close()
    assert not faults


def listed(page):
    return page.locator("#defects tbody td:first-child").all_inner_texts()


def test_the_overview(page):
    expect(page.locator(".totals")).to_contain_text("270 mm of crack")
    expect(page.locator("#failed")).to_contain_text("empty.jpg is empty")
    expect(page.locator("#method")).to_contain_text(
        "1 mm per pixel for 58 images, from the table scales.csv"
    )
    expect(page.locator("#method")).to_contain_text("The model darkness")
    assert page.locator("#histogram .count").all_text_contents() == ["1", "1", "1"]
    assert page.locator("#bands td:last-child").all_inner_texts() == ["60.0", "120", "90.0"]


def test_sorting_and_filtering(page):
    assert listed(page) == ["c.png", "b.png", ODD_NAME]
    page.click("#defects th >> text=Length")
    assert listed(page) == ["b.png", "c.png", ODD_NAME]
    page.click("#defects th >> text=Length")
    assert listed(page) == [ODD_NAME, "c.png", "b.png"]
    page.click("#band-filter >> text=moderate")
    assert listed(page) == page.locator("article h3").all_inner_texts() == ["b.png"]
    page.click("#band-filter >> text=moderate")
    page.fill("#search", "C.PNG")
    assert listed(page) == ["c.png"]


def test_the_viewer_zooms_on_the_widest_point(page, survey):
    page.click("#defects tbody tr:last-child")
    assert page.inner_text("#viewer h3") == ODD_NAME
    expect(page.locator("#sheet img")).to_have_js_property("naturalWidth", 160)
    expect(page.locator("#viewer .chosen .profile")).to_be_visible()
    before = page.locator("#sheet").bounding_box()["width"]
    page.mouse.move(300, 300)
    page.mouse.wheel(0, -300)
    page.click("#zoom-in")
    sheet, pin = (page.locator(part).bounding_box() for part in ("#sheet", "#pin"))
    assert sheet["width"] > 1.5 * before
    pin_x = (pin["x"] + pin["width"] / 2 - sheet["x"]) / sheet["width"] * 160
    assert pin_x == pytest.approx(survey.defects[0].max_width_x_px + 0.5, abs=0.6)


def test_the_screen_shows_a_page_and_the_print_all(page):
    assert page.locator("article").count() == 50
    page.click("#photos nav >> text=Next")
    assert page.locator("article").count() == 8
    page.evaluate(
        "addEventListener('beforeprint', () => cards = photos.querySelectorAll('img').length)"
    )
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("cards") == 58


def test_a_crowded_page_says_what_it_leaves_out(page, tmp_path, monkeypatch):
    monkeypatch.setattr(survey_page, "_MOST_DEFECTS", 4)
    mask = save(tmp_path / "a.png", np.tile(bar(), (2, 3)))
    category = "</script><b>__proto__"
    survey = crackkit.measure_masks(mask, tmp_path / "out", mask_classes={category: "255"})
    page.goto(survey.report.as_uri())
    assert page.locator("#defects tbody td:nth-child(3)").all_inner_texts() == [category] * 4
    expect(page.locator("#filtered")).to_contain_text("The 2 smallest")
    with Image.open(tmp_path / "out/overlays/a.png.jpg") as overlay:
        assert overlay.size == (480, 192)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """A chipped crack, a hairline, one in a dark photo, and a possible one."""
    folder = tmp_path_factory.mktemp("varied")
    stepped = np.zeros((200, 700), bool)
    for left in range(50, 650, 60):  # ten break-outs
        stepped[98:102, left : left + 60] = stepped[94:106, left + 22 : left + 37] = True
    masks = {
        "Bru\N{COMBINING DIAERESIS}cke.png": stepped,
        "fine.png": bar(100, 1),
        "maybe.png": bar(),
    }
    save(folder / "in/dark.png", photo_of(~bar(0)) // 8)
    (folder / "scales.csv").write_text("image,mm_per_px\nfine.png,0.5\n*,0.15")
    options = Options(
        scale=ScaleTable(folder / "scales.csv"), bands=crackkit.load_bands("aashto-rc")
    )
    out = inspected(folder, masks, options=options)
    restate(out, "maybe.png", 1, status="possible")
    survey = crackkit.open_survey(out)
    survey.set_gauge("fine.png", 1, 0.35)
    survey.set_note("fine.png", 1, "<i>damp</i>")
    crackkit.report(out, details=ReportDetails(title="<u>Deck</u>", structure="Bridge 7"))
    return crackkit.open_survey(out)


@pytest.fixture(scope="module")
def bounded(tmp_path_factory):
    """A light hairline, and two cracks of 0.9 mm that open to 1.5 mm for a third of their length.

    In uneven.png those stretches are too short to count as the crack's width.
    """
    folder = tmp_path_factory.mktemp("bounded")
    for name, third_px in (("uneven.png", 20), ("opening.png", 100)):
        mask = np.zeros((200, 700), bool)
        for left in range(50, 650, 3 * third_px):
            mask[99:102, left : left + 3 * third_px] = True
            mask[98:103, left + third_px : left + 2 * third_px] = True
        save(folder / "masks" / name, mask)
        save(folder / "photos" / name, photo_of(mask))
    save(folder / "masks/light.png", bar(100, 5))
    save(
        folder / "photos/light.png", np.where(np.roll(bar(100, 1), 2, 0), 255, 180).astype(np.uint8)
    )
    (folder / "scales.csv").write_text("image,mm_per_px\n*,0.3")
    options = Options(
        scale=ScaleTable(folder / "scales.csv"), bands=crackkit.load_bands("aashto-rc")
    )
    return crackkit.measure_masks(
        folder / "masks", folder / "out", photos=folder / "photos", options=options
    )


def bars_by_colour(profile):
    paths = profile.locator(".bars").all()
    return {path.get_attribute("fill"): path.get_attribute("d").count("M") for path in paths}


def row_of(page, name):
    return page.locator("#defects tbody tr", has_text=name)


def test_the_details_the_standard_and_what_a_person_added(page, varied):
    page.goto(varied.report.as_uri())
    assert (page.title(), page.inner_text("h1")) == ("<u>Deck</u>", "<u>Deck</u>")
    assert page.locator("#details > *").all_inner_texts() == ["Structure", "Bridge 7"]
    expect(page.locator("#bands caption")).to_contain_text("AASHTO")
    for text in ("gauge 0.35 mm", "<i>damp</i>", "checked"):
        expect(row_of(page, "fine.png")).to_contain_text(text)


def test_a_possible_defect_is_listed_apart(page, varied):
    page.goto(varied.report.as_uri())
    assert "maybe.png" not in listed(page)
    assert page.locator("#possible tbody td").all_inner_texts()[:2] == ["maybe.png", "1?"]
    expect(page.locator("article", has_text="maybe.png")).to_contain_text("only possible defects")
    page.click("#band-filter >> text=possible")
    assert (listed(page), page.locator("article h3").all_inner_texts()) == ([], ["maybe.png"])


def test_a_filtered_print_has_its_own_totals(page):
    page.click("#band-filter >> text=moderate")
    page.emulate_media(media="print")
    (totals,) = page.locator(".totals:visible").all_inner_texts()
    assert " ".join(totals.split()).startswith(
        "1 images with such defects 1 defects 120 mm of crack 12.0"
    )
    expect(page.locator("#selection")).to_contain_text("Showing only: moderate")
    expect(page.locator("#bands")).to_be_hidden()


def test_print_can_be_read(page, varied):
    page.goto(varied.report.as_uri())
    sizes_pt, widths_mm = [], []

    def note_text(text, matrix, text_matrix, font, size):
        sizes_pt.extend([abs(size * matrix[0] * text_matrix[0])] * bool(text.strip()))

    def note_picture(operator, operands, matrix, text_matrix):
        widths_mm.extend([matrix[0] * 25.4 / 72] * (operator == b"Do"))

    for sheet in PdfReader(BytesIO(page.pdf(format="A4"))).pages:
        sheet.extract_text(visitor_text=note_text, visitor_operand_before=note_picture)
    assert min(sizes_pt) >= 7.9
    assert widths_mm == pytest.approx([182] * 4, abs=1)


def test_a_profile_gives_each_band_its_share(page, bounded):
    page.goto(bounded.report.as_uri())
    assert list(bars_by_colour(row_of(page, "uneven.png"))) == ["#ffd700"]
    row_of(page, "opening.png").click()
    profile = page.locator(".chosen .profile")
    bars = bars_by_colour(profile)
    assert bars["#eb0000"] / sum(bars.values()) == pytest.approx(1 / 3, abs=0.05)
    assert {"0", "0.3", "1.27"} <= set(profile.locator("text").all_text_contents())


def test_profiles_share_an_axis_leave_out_chips_and_lead_to_the_place(page, varied):
    page.goto(varied.report.as_uri())
    row_of(page, "cke.png").click()
    profile = page.locator(".chosen .profile")
    assert bars_by_colour(profile) == {"#ffd700": 96}
    lines = profile.locator(".band-lines").get_attribute("d")
    places = []
    for share in (0.25, 0.75):
        box = profile.locator(".band-lines").bounding_box()
        page.mouse.click(box["x"] + share * box["width"], box["y"])
        sheet, pin = (page.locator(part).bounding_box() for part in ("#sheet", "#pin"))
        places.append((pin["x"] + pin["width"] / 2 - sheet["x"]) / sheet["width"] * 700)
    assert sorted(places) == pytest.approx([200, 500], abs=10)
    page.keyboard.press("Escape")
    assert row_of(page, "fine.png").locator(".band-lines").get_attribute("d") == lines


def test_an_upper_bound_is_or_lower_in_the_band_table_and_the_viewer(page, bounded):
    page.goto(bounded.report.as_uri())
    counts = {
        name: count
        for name, count, _ in (
            row.split("\t") for row in page.locator("#bands tr").all_inner_texts()
        )
    }
    assert (counts["state 2 or lower"], counts["state 2 (0.3\N{EN DASH}1.27 mm)"]) == ("1", "1")
    row_of(page, "light.png").click()
    expect(page.locator("#viewer .chosen")).to_contain_text("state 2 or lower")


def test_a_poor_photo_is_marked_in_its_rows_and_in_the_viewer(page, varied):
    page.goto(varied.report.as_uri())
    assert row_of(page, "fine.png").locator(".band").inner_text() == "state 2"
    assert row_of(page, "dark.png").locator(".mark").all_inner_texts() == ["dark"]
    row_of(page, "dark.png").click()
    assert page.locator("#viewer .mark").all_inner_texts() == ["dark", "dark"]


def test_the_keyboard_sorts_pans_and_switches(page, tmp_path):
    page.focus("#defects th >> text=Length")
    for order in ("descending", "ascending"):
        page.keyboard.press("Enter")
        expect(page.locator("#defects th:has(:focus)")).to_have_attribute("aria-sort", order)
    mask = save(tmp_path / "a.png", np.tile(bar(), (2, 1)))
    page.goto(crackkit.measure_masks(mask, tmp_path / "out").report.as_uri())
    page.press("#widest", "Enter")
    before = page.locator("#sheet").bounding_box()
    page.keyboard.press("ArrowRight")
    assert page.locator("#sheet").bounding_box()["x"] == pytest.approx(before["x"] - 80)
    for key, chosen in (("n", "2."), ("n", "1."), ("p", "2.")):
        page.keyboard.press(key)
        assert page.inner_text(".chosen button").startswith(chosen)


def test_a_phone_shows_the_widths_and_zooms_with_a_pinch(browser, varied):
    with browser.new_page(
        viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True
    ) as page:
        page.goto(varied.report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("#defects td.width").first).to_be_visible()
        page.tap("#widest")
        before, touch = page.locator("#sheet").bounding_box(), page.context.new_cdp_session(page)
        for kind, apart in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80)):
            points = [{"x": 180 + way * apart, "y": 250, "id": way + 1} for way in (-1, 1)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        assert page.locator("#sheet").bounding_box()["width"] == pytest.approx(
            2 * before["width"], 0.01
        )


def test_after_back_the_filter_is_as_it_shows(page, varied):
    page.click("#band-filter >> text=moderate")
    page.fill("#search", "png")
    page.goto(varied.report.as_uri())
    page.go_back()
    assert (
        page.locator("#band-filter label:has(:checked)").inner_text().strip().startswith("moderate")
    )
    assert (page.input_value("#search"), listed(page)) == ("png", ["b.png"])


@pytest.mark.parametrize("typed", ["Br\N{LATIN SMALL LETTER U WITH DIAERESIS}cke", "brucke"])
def test_the_name_filter_finds_decomposed_accents(page, varied, typed):
    page.goto(varied.report.as_uri())
    page.fill("#search", typed)
    assert listed(page) == [varied.images[0].image]


def test_pages_turn_at_the_bottom_too_and_the_widest_is_a_link(page):
    page.click("#photos nav:last-child >> text=Next")
    expect(page.locator("article").first).to_be_in_viewport()
    assert page.locator("article").count() == 8
    page.click("#widest")
    assert page.inner_text("#viewer h3") == "c.png"
    expect(page.locator("#viewer .chosen")).to_contain_text("Widest 24.0")


def test_when_every_photo_fails_the_page_says_only_that(page, tmp_path):
    photo = save(tmp_path / "in/torn.png", photo_of(bar()))
    photo.write_bytes(photo.read_bytes()[:-40])
    page.goto((inspected(tmp_path, {}, mm_per_px=1) / "report.html").as_uri())
    text = page.inner_text("body")
    assert "No image could be examined" in text
    assert (
        page.inner_text("#failed li")
        == "torn.png could not be read; it may be damaged or incomplete."
    )
    assert not any(wrong in text for wrong in ("No scale", "of crack", str(tmp_path)))
