import cv2
import numpy as np

from crackkit.data import sdnet
from crackkit.data.datasets import load_dataset
from crackkit.data.sdnet_sets import prepare_sdnet_sets
from crackkit.formats.labels import IGNORED
from crackkit.inference.segmenter import Segmenter
from crackkit.io.read import read_photo
from tests.builders import photo_of, save, spec

SHAPE = 768, 1024
MIDDLE_ROW = np.array([[False] * 4, [True] * 4, [False] * 4])


def crack():
    mask = np.zeros(SHAPE, bool)
    mask[380:384] = True
    return mask


def outlined(marks, is_cracked=MIDDLE_ROW):
    return sdnet.outlined(marks * np.uint8(255), 115, is_cracked)


def test_tiles_are_put_together_in_rows_with_their_labels(tmp_path):
    for number in range(1, 37):
        folder = "Cracked" if number == 20 else "Non-cracked"
        name = f"7010-{number}_2" if number == 5 else f"7010-{number}"
        save(tmp_path / f"Dataset/Decks/{folder}/{name}.jpg", np.full((8, 8), 5 * number, "B"))
    save(tmp_path / "Dataset/Decks/Cracked/7011-2.jpg", np.zeros((8, 8), "B"))
    sdnet.assemble_photos(tmp_path, out := tmp_path / "open")
    (photo,) = out.rglob("*.jpg")
    assert photo == out / "val/images/Decks-7010.jpg"
    assert read_photo(photo)[4::8, 4::8, 0].ravel().tolist() == list(range(5, 185, 5))
    assert np.argwhere(sdnet.cracked_tiles(photo)).tolist() == [[1, 1]]


def test_a_joint_and_a_hole_are_sound_where_a_crack_runs_through_them():
    marks = cv2.circle(crack().view(np.uint8), (700, 382), 60, 1, -1).view(bool)
    marks[:, 300:360] = True
    labels = outlined(marks)
    assert not labels[:, 300:360].any()
    assert not labels[340:424, 660:740].any()
    assert np.array_equal(labels[:, :280], crack()[:, :280])


def test_what_the_model_and_the_authors_disagree_on_is_ignored():
    x = np.arange(100, 500)
    marks = np.zeros(SHAPE, bool)
    marks[(100 + 40 * np.sin(x / 40)).astype(int), x] = marks[700:703, 100:500] = True
    labels = outlined(marks)
    assert (labels[:200][marks[:200]] == IGNORED).all()
    assert (labels[256:512] == IGNORED).all()
    assert not labels[512:].any()  # a straight line is a saw cut


def test_a_halved_crack_stays_labelled_only_where_it_shows():
    rgb = np.random.default_rng(0).normal(180, 4, (*SHAPE, 3)).astype(np.uint8)
    rgb[380:384, :500] = 40
    _, labels = sdnet.halved(rgb, crack().view(np.uint8))
    assert ((labels[:, 5:240] == 1).sum(axis=0) == 3).all()
    assert np.mean(labels[190, 270:] == IGNORED) > 0.95


def test_preparing_both_networks_sets(tmp_path):
    marks = crack()
    marks[:, 300:360] = True
    save(tmp_path / "sdnet/train/images/a.jpg", photo_of(marks))
    save(tmp_path / "sdnet/train/tiles/a.png", MIDDLE_ROW)
    segmenter = Segmenter(lambda rgb: (rgb[None, ..., 0] < 150) * np.uint8(255), spec(tile_px=1024))
    prepare_sdnet_sets(tmp_path, tmp_path, segmenter)
    (whole,) = load_dataset(str(tmp_path / "sdnet_photos_train.json"), ["crack"])
    assert (whole["height"], whole["width"]) == (192, 256)
    squares = load_dataset(str(tmp_path / "sdnet_squares_train.json"), ["crack"])
    assert {square["width"] for square in squares} == {320, 256, 128}
    assert {bool(square["annotations"]) for square in squares} == {True, False}
