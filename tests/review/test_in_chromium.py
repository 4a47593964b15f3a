import signal
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader
from pytest import approx

import crackkit
from crackkit.outputs.details import read_details
from tests.builders import ROOT, rows, save
from tests.review.surveys import CARD_MM, ODD_NAME, card_photo, inspect, inspected
from tests.store.test_corrections import NEW_MODEL

expect.set_options(timeout=30_000)  # only a failing test waits this long


class Tab:
    """A page, worked with the mouse and the keys alone."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.settle()
            self.page.keyboard.press(key)
        self.settle()

    def click(self, *points_xy, size=(300, 200)):
        """At pixels of the photo, which is first shown whole."""
        self.page.click("#fit")
        frame = self.page.locator("#viewer").bounding_box()
        sides = np.array([frame["width"], frame["height"]])
        zoom = min(*(sides / size), 4)
        for point_xy in points_xy:
            at = sides / 2 + (np.add(point_xy, 0.5) - np.divide(size, 2)) * zoom
            self.page.mouse.click(frame["x"] + at[0], frame["y"] + at[1])
        self.settle()

    def type(self, selector, text):
        self.page.fill(selector, text)
        self.press("Enter")

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)


@pytest.fixture
def review():
    """Starts the real command, and returns it with its address."""
    started = []

    def start(folder):
        command = [sys.executable, "-m", "crackkit", "review", folder, "--no-browser"]
        # A shell's background job ignores Ctrl+C, and its children would inherit that.
        earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
        signal.signal(signal.SIGINT, earlier)
        started.append(process)
        return process, process.stdout.readline().split()[1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def open_tab(browser):
    """Whatever a test does, no page may raise an error or ask another site for anything."""
    context, faults = browser.new_context(viewport={"width": 1400, "height": 1000}), []

    def opened(url):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent))
        page.goto(url)
        (tab := Tab(page)).settle()
        return tab

    yield opened
    context.close()
    assert not faults


def table(folder, *columns):
    return [tuple(row[c] for c in ("image", *columns)) for row in rows(folder / "defects.csv")]


def widest(folder, true_mm):
    """What the page must say: the stored survey's figure, which is measured from the photo."""
    width_mm = crackkit.open_survey(folder).widest()[1].max_width_mm
    assert width_mm == approx(true_mm, abs=0.05)
    return f"widest {width_mm:.2f} mm"


def test_decisions_reach_the_tables_and_the_pdf(review, open_tab, tmp_path):
    name = ODD_NAME.replace("裂", "é")  # a PDF is refused for a letter that no installed font has
    tab = open_tab(review(folder := inspected(tmp_path, name))[1])
    tab.shows("#totals", "3 defects300 mm of crack" + widest(folder, 5))
    tab.shows("#defect-title", "crack #2")
    tab.press("r")
    tab.shows("#totals", "2 defects200 mm of crack" + widest(folder, 4))
    tab.shows("#photo-name", name)
    tab.type("#gauge", "3.75")
    tab.shows("#facts", "Gauge3.75 mm")
    tab.page.fill("#note", "<b>by the drain</b>")
    tab.page.click("#accept")  # with the note not yet stored
    tab.press("n", "r", "z")
    tab.shows("#defect-status", "possible")
    tab.press("a", "a")
    tab.shows("#list-empty", "Every defect is decided")
    tab.shows("#totals", "3 defects250 mm of crack" + widest(folder, 6))

    tab.page.click("#open-report")
    tab.page.fill("#title", "North wall")
    tab.page.set_input_files("#logo", tmp_path / "in/a.png")
    with tab.page.expect_download() as download:
        tab.page.click("#pdf")
        tab.shows("#report-message", "The PDF is in your downloads")
    text = " ".join(page.extract_text() for page in PdfReader(download.value.path()).pages)
    assert all(words in text for words in ("North wall", "<b>by the drain</b>", "3.75", "250 mm"))
    assert (folder / read_details(folder).logo).is_file()
    assert table(folder, "defect_id", "origin", "gauge_mm", "note") == [
        (name, "1", "person", "3.75", "<b>by the drain</b>"),
        (name, "2", "person", "", ""),
        ("a.png", "1", "person", "", ""),
    ]


def test_every_drawing_tool(review, open_tab, tmp_path):
    process, url = review(folder := inspected(tmp_path))
    tab = open_tab(url)
    for key, points_xy, total in (
        ("t", [(189.5, 90), (260, 90), (260, 120), (189.5, 120)], "3 defects280 mm"),
        ("s", [(90, 90), (90, 120)], "4 defects"),
        ("j", [(50, 105)], "3 defects280 mm"),
        ("d", [(30, 164), (120, 161), (229, 164)], "4 defects380 mm"),
        ("o", [(249.5, 129.5), (289.5, 129.5), (289.5, 179.5), (249.5, 179.5)], "5 defects"),
        ("x", [(129.5, 30), (260, 30), (260, 60), (129.5, 60)], "5 defects330 mm"),
    ):
        tab.press(key)
        tab.click(*points_xy)
        if key != "j":
            tab.press("Enter")
        tab.shows("#totals", total)
    tab.click((270, 150))
    tab.type("#category", "pothole")
    tab.press("c")
    tab.shows("#totals", "1 of 2 photos checked")
    process.send_signal(signal.SIGINT)
    assert "Defects: 5, with 330 mm of crack" in process.communicate(timeout=120)[0]
    assert table(folder, "defect_id", "category")[1:] == [
        *(("a.png", defect_id, "crack") for defect_id in "124"),
        ("a.png", "5", "pothole"),
    ]
    assert float(rows(folder / "defects.csv")[-1]["area_mm2"]) == approx(500, 0.01)


def test_work_outlives_a_second_tab_a_kill_and_a_new_inspection(review, open_tab, tmp_path):
    process, url = review(folder := inspected(tmp_path))
    first, second = open_tab(url), open_tab(url)
    second.page.route("**/revision?", lambda route: None)  # so that it cannot know in time
    first.press("r")
    second.press("a")
    second.shows("#message", "changed in another tab")
    second.shows("#totals", "2 defects200 mm")
    second.click((100, 43))
    second.type("#note", "kept")
    first.shows("#list", "crack #1")
    first.shows("#which", "To check (2)")

    process.kill()
    process.wait()
    first.press("r")
    first.shows("#message", "has stopped")
    tab = open_tab(review(folder)[1])
    tab.shows("#totals", "2 defects200 mm")
    inspect(tmp_path, model=NEW_MODEL, overwrite=True)
    tab.shows("#totals", "4 defects")
    assert [row for row in table(folder, "defect_id", "note") if row[0] == "a.png"] == [
        ("a.png", "1", "kept"),
        ("a.png", "3", ""),
    ]


def test_a_scale_from_a_ruler_and_from_corners_and_zooming(review, open_tab, tmp_path):
    save(
        tmp_path / "in/card.png",
        card_photo(np.array([[5, 0, 200], [0, 5, 300], [0, 0, 1.0]])) // 2 + 128,
    )
    (tmp_path / "in/empty.png").touch()
    save(tmp_path / "in/sound.png", np.full((20, 20), 200, np.uint8))
    inspect(tmp_path, mm_per_px=None)
    tab = open_tab(review(tmp_path / "out")[1])
    tab.page.select_option("#which", "photos")
    tab.press("n")
    tab.shows("#message", "empty.png is empty")
    tab.press("n")
    tab.shows("#photo-name", "sound.png")
    tab.press("p", "p")
    tab.shows("#scale", "None")
    for key, points_xy, field, value, source in (
        ("m", [(212, 309), (618, 312)], "distance", 80, "ruler ticks"),
        ("k", [(202, 299), (627, 302), (629, 568), (199, 571)], "second", CARD_MM[1], "rectangle"),
    ):
        tab.press(key)
        tab.click(*points_xy, size=(800, 800))
        tab.type(f"[name={field}]", str(value))
        tab.shows("#scale", source)
        assert crackkit.open_survey(tmp_path / "out").images[0].mm_per_px == approx(0.2, 0.005)

    tab.click((400, 400), size=(800, 800))
    tab.press("+", "+", "+", "+", "+")
    tab.shows("#zoom", "2400%")
    expect(tab.page.locator("#viewer")).to_have_attribute("aria-busy", "false")
    middle = "c => c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[0]"
    assert tab.page.locator("#viewer").evaluate(middle) == approx(225 // 2 + 128, abs=8)
    fetched = tab.page.evaluate("performance.getEntriesByType('resource').map(one => one.name)")
    tiles = [address for address in fetched if "/tiles/" in address]
    assert len(tiles) == len(set(tiles)) > 3
