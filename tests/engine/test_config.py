import pytest
import torch
import yaml

from crackkit import CrackkitError
from crackkit.engine.config import load_config
from tests.builders import CONFIG


def test_overrides_take_the_keys_type():
    overrides = [
        "SOLVER.BASE_LR",
        "1",
        "OUTPUT_DIR",
        "2026",
        "SOLVER.STEPS",
        "[4, 9]",
    ]
    cfg = load_config(CONFIG, overrides)
    assert (cfg.SOLVER.BASE_LR, cfg.OUTPUT_DIR, cfg.SOLVER.STEPS) == (1.0, "2026", (4, 9))


def test_numbered_classes_are_names_and_an_emptied_section_is_no_setting(tmp_path):
    (tmp_path / "c.yaml").write_text("MODEL:\n  CLASS_NAMES: [0, 1]\nSOLVER:\n  # MAX_ITER: 5\n")
    assert load_config(tmp_path / "c.yaml").MODEL.CLASS_NAMES == ("0", "1")


@pytest.mark.parametrize(("has_gpu", "device"), [(True, "cuda"), (False, "cpu")])
def test_the_device_is_picked(monkeypatch, has_gpu, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    cfg = load_config(CONFIG, ["SOLVER.AMP.ENABLED", "True"])
    assert (device, has_gpu) == (cfg.MODEL.DEVICE, cfg.SOLVER.AMP.ENABLED)


def test_a_dumped_config_loads_again(tmp_path):
    cfg = load_config(CONFIG)
    (tmp_path / "c.yaml").write_text(cfg.dump(), encoding="utf-8-sig", newline="\r\n")
    assert yaml.safe_load(load_config(tmp_path / "c.yaml").dump()) == yaml.safe_load(cfg.dump())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SEED: !!python/object/apply:os.mkdir [ran]", "plain YAML"),
        ("_BASE_: http://127.0.0.1:9/base.yaml", "No such file"),
        ("_BASE_: c.yaml", "back to itself"),
        ("", "plain YAML"),
        ("SOLVER: {MAX_ITER: 5}\nSOLVER: {BASE_LR: 1}", "SOLVER is given again on line 2"),
        ("SOLVER: {MAX_ITER: 5, MAX_ITER: 6}", "MAX_ITER is given again"),
        ("OUTPUT_DIR:", "OUTPUT_DIR has no value"),
        ("MODEL: {META_ARCHITECTURE: CrackRCNN, TEACHER: a.pth}", "Only a DenseSegmenter"),
        ("SOLVER: {BASE_RATE: 1}", "no key SOLVER.BASE_RATE"),
        ("SOLVER: {MAX_ITER: many}", "takes a value like"),
        ("SOLVER: {MAX_ITER: 0}", "SOLVER.MAX_ITER must be"),
        ("MODEL: {DENSE: {THRESHOLD: 50}}", "THRESHOLD must be"),
        ("MODEL: {DENSE: {COARSE_FACTORS: [4, 6]}}", "COARSE_FACTORS must be"),
    ],
)
def test_bad_configs_are_refused_and_run_nothing(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(CrackkitError, match=cause):
        load_config(tmp_path / "c.yaml")
    assert not (tmp_path / "ran").exists()
