import numpy as np
import pytest
import torch
from pytest import approx
from skimage.feature import local_binary_pattern

import crackkit
from crackkit.data.tile_bank import Cutting, tile_bank
from crackkit.engine.config import load_config
from crackkit.engine.models import build_untrained_model, load_trained_model
from crackkit.engine.tasks import task_of
from crackkit.errors import CrackkitError
from crackkit.formats.coco import write_coco
from crackkit.inference.model_file import ModelFile
from crackkit.inference.tile_runtime import compile_tile_model
from crackkit.modeling.backbone.lbp import pattern_shares
from tests.builders import ROOT, bar, photo_of, save
from tests.engine.small_tiles import SMALL


def trained(config, overrides, out, steps):
    own = [*overrides, *SMALL["screening"], "SOLVER.MAX_ITER", steps, "OUTPUT_DIR", out]
    own += ["MODEL.ALEXNET.CHANNELS", [8, 16, 16], "INPUT.TILES.AUGMENTATIONS", []]
    own += ["SOLVER.IMS_PER_BATCH", 8]
    return crackkit.train(ROOT / f"configs/{config}.yaml", list(map(str, own)))["tiles"]


@pytest.mark.parametrize(
    ("config", "steps"),
    [
        ("screening/cpu-alexnet", 60),
        ("screening/lbp-svm", 30),
        ("anomaly_triage/cpu-autoencoder", 15),
        ("anomaly_triage/cpu-features", 6),
    ],
)
def test_it_learns_to_tell_bars_and_exports_the_same_function(config, steps, quick, tmp_path):
    assert trained(config, quick, tmp_path, steps)["AUROC"] > 0.95
    saved = tmp_path / "config.yaml", tmp_path / "model_final.pth"
    crackkit.export(*saved, tmp_path / "m.onnx", quantise=False)
    model = load_trained_model(load_config(saved[0]), str(saved[1]))
    network, spec = compile_tile_model(ModelFile.read(tmp_path / "m.onnx"))
    side_px = 64 + 2 * getattr(spec, "margin_px", 0)
    rgb = photo_of(bar(shape=(side_px, side_px)))
    expected = model.outputs(torch.from_numpy(rgb)[None])[0].detach().numpy()
    assert spec == model.spec
    assert network(rgb) == approx(expected, rel=0.02, abs=0.01 * abs(expected).max().item())


@pytest.fixture
def greys_json(tmp_path):
    """Six photos that are told apart by their grey. Two have a bar."""
    masks = [bar(width=6 * (k < 2)) for k in range(6)]
    photos = [np.where(photo_of(m) > 99, 100 + k, 40).astype("u1") for k, m in enumerate(masks)]
    paths = [save(tmp_path / f"{k}.png", photo) for k, photo in enumerate(photos)]
    write_coco(tmp_path / "g.json", zip(paths, np.uint8(masks), strict=True), ["crack"])
    return str(tmp_path / "g.json")


def loaders(config, dataset, *overrides):
    own = [*SMALL["screening"], "DATASETS.TRAIN", [dataset], "DATALOADER.NUM_WORKERS", 0]
    own += ["INPUT.TILES.AUGMENTATIONS", [], "SOLVER.IMS_PER_BATCH", 400, *overrides]
    cfg = load_config(ROOT / f"configs/anomaly_triage/{config}.yaml", list(map(str, own)))
    task = task_of(cfg)
    np.random.seed(0)
    tested = [tile for batch in task.test_loader(cfg, dataset) for tile in batch]
    return next(iter(task.train_loader(cfg))), tested


def test_folds_part_photos_and_training_is_balanced(greys_json):
    held_out = []
    for fold in range(2):
        sets = loaders("cpu-classifier", greys_json, "DATASETS.FOLDS", 2, "DATASETS.FOLD", fold)
        taught, tested = ({int(tile["tile"].max()) for tile in own} for own in sets)
        assert (len(taught), len(tested), taught & tested) == (3, 3, set())
        assert np.mean([tile["class_id"] for tile in sets[0]]) == approx(0.5, abs=0.08)
        held_out += tested
    assert sorted(held_out) == list(range(100, 106))


def test_a_set_with_fewer_photos_than_folds_trains_only_beside_a_larger_one(
    greys_json, bars_json, quick, tmp_path
):
    sets = ["DATASETS.TRAIN", [greys_json, str(bars_json)], "DATASETS.FOLD", 4]
    own = [*quick, *SMALL["screening"], *sets, "SOLVER.MAX_ITER", 1, "OUTPUT_DIR", tmp_path / "run"]
    config = ROOT / "configs/anomaly_triage/paper-resnet50.yaml"
    scores = crackkit.train(config, list(map(str, own)))
    assert (scores[str(bars_json)], list(scores[greys_json])) == ({}, ["tiles"])
    with pytest.raises(CrackkitError, match="too few photos for 5 folds"):
        loaders("cpu-classifier", str(bars_json), "DATASETS.FOLD", 0)


def test_a_scorer_never_sees_a_defect(greys_json):
    taught, tested = loaders("cpu-features", greys_json)
    assert min(tile["tile"].min() for tile in taught) == 100
    assert {tile["class_id"] for tile in tested} == {0, 1}


def test_a_class_without_tiles_is_refused(greys_json):
    with pytest.raises(CrackkitError, match="No training tile is spalling"):
        loaders("cpu-classifier", greys_json, "MODEL.CLASS_NAMES", ["crack", "spalling"])


def test_each_scale_is_cut_once(greys_json):
    bank = tile_bank(
        greys_json, Cutting(("crack",), (1e-4,), "squares", (48, 96, 256, 768), 64, False)
    )
    assert bank.pixels.shape == (6 * (6 + 2 + 1), 64, 64, 3)


def test_the_published_autoencoder_has_its_published_sizes():
    config = ROOT / "configs/anomaly_triage/paper-autoencoder.yaml"
    model = build_untrained_model(load_config(config, ["MODEL.DEVICE", "cpu"]))
    assert [m.out_features for m in model.encoder if hasattr(m, "out_features")] == [100, 50]
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.zero_()
        white = model.outputs(torch.full((1, 320, 320, 3), 255))
    assert white.shape == (1, 256, 256)
    assert white.unique().tolist() == [1]  # (1 - tanh 0) squared


def test_patterns_match_scikit_image_on_a_step():
    grey = np.zeros((12, 12), np.uint8)
    grey[:, 6:] = 200
    theirs = local_binary_pattern(grey, 8, 1, "uniform")[1:-1, 1:-1].astype(int)
    ours = pattern_shares(torch.from_numpy(grey).float()[None, None]).ravel().numpy()
    assert ours == approx(np.bincount(theirs.ravel(), minlength=10) / 100)


def test_a_frozen_backbone_sees_each_tile_once_and_exports_in_8_bits(quick, tmp_path):
    small = ["MODEL.SCENE.BLOCKS", "[1]", "MODEL.CLASSIFIER.IN_FEATURES", "['block1']"]
    assert trained("anomaly_triage/cpu-dinov2", [*quick, *small], tmp_path, 30)["AUROC"] > 0.95
    saved = tmp_path / "config.yaml", tmp_path / "model_final.pth"
    model, seen = load_trained_model(load_config(saved[0]), str(saved[1])), []
    tiles = torch.from_numpy(np.array([photo_of(bar(width=k, shape=(64, 64))) for k in (0, 6, 0)]))
    expected = model.outputs(tiles).detach()
    model.backbone.register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    for _ in range(2):
        logits = torch.stack([own["logits"] for own in model([{"tile": tile} for tile in tiles])])
        torch.testing.assert_close(logits, expected, atol=1e-3, rtol=0)
    assert seen == [2]
    crackkit.export(*saved, tmp_path / "m.onnx")
    network, _ = compile_tile_model(ModelFile.read(tmp_path / "m.onnx"))
    assert [network(tile.numpy()).argmax() for tile in tiles] == expected.argmax(dim=1).tolist()
