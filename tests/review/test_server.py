import http.client
import json
import threading
from contextlib import closing
from io import BytesIO
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import crackkit
from crackkit import CrackkitError
from crackkit.review import pictures
from crackkit.review.server import ReviewServer
from crackkit.review.session import ReviewSession
from crackkit.store.folder import opened_folder
from tests.review.surveys import ODD_NAME, corners, inspect, inspected, wall
from tests.store.test_corrections import NEW_MODEL
from tests.workflows.test_mosaics import geotiff


class Client:
    """By default it asks as the page does. A header that is None is left out."""

    def __init__(self, server):
        self.server, address = server, urlsplit(server.url)
        self.host, self.root = address.netloc, address.path

    def ask(self, path, body=None, root=None, **headers):
        usual = {"Origin": f"http://{self.host}", "Content-Type": "application/json"}
        headers = {name: value for name, value in (usual | headers).items() if value}
        with closing(http.client.HTTPConnection(self.host)) as connection:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
            connection.request(method, (root or self.root) + path, content, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def get(self, path):
        status, content = self.ask(path)
        assert status == 200, content
        return json.loads(content)

    def image(self, name):
        (key,) = (
            r["key"] for r in self.get("survey?list=photos")["list"]["rows"] if r["name"] == name
        )
        return self.get(f"images/{key}")

    def edit(self, name, action, **values):
        image = self.image(name)
        return self.ask(
            f"images/{image['key']}/edits/{action}", values | {"revision": image["revision"]}
        )

    def queue(self):
        return [(row["name"], row["id"]) for row in self.get("survey")["list"]["rows"]]


@pytest.fixture
def serve():
    running = []

    def start(folder):
        server = ReviewServer(session := ReviewSession(folder))
        running.append((session, server, thread := threading.Thread(target=server.run)))
        thread.start()
        return Client(server)

    yield start
    for session, server, thread in running:
        server.stop()
        thread.join()
        session.close()


@pytest.fixture
def client(serve, tmp_path):
    return serve(inspected(tmp_path))


def test_the_queue_has_the_widest_first_and_then_the_possible(client):
    assert client.queue() == [("a.png", 2), (ODD_NAME, 1), ("a.png", 1), (ODD_NAME, 2)]


def test_only_the_page_itself_is_answered(client, tmp_path):
    image, port = client.image("a.png"), client.host.partition(":")[2]
    path, body = (
        f"images/{image['key']}/edits/reject",
        {"defect_id": 1, "revision": image["revision"]},
    )
    assert client.host.startswith("127.0.0.1:")
    for wrong in (
        {"root": "/"},
        {"root": "/guess/"},
        {"root": "/%C3%A9/"},
        {"root": client.root[:-2] + "/"},
        {"Host": f"other.test:{port}", "Origin": f"http://other.test:{port}"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
    ):
        for request in ((path, body), ("",), ("survey",), ("page/review.js",)):
            assert client.ask(*request, **wrong)[0] == 403
    assert client.ask(path, body, Origin=None)[0] == 403
    assert client.ask(path)[0] == 405
    assert crackkit.open_survey(tmp_path / "out").corrections() == []
    assert client.ask(path, body)[0] == 200


def test_the_address_that_the_browser_is_started_with_works_once(client):
    ticket = urlsplit(client.server.ticket_url).path
    assert [client.ask("", root=ticket)[0] for _ in range(2)] == [302, 403]


def test_nothing_but_the_surveys_outputs_is_served(client, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "out/overlays/link.jpg").symlink_to(tmp_path / "private.txt")
    assert client.ask("outputs/defects.csv") == (200, (tmp_path / "out/defects.csv").read_bytes())
    for path in (
        "../private.txt",
        "%2e%2e/private.txt",
        "overlays/link.jpg",
        "survey.sqlite",
        "%00",
    ):
        assert client.ask(f"outputs/{path}")[0] == 404
    assert client.ask("page/../app.py")[0] == 404


def test_bad_requests_are_refused_with_a_reason(client, tmp_path):
    for action, values in (
        ("reject", {}),
        ("reject", {"defect_id": "1"}),
        ("reject", {"defect_id": 10**30}),
        ("reject", {"defect_id": 9}),
        ("set_gauge", {"defect_id": 1, "gauge_mm": float("nan")}),
        ("set_category", {"defect_id": 1, "category": " "}),
        ("exclude", {"part": []}),
        ("add_crack", {"points_xy": [[1, 2], [3]], "category": "crack", "reach_px": 5}),
        ("scale_by_ruler", {"points_xy": [[1, 2], [3, 4]], "distance_mm": 5}),
    ):
        status, content = client.edit("a.png", action, **values)
        assert (status, len(json.loads(content)["error"]) > 20) == (422, True)
    assert client.edit("a.png", "close")[0] == 404
    assert crackkit.open_survey(tmp_path / "out").corrections() == []


def test_a_run_that_holds_the_folder_is_waited_out(client, tmp_path):
    with opened_folder(tmp_path / "out"):
        status, content = client.ask("survey")
    assert (status, b"Another run is using" in content) == (422, True)
    assert len(client.queue()) == 4


def test_what_is_kept_in_step_equals_what_is_read_afresh(client, serve, tmp_path):
    def shown(own):
        views = own.get("survey"), own.image("a.png"), own.image(ODD_NAME)
        return [view | {"revision": None} for view in views]

    def undo(correction_id):
        return client.ask("undo", {"correction_id": correction_id})

    for change in (
        lambda: client.edit("a.png", "exclude", part=corners(150, 200, 0, 300)),
        lambda: client.edit("a.png", "split", defect_id=2, line_xy=[[90, 90], [90, 120]]),
        lambda: client.edit(ODD_NAME, "set_scale", scale=2),
        lambda: (200, inspect(tmp_path, model=NEW_MODEL, overwrite=True)),
        lambda: undo(1),
        lambda: (200, crackkit.open_survey(tmp_path / "out").set_category("a.png", 1, "stain")),
        lambda: client.edit(ODD_NAME, "mark_checked", is_checked=True),
        lambda: undo(2),
    ):
        assert change()[0] == 200
        assert shown(client) == shown(serve(tmp_path / "out"))


def test_a_mosaics_tiles_show_its_own_pixels_at_every_level(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "_OVERVIEW_SIDE_PX", 300)
    rgb = wall(np.zeros((600, 1100), bool))
    rgb[512:, 1024:], rgb[:256, :256] = (200, 160, 140), (150, 150, 220)
    (tmp_path / "in").mkdir()
    geotiff(tmp_path / "in/m.tif", rgb, tiled=True)
    inspect(tmp_path, mm_per_px=None)
    client = serve(tmp_path / "out")
    tiles = f"images/{client.image('m.tif')['key']}/tiles"
    for place, wanted in (
        ("1/2/1", rgb[512:, 1024:]),
        ("2/0/0", rgb[::2, :1024:2]),
        ("4/0/0", rgb[::4, ::4]),
    ):
        while (answer := client.ask(f"{tiles}/{place}"))[0] == 202:
            pass
        tile = np.array(Image.open(BytesIO(answer[1])), int)
        assert tile.shape == wanted.shape
        assert abs(tile - wanted).mean() < 1
    assert {
        client.ask(f"{tiles}/{place}")[0] for place in ("1/3/0", "3/0/0", "8/0/0", "0/0/0")
    } == {404}


def test_without_its_photos_a_survey_shows_its_overlays(serve, tmp_path):
    folder = inspected(tmp_path)
    (tmp_path / "in").rename(tmp_path / "moved")
    image = (client := serve(folder)).image("a.png")
    assert "--photos" in image["warnings"][-1]
    tile = Image.open(BytesIO(client.ask(f"images/{image['key']}/tiles/1/0/0")[1]))
    assert np.median(tile) == pytest.approx(230, abs=2)
    assert client.edit("a.png", "reject", defect_id=1)[0] == 200


def test_a_port_that_is_taken_is_named(client, tmp_path):
    port = int(client.host.partition(":")[2])
    with pytest.raises(CrackkitError, match=f"Port {port} cannot be used"):
        crackkit.review_survey(tmp_path / "out", port=port, open_browser=False)
