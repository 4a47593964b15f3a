import json

import numpy as np
import onnx
import onnxruntime
import pytest
from pytest import approx

import crackkit
from crackkit import CrackkitError
from crackkit.cli import main
from crackkit.datasets.scores import count_matches, pooled_scores
from crackkit.datasets.synthetic.samples import sample_scene
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.engine.trainer import Trainer
from crackkit.inference.runtime import load_exported
from crackkit.weights import SHIPPED_MODEL
from tests.builders import CONFIG, bar, photo_of, rows


@pytest.fixture(scope="module")
def run(quick, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    overrides = [
        *quick,
        "OUTPUT_DIR",
        str(out),
        "SOLVER.MAX_ITER",
        "200",
        "SOLVER.BASE_LR",
        "0.005",
        # The defaults for learning from scratch, which the fine-tuning config lowers.
        *("MODEL.DENSE.DEFECT_WEIGHT", "2", "INPUT.DEFECT_CROP_SHARE", "0.7"),
    ]
    return out, overrides, crackkit.train(CONFIG, overrides)


def test_it_learns_from_scratch_and_eval_only_agrees(run):
    out, overrides, scores = run
    assert scores["dense"]["F1"] > 0.8
    assert scores["dense"]["flagged"] == 0
    assert (
        crackkit.evaluate(CONFIG, [*overrides, "MODEL.WEIGHTS", str(out / "model_final.pth")])
        == scores
    )
    assert read_checkpoint(str(out / "model_best.pth"))["score"] >= scores["dense"]["F1"]


def test_a_finished_run_is_never_overwritten(run):
    out, overrides, scores = run
    before = (out / "model_final.pth").read_bytes()
    with pytest.raises(CrackkitError, match="--resume"):
        crackkit.train(CONFIG, overrides)
    assert crackkit.train(CONFIG, overrides, resume=True) == scores
    assert (out / "model_final.pth").read_bytes() == before


@pytest.mark.parametrize("workers", ["0", "1"])
def test_resuming_restores_the_optimiser_and_the_rate(quick, tmp_path, monkeypatch, workers):
    overrides = [
        *quick,
        "OUTPUT_DIR",
        str(tmp_path),
        "SOLVER.MAX_ITER",
        "8",
        "DATALOADER.NUM_WORKERS",
        workers,
    ]
    overrides += ["SOLVER.CHECKPOINT_PERIOD", "4"]
    rates, run_step = [], Trainer.run_step

    def step_and_fail_once(trainer):
        rates.append((trainer.iter, trainer.optimizer.param_groups[0]["lr"]))
        if len(rates) == 6:
            raise KeyboardInterrupt
        run_step(trainer)

    monkeypatch.setattr(Trainer, "run_step", step_and_fail_once)
    with pytest.raises(KeyboardInterrupt):
        crackkit.train(CONFIG, overrides)
    crackkit.train(CONFIG, overrides, resume=True)
    assert [iteration for iteration, _ in rates] == [0, 1, 2, 3, 4, 5, 4, 5, 6, 7]
    assert rates[6:8] == rates[4:6]
    state = read_checkpoint(str(tmp_path / "model_final.pth"))["trainer"]["inner"]["optimizer"]
    assert state["state"][0]["step"] == 8


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("INPUT.CROP_PX", "100"),
        ("TEST.BEST_METRIC", "F2"),
        ("SOLVER.OPTIMIZER", "Lion"),
        ("MODEL.BACKBONE.NAME", "x"),
    ],
)
def test_bad_settings_stop_a_run_before_it_trains(quick, tmp_path, monkeypatch, key, value):
    monkeypatch.setattr(Trainer, "run_step", lambda _: pytest.fail("trained"))
    with pytest.raises(CrackkitError, match=value):
        crackkit.train(CONFIG, [*quick, "OUTPUT_DIR", str(tmp_path), key, value])


@pytest.mark.parametrize(("quantise", "tolerance"), [(False, 0.01), (True, 2)])
def test_an_export_matches_its_checkpoint_in_two_runtimes(run, tmp_path, quantise, tolerance):
    out, overrides, _ = run
    path, rgb = tmp_path / "m.onnx", photo_of(bar())
    crackkit.export(CONFIG, out / "model_final.pth", path, overrides, quantise=quantise)
    trained = load_trained_model(load_config(CONFIG), str(tmp_path / "m.safetensors")).segmenter()
    exported = load_exported(path).segmenter
    assert exported.spec == trained.spec
    assert onnx.load(path).graph.node[-1].op_type == "DepthToSpace"
    for saved in (out / "model_final.pth", tmp_path / "m.safetensors"):
        assert read_checkpoint(str(saved))["architecture"]["MODEL.MOBILENET.STEM_CHANNELS"] == (
            load_config(CONFIG).MODEL.MOBILENET.STEM_CHANNELS
        )
    raw = onnxruntime.InferenceSession(path).run(None, {"rgb": rgb[None]})[0][0]
    for scores, wanted in ((exported.score(rgb), trained), (raw, trained.at_one_size)):
        assert abs(scores.astype(int) - wanted.score(rgb)).mean() < tolerance
    with pytest.raises(CrackkitError, match="exists already"):
        crackkit.export(CONFIG, out / "model_final.pth", path, overrides)


def test_the_two_shipped_files_are_one_model():
    cfg = load_config(CONFIG)
    trainable, exported = (
        load_trained_model(cfg, cfg.MODEL.WEIGHTS).segmenter(),
        load_exported(SHIPPED_MODEL).segmenter,
    )
    rgb, _ = sample_scene("asphalt")
    assert exported.spec == trainable.spec
    assert pooled_scores([count_matches(exported(rgb), trainable(rgb))])["F1"] > 0.96


def test_the_commands(run, bars_json, tmp_path, capsys):
    out, overrides, scores = run
    options = ["--config-file", str(CONFIG), "--eval-only", "--resume", "--json"]
    assert main(["train", *options, *overrides]) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed[printed.index('{\n  "dense"') :])["dense"]["F1"] == approx(
        scores["dense"]["F1"], abs=1e-4
    )
    model = ["--config-file", str(out / "config.yaml"), "--weights", str(out / "model_final.pth")]
    assert main(["inspect", str(bars_json.parent), "--out", str(tmp_path), *model]) == 0
    widths_px = [float(row["mean_width_px"]) for row in rows(tmp_path / "defects.csv")]
    assert np.allclose(widths_px, [4, 6, 9], atol=0.2)
