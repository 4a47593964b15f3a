import shutil

import pytest

from crackkit.formats.coco import write_coco
from tests.builders import ROOT, bar, photo_of, save


@pytest.fixture
def shared_data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return folder


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, or else Playwright's own. `make test` installs one of them."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def bars_json(tmp_path_factory):
    """Three photos of a dark bar and one of a sound surface."""
    folder = tmp_path_factory.mktemp("bars")
    masks = [bar(width=width) for width in (4, 6, 9, 0)]
    labelled = [(save(folder / f"{k}.png", photo_of(m)), m.view("u1")) for k, m in enumerate(masks)]
    write_coco(folder / "bars.json", labelled, ["crack"])
    return folder / "bars.json"


@pytest.fixture(scope="session")
def quick(bars_json):
    """Overrides for a run of a few seconds."""
    settings = {
        "DATASETS.TRAIN": [str(bars_json)],
        "DATASETS.TRAIN_SHARES": [],
        "DATASETS.TEST": [str(bars_json)],
        "MODEL.WEIGHTS": "",
        "INPUT.CROP_PX": 64,
        "DATALOADER.NUM_WORKERS": 0,
        "SOLVER.IMS_PER_BATCH": 4,
        "SOLVER.WARMUP_ITERS": 2,
    }
    return [str(part) for pair in settings.items() for part in pair]
