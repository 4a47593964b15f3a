import itertools
import json
import shutil

import pytest
import torch

import crackkit
from crackkit import CrackkitError
from crackkit.engine import budget, runs
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.trainer import Trainer
from crackkit.formats.coco import write_coco
from crackkit.io.read import read_photo
from tests.builders import CONFIG, bar, photo_of, save


@pytest.fixture
def rates(monkeypatch):
    taken, run_step = [], Trainer.run_step

    def noting_the_rate(trainer):
        taken.append(trainer.optimizer.param_groups[0]["lr"])
        run_step(trainer)

    monkeypatch.setattr(Trainer, "run_step", noting_the_rate)
    return taken


def test_a_folder_is_enough_and_its_classes_are_learned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = bar().view("u1") * 2
    labels[:9] = 1
    photo = save(tmp_path / "my set/a.png", photo_of(labels > 0))
    for split in ("train", "val"):
        write_coco(photo.with_name(f"{split}.json"), [(photo, labels)], ["rust", "crack"])
    overrides = ["DATASETS.TRAIN", str(photo.parent), "SOLVER.MAX_ITER", "2", "SOLVER.BASE_LR", "0"]
    assert {"class_rust", "class_crack"} < set(crackkit.train(CONFIG, overrides))
    out = tmp_path / "output/finetune"
    trained, shipped = (
        read_checkpoint(str(source))["model"]["head.predictor.weight"]
        for source in (out / "model_best.pth", "crackkit://cracknet.safetensors")
    )
    assert torch.equal(trained, shipped)  # the rust has a head on the scene network
    assert read_photo(out / "samples/0000002.jpg").shape == (240, 1200, 3)
    assert any(out.glob("events.out.tfevents.*"))
    crackkit.export(CONFIG, out / "model_best.pth", "m.onnx", quantise=False)
    assert read_checkpoint("m.safetensors")["class_names"] == ["rust", "crack"]


def test_folders_that_cannot_teach_outlines_are_refused(bars_json, tmp_path):
    folder = shutil.copytree(bars_json.parent, tmp_path / "set")
    with pytest.raises(CrackkitError, match="crackkit convert"):
        load_config(CONFIG, ["DATASETS.TRAIN", str(folder)])
    document = json.loads(bars_json.read_text()) | {"annotations": []}
    document["images"][0]["class_name"] = "cracked"
    (folder / "train.json").write_text(json.dumps(document))
    with pytest.raises(CrackkitError, match="no outlines"):
        crackkit.train(CONFIG, ["DATASETS.TRAIN", str(folder), "OUTPUT_DIR", str(tmp_path)])


def test_a_time_budget_runs_the_whole_schedule_and_can_be_raised(
    quick, tmp_path, monkeypatch, rates, capsys
):
    clock = type("Clock", (), {"monotonic": itertools.count(0, 5).__next__})
    monkeypatch.setattr(budget, "time", clock)
    overrides = [*quick, "OUTPUT_DIR", str(tmp_path), "SOLVER.BASE_LR", "0.001"]
    for _ in range(2):
        crackkit.train(CONFIG, [*overrides, "SOLVER.MAX_MINUTES", "1"], resume=True)
    assert len(rates) == 12
    assert rates[6] == pytest.approx(0.0005, 0.01)
    assert rates[-1] < 0.00002
    assert "Step 6, 50% done, 0:00:30 left" in capsys.readouterr().err
    crackkit.train(CONFIG, [*overrides, "SOLVER.MAX_MINUTES", "1.5"], resume=True)
    assert len(rates) == 18


def test_patience_ends_a_run_and_keeps_its_best(quick, tmp_path, monkeypatch, rates):
    scores = iter([0.1, 0.5, 0.4, 0.5, 0.9])
    monkeypatch.setattr(Trainer, "test", lambda *_: {"dense": {"F1": next(scores)}})
    settings = ["OUTPUT_DIR", str(tmp_path), "SOLVER.PATIENCE", "2", "TEST.EVAL_PERIOD", "1"]
    crackkit.train(CONFIG, [*quick, *settings, "TEST.AT_START", "False"])
    assert len(rates) == 4
    assert read_checkpoint(str(tmp_path / "model_best.pth"))["iteration"] == 1


def test_several_gpus_go_through_launch(quick, tmp_path, monkeypatch):
    overrides, where = [*quick, "OUTPUT_DIR", str(tmp_path)], "tcp://127.0.0.1:9"
    with pytest.raises(CrackkitError, match="0 of 2 are usable"):
        crackkit.train(CONFIG, [*overrides, "MODEL.DEVICE", "cpu"], num_gpus=2)
    calls = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(runs, "launch", lambda _, *settings, args: calls.append(settings))
    crackkit.train(CONFIG, overrides, num_gpus=2, num_machines=2, machine_rank=1, dist_url=where)
    assert calls == [(2, 2, 1, where)]
