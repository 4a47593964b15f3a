import copy

import numpy as np
import pytest
import torch

import crackkit
from crackkit import CrackkitError
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.engine.tasks import task_of
from crackkit.engine.transformer_rewrite import rewrite_for_8_bits
from crackkit.inference.runtime import load_exported
from crackkit.weights import SHIPPED_MODEL
from tests.builders import CONFIG, bar, photo_of
from tests.engine.small_scene import SCENE, small_scene


@pytest.fixture(scope="module")
def run(quick, tmp_path_factory):
    out = tmp_path_factory.mktemp("scene")
    overrides = [*quick, *small_scene(out), "OUTPUT_DIR", str(out), "SOLVER.MAX_ITER", "150"]
    overrides += ["INPUT.CAMERA_JITTER", "False", "INPUT.TURNS", "none"]
    return out, overrides, crackkit.train(SCENE, overrides)


def test_the_head_learns_from_stored_features(run):
    assert run[2]["class_crack"]["F1"] > 0.5


def test_features_are_computed_once_for_the_same_weights_and_crops(run):
    out, overrides, _ = run
    (stored,) = (out / "bank").iterdir()
    stamp = stored.stat().st_mtime_ns
    for more, count in (([], 1), (["INPUT.TURNS", "quarter"], 2)):
        cfg = load_config(SCENE, [*overrides, *more])
        task_of(cfg).train_loader(cfg)
        assert len(list((out / "bank").iterdir())) == count
    assert stored.stat().st_mtime_ns == stamp


def test_the_rewrite_for_8_bits_changes_no_feature(run):
    out, overrides, _ = run
    model = load_trained_model(load_config(SCENE, overrides), str(out / "model_final.pth"))
    for block in model.backbone.blocks:
        torch.nn.init.ones_(block.ls1.gamma)
        torch.nn.init.ones_(block.ls2.gamma)
    photos, rewritten = torch.randint(255, (2, 56, 84, 3), dtype=torch.uint8), copy.deepcopy(model)
    rewrite_for_8_bits(rewritten.backbone.blocks, lambda: rewritten.features(photos))
    torch.testing.assert_close(
        rewritten.features(photos), model.features(photos), atol=1e-3, rtol=0
    )


def exported_with(scene, path):
    weights, overrides = "crackkit://cracknet.safetensors", ["MODEL.DENSE.SCENE", str(scene)]
    crackkit.export(CONFIG, weights, path, overrides, quantise=False)
    return load_exported(path).segmenter


def test_an_exported_scene_network_travels_inside_a_segmenter(run, tmp_path):
    out, overrides, _ = run
    crackkit.export(SCENE, out / "model_final.pth", scene := tmp_path / "scene.onnx", overrides)
    with pytest.raises(CrackkitError, match="not a crackkit model for this command"):
        load_exported(scene)
    network = exported_with(scene, tmp_path / "both.onnx").scene_network.network
    model = load_trained_model(load_config(SCENE, overrides), str(out / "model_final.pth"))
    rgb = photo_of(bar(shape=(84, 140)))
    wanted = model.scores(torch.from_numpy(rgb)[None])[0][0].numpy()
    assert np.abs(network(rgb).astype(int) - wanted).mean() < 2


def test_the_shipped_scene_network_can_guide_another_model(tmp_path):
    segmenter = exported_with("crackkit://cracknet.onnx", tmp_path / "mine.onnx")
    assert segmenter.class_names == ("crack", "spalling", "rebar", "corrosion", "pothole")
    assert segmenter.scene_network.spec == load_exported(SHIPPED_MODEL).segmenter.scene_network.spec
    (tmp_path / "other.onnx").write_text("no model")
    with pytest.raises(CrackkitError, match=r"other\.onnx, which holds no scene network"):
        exported_with(tmp_path / "other.onnx", tmp_path / "none.onnx")
