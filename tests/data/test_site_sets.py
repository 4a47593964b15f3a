import numpy as np
import pytest

from crackkit import CrackkitError
from crackkit.data.datasets import load_dataset
from crackkit.data.mining import false_alarms, traced_crack
from crackkit.data.site_sets import prepare_site_sets
from crackkit.data.site_sources import sort_site_sources
from crackkit.engine.config import load_config
from crackkit.formats.labels import IGNORED
from crackkit.inference.segmenter import Segmenter
from tests.builders import CONFIG, bar, darkness, photo_of, save, spec

# It scores a plain surface 0, where `darkness` gives it 75.
SEGMENTER = Segmenter(lambda rgb: darkness(rgb).clip(80) - np.uint8(80), spec())


def test_false_alarms_come_worst_first_and_specks_are_passed_over():
    scores = np.zeros((400, 600), np.uint8)
    scores[:10, :10], scores[300:325, 400:425], scores[200:202, 200:202] = 255, 255, 255
    first, second = false_alarms(scores, 100, most=5)
    assert first == (slice(262, 362), slice(362, 462))
    assert second == (slice(0, 100), slice(0, 100))
    assert list(false_alarms(scores, 100, most=1)) == [first]


def test_a_long_line_is_traced_and_a_spot_ignored():
    marks = bar()
    marks[75:80, 20:25] = True
    labels = traced_crack(SEGMENTER, photo_of(marks))
    assert np.array_equal(labels == 1, bar())
    assert (labels[75:80, 20:25] == IGNORED).all()
    assert traced_crack(SEGMENTER, photo_of(bar(10))) is None


def test_the_published_sets_are_split_by_photo(tmp_path):
    for number, width_px in ((430, 1280), (431, 1280), (490, 1280), (20, 1000)):
        path = tmp_path / f"FacadeDatasetConverted/images/train/img_{number}.jpg"
        save(path, np.zeros((720, width_px), bool))
    for name in ("asphalt_02_diff_1k", "brick"):
        save(tmp_path / f"assets/library/textures/{name}.jpg", bar())
    save(tmp_path / "Dataset/Walls/Cracked/7070-3.jpg", bar())
    save(tmp_path / "Dataset/Walls/Non-cracked/7071-10.jpg", bar())
    clones = dict.fromkeys(["facades", "textures", "sdnet"], tmp_path)
    sort_site_sources(clones, out := tmp_path / "open")
    assert {path.relative_to(out).as_posix() for path in out.rglob("*.jpg")} == {
        "facades/train/images/img_430.jpg",
        "facades/val/images/img_431.jpg",
        "facades/test/images/img_490.jpg",
        "textures/train/images/brick.jpg",
        "sdnet/val/cracked/7070-3.jpg",
        "sdnet/train/crack_free/7071-10.jpg",
    }
    with pytest.raises(CrackkitError, match="lacks its photos"):
        sort_site_sources(clones | {"textures": out}, out)


def test_preparing_the_last_stages_data(tmp_path):
    root = tmp_path / "open"
    save(root / "facades/train/images/a.jpg", photo_of(bar(20, shape=(160, 160))))
    for folder in ("textures/train/images", "sdnet/train/crack_free", "rust/train/images"):
        save(root / folder / "a.jpg", photo_of(bar(0, shape=(160, 160))))
    for name, cracks in (("cracked", bar()), ("sound", bar(0))):
        save(root / f"roads/train/images/{name}.jpg", photo_of(cracks))
        for kind, mask in (("crack", cracks), ("lane", ~bar(0)), ("pothole", bar(0))):
            save(root / f"roads/train/masks_{kind}/{name}.png", mask)
    for folder in ("sdnet/train/cracked", "crack-seg/train/images"):
        save(root / folder / "a.jpg", photo_of(bar()))
    (root / "crack-seg/train/labels").mkdir()
    (root / "crack-seg/train/labels/a.txt").write_text("0 .18 .4 .82 .4 .82 .5 .18 .5\n")
    prepare_site_sets(root, tmp_path / "datasets/cracknet", SEGMENTER, scene_count=12)
    names = load_config(CONFIG.with_name("whole-photos.yaml")).DATASETS.UNTAUGHT
    alarms, hairlines, sites, roads, rare = (
        load_dataset(str(tmp_path / name), ["crack"]) for name in names if "sdnet" not in name
    )
    assert (len(alarms), len(hairlines), len(sites), len(rare)) == (1, 1, 12, 2)
    assert (len(alarms[0]["annotations"]), len(hairlines[0]["annotations"])) == (0, 1)
    cracks = [[a["area"] for a in road["annotations"] if not a["iscrowd"]] for road in roads]
    assert cracks == [[600], []]
