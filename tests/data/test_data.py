from collections import Counter
from itertools import islice

import cv2
import numpy as np
import pytest
from detectron2.data.transforms import AugInput
from pytest import approx

from crackkit.data.augmentation import RandomDefectCrop, WarpTransform
from crackkit.data.cracknet_sets import prepare_cracknet_sets
from crackkit.data.datasets import load_dataset
from crackkit.data.mapper import DenseMapper
from crackkit.data.tightening import label_obvious_crack, tighten
from crackkit.engine.config import load_config
from crackkit.engine.trainer import Trainer
from crackkit.formats.coco import write_coco
from crackkit.formats.labels import IGNORED
from tests.builders import CONFIG, bar, photo_of, save


def test_holes_ignored_regions_and_sound_images_reach_the_model(tmp_path):
    labels = bar(width=20).astype(np.uint8)
    labels[45:50, 60:70], labels[:5], labels[80] = 0, IGNORED, 2
    path = save(tmp_path / "a.png", photo_of(labels > 0))
    write_coco(tmp_path / "a.json", [(path, labels), (path, 0 * labels)], ["crack", "rust"])
    records = load_dataset(str(tmp_path / "a.json"), ["rust", "crack"])
    labelled, sound = map(DenseMapper(augmentations=[]), records)
    assert np.array_equal(
        labelled["sem_seg"], np.select([labels == 1, labels == 2], [2, 1], labels.astype(int))
    )
    assert np.array_equal(labelled["image"].permute(1, 2, 0), photo_of(labels > 0))
    assert not sound["sem_seg"].any()


def test_datasets_are_drawn_by_their_shares(bars_json, quick, tmp_path):
    write_coco(
        tmp_path / "one.json",
        [(save(tmp_path / "one.png", photo_of(bar())), bar().view("u1"))],
        ["crack"],
    )
    datasets = ["DATASETS.TRAIN", str([str(bars_json), str(tmp_path / "one.json")])]
    cfg = load_config(
        CONFIG, [*quick, *datasets, "DATASETS.TRAIN_SHARES", "[1, 3]", "MODEL.CLASS_NAMES", "crack"]
    )
    drawn = Counter(
        "one" in e["file_name"][-7:]
        for b in islice(Trainer.build_train_loader(cfg), 100)
        for e in b
    )
    assert drawn[True] / 400 == approx(0.75, abs=0.07)


@pytest.mark.parametrize("seed", range(20))
def test_a_hairline_label_stays_whole_and_on_its_crack(seed):
    np.random.seed(seed)
    mask = np.eye(400, dtype=bool) if seed % 2 else np.indices((400, 400))[0] == 200
    example = AugInput(photo_of(mask), sem_seg=mask.view(np.uint8))
    example.defects = np.flatnonzero(mask)
    RandomDefectCrop(64, (0.5, 1.6), 1)(example)
    assert cv2.connectedComponents(example.sem_seg)[0] == 2
    assert example.image[example.sem_seg > 0].mean() < 150
    assert (example.image[example.sem_seg == 0] > 95).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_crop_from_a_window_equals_one_from_the_whole_photo(seed):
    rng = np.random.default_rng(seed)
    photo = cv2.resize(rng.integers(0, 255, (20, 30, 3), np.uint8), (300, 200))
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.7, 2))
    matrix[:, 2] = 32 - matrix[:, :2] @ rng.uniform((0, 0), (300, 200))
    whole = cv2.warpAffine(photo, matrix, (64, 64), borderMode=cv2.BORDER_REFLECT_101)
    assert cv2.absdiff(WarpTransform(matrix, 64).apply_image(photo), whole).max() <= 2


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_crop_shows_no_defect(seed):
    np.random.seed(seed)
    example = AugInput(photo_of(mask := bar(60, 30)), sem_seg=mask.view(np.uint8))
    example.defects = np.flatnonzero(mask)
    RandomDefectCrop(64, (1, 1), 0, sound_share=1, from_whole_photo=True)(example)
    assert (example.image == 180).all()


def test_rare_classes_and_large_photos_get_their_share(quick, tmp_path):
    masks = [bar()] * 8 + [2 * bar(shape=(400, 600))]
    labelled = [
        (save(tmp_path / f"{k}.png", photo_of(m)), m.astype("u1")) for k, m in enumerate(masks)
    ]
    write_coco(tmp_path / "a.json", labelled, ["crack", "rust"])
    settings = ["DATASETS.TRAIN", str(tmp_path / "a.json"), "DATALOADER.BALANCE_CLASSES", "True"]
    cfg = load_config(CONFIG, [*quick, *settings, "MODEL.CLASS_NAMES", "['crack', 'rust']"])
    batches = islice(Trainer.build_train_loader(cfg), 200)
    assert np.mean([e["file_name"][-5] == "8" for b in batches for e in b]) == approx(0.5, abs=0.1)


def test_loose_labels_are_tightened_and_blank_ones_ignored():
    crack, loose = np.roll(bar(100, 5), 3, axis=0), bar(100, 11)
    assert np.array_equal(
        tighten(photo_of(crack), loose)[:, 40:120],
        crack[:, 40:120] + IGNORED * (loose & ~np.roll(bar(100, 9), 1, axis=0))[:, 40:120],
    )
    assert (tighten(photo_of(bar(0)), loose)[loose] == IGNORED).all()
    assert np.array_equal(label_obvious_crack(photo_of(crack))[:, 40:120] == 1, crack[:, 40:120])
    assert label_obvious_crack(photo_of(bar(0))) is None


def test_preparing_the_shipped_models_data(tmp_path):
    photo, root = photo_of(bar()), tmp_path / "open"
    for split in ("uavcrack/train", "uavcrack/val", "dnit/train", "hrcds/train", "crack-seg/train"):
        save(root / split / "images/a.jpg", photo)
        save(
            root / split / "masks/a.png",
            (bar()[..., None] * [255, 0, 0]).astype("u1") if "hrcds" in split else bar(),
        )
    for folder in ("train/cracked", "train/crack_free", "val/cracked", "val/crack_free"):
        save(root / "metu" / folder / "a.jpg", photo)
    save(root / "dnit/train/masks_crack/a.png", bar(0))
    (root / "crack-seg/train/labels").mkdir()
    (root / "crack-seg/train/labels/a.txt").write_text("0 .18 .4 .82 .4 .82 .5 .18 .5\n")
    prepare_cracknet_sets(root, tmp_path / "datasets/cracknet", scene_count=3)
    cfg = load_config(CONFIG.with_name("shipped.yaml"))
    sets = [
        load_dataset(str(tmp_path / name), ["crack"])
        for name in cfg.DATASETS.TRAIN + cfg.DATASETS.TEST
    ]
    assert [len(records) for records in sets] == [1, 1, 2, 1, 1, 3, 1, 2]
    for records in sets[:3]:
        assert (DenseMapper(augmentations=[])(records[0])["sem_seg"] == 1).sum() == approx(600, 0.1)


def test_balanced_crops_fall_on_a_tiny_class_beside_a_large_one(tmp_path):
    labels = np.zeros((200, 200), np.uint8)
    labels[120:], labels[20:24, 20:24] = 1, 2
    photo, names = save(tmp_path / "a.png", photo_of(labels > 0)), ["pothole", "bolt"]
    write_coco(tmp_path / "a.json", [(photo, labels)], names)
    (record,) = load_dataset(str(tmp_path / "a.json"), names)
    crop = RandomDefectCrop(32, (1, 1), 1, turns="none")
    mapper = DenseMapper(augmentations=[crop], crop_px=32, balances_classes=True)
    assert 25 < sum(2 in example["sem_seg"] for example in mapper.examples(record, 100)) < 75
