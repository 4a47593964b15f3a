"""Every shipped config, and with them every registered component."""

import shutil

import pytest
from detectron2 import modeling
from detectron2.evaluation.testing import flatten_results_dict
from pytest import approx

import crackkit
import crackkit.modeling
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.trainer import Trainer
from tests.builders import ROOT
from tests.engine.small_scene import SCENE, small_scene
from tests.engine.small_tiles import SMALL

CONFIGS = sorted(ROOT.glob("configs/*/[!b]*.yaml"))
_FEW_BOXES = [
    *("MODEL.RPN.POST_NMS_TOPK_TRAIN", "8", "MODEL.RPN.POST_NMS_TOPK_TEST", "4"),
    *("MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE", "4", "MODEL.ROI_BOX_HEAD.FC_DIM", "16"),
    *("MODEL.RESNETS.NORM", "BN"),  # frozen norms need the ImageNet weights
]
_STAGES = ["MODEL.SEGMENT_DECIDE.DECISION_ITERS", "2", "MODEL.DENOISER.ITERS", "2"]


def small(config):
    cfg = load_config(config, ["DATASETS.TRAIN", "[]", "DATASETS.TEST", "[]"])
    own = SMALL.get(config.parent.name, ["SOLVER.IMS_PER_BATCH", "2"])
    own = [part for pair in own.items() for part in pair] if isinstance(own, dict) else own
    resize = ["MODEL.DENSE.RESIZE_PX", "64"] * bool(cfg.MODEL.DENSE.RESIZE_PX)
    if resize and cfg.MODEL.BACKBONE.NAME == "Dinov2Backbone":  # whole patches
        resize = ["MODEL.DENSE.RESIZE_PX", "56", "INPUT.CROP_PX", "56"]
    names = ["MODEL.CLASS_NAMES", "['a', 'b', 'crack', 'd']"] * (len(cfg.MODEL.CLASS_NAMES) == 4)
    return [*_FEW_BOXES, *_STAGES, *resize, *names, *map(str, own), "MODEL.TEACHER", ""]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_trains_resumes_and_evaluates(config, quick, tmp_path, monkeypatch):
    steps = ["SOLVER.MAX_ITER", "2", "SOLVER.CHECKPOINT_PERIOD", "1", "SOLVER.BASE_LR", "1e-5"]
    overrides = [*quick, *small(config), *steps, "OUTPUT_DIR", str(tmp_path)]
    if config == SCENE:
        overrides += small_scene(tmp_path)
    taken, run_step = [], Trainer.run_step

    def step_and_fail_once(trainer):
        taken.append(trainer.iter)
        if len(taken) == 2:
            raise KeyboardInterrupt
        run_step(trainer)

    monkeypatch.setattr(Trainer, "run_step", step_and_fail_once)
    with pytest.raises(KeyboardInterrupt):
        crackkit.train(config, overrides)
    scores = crackkit.train(config, overrides, resume=True)
    finals = sorted(tmp_path.rglob("model_final.pth"), key=lambda path: len(path.parts))
    assert taken == [0, 1, 1] + [0, 1] * (len(finals) - 1)
    run = finals[0].parent
    assert read_checkpoint(str(finals[0]))["iteration"] == 1
    again = crackkit.evaluate(run / "config.yaml", resume=True)
    expected = flatten_results_dict(scores.get(run.name, scores))
    assert flatten_results_dict(again) == approx(expected, nan_ok=True, abs=0.02)
    shutil.rmtree(tmp_path)  # the published networks fill gigabytes


def test_every_registered_component_is_in_a_config():
    dumped = "".join(
        load_config(config, ["DATASETS.TRAIN", "[]", "DATASETS.TEST", "[]"]).dump()
        for config in CONFIGS
    )
    registries = [getattr(modeling, name) for name in dir(modeling) if name.endswith("_REGISTRY")]
    ours = {
        n for registry in registries for n, c in registry if c.__module__.startswith("crackkit")
    }
    assert len(ours) > 15
    # CrackROIHeads is in them as the base of PixelSelectionROIHeads.
    assert {name for name in ours if f": {name}\n" not in dumped} == {"CrackROIHeads"}
