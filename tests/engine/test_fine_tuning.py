"""Starting from trained weights, and learning from a trained teacher."""

import itertools
import math
import shutil
from types import SimpleNamespace

import pytest
import torch

import crackkit
from crackkit import CrackkitError
from crackkit.engine.checkpoint import read_checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.config_changes import changed
from crackkit.engine.models import load_for_inspection, load_trained_model
from crackkit.engine.replay import wants_replay
from crackkit.engine.teaching import turned_logits
from crackkit.engine.trainer import Trainer
from crackkit.inference.runtime import load_exported
from crackkit.modeling.losses import DenseLosses
from crackkit.modeling.sources import checkpoint_path
from crackkit.weights import SHIPPED_MODEL
from tests.builders import CONFIG, bar, photo_of

SHIPPED = "crackkit://cracknet.safetensors"
STATISTIC = "backbone.bn1.running_mean"


def trained(quick, out, *settings):
    crackkit.train(CONFIG, [*quick, "OUTPUT_DIR", str(out), "SOLVER.MAX_ITER", "3", *settings])
    return read_checkpoint(str(out / "model_final.pth"))["model"]


def test_fine_tuning_keeps_the_norms_statistics_and_training_from_scratch_does_not(quick, tmp_path):
    before = read_checkpoint(SHIPPED)["model"]
    after = trained(quick, tmp_path / "tuned", "MODEL.WEIGHTS", SHIPPED)
    assert torch.equal(after[STATISTIC], before[STATISTIC])
    assert not torch.equal(after["backbone.bn1.weight"], before["backbone.bn1.weight"])
    assert trained(quick, tmp_path / "scratch")[STATISTIC].abs().min() > 0


def test_the_norms_adapt_to_a_new_kind_of_defect():
    model = Trainer.build_model(load_config(CONFIG, ["MODEL.CLASS_NAMES", "['crack', 'pothole']"]))
    assert model.train().backbone.bn1.training


def test_replayed_scenes_come_with_the_first_weights_scores(quick):
    settings = ["MODEL.WEIGHTS", SHIPPED, "MODEL.CLASS_NAMES", "crack"]
    cfg = load_config(CONFIG, [*quick, *settings, "DATASETS.REPLAY_SHARE", "0.5"])
    *_, scene = batch = next(iter(Trainer.build_train_loader(cfg)))
    assert [bool(example["teacher_mask"]) for example in batch] == [False] * 4 + [True] * 2
    first = load_trained_model(cfg, SHIPPED)

    def is_as_scored(turns, axes):
        image, logits = (
            scene[k].flip(axes).rot90(turns, (1, 2)) for k in ("image", "teacher_logits")
        )
        return torch.allclose(first.logits(image.permute(1, 2, 0)[None])[0], logits, atol=1e-2)

    assert any(itertools.starmap(is_as_scored, itertools.product(range(4), [(), (-1,)])))
    assert not wants_replay(changed(cfg, ["MODEL.CLASS_NAMES", "pothole"]))


def test_added_classes_leave_the_cracks_as_they_were_through_further_rounds(quick, tmp_path):
    photos, source = torch.from_numpy(photo_of(bar()))[None], SHIPPED
    before = load_trained_model(load_config(CONFIG), SHIPPED).logits(photos)[0, 0]
    rounds = [(["rust", "crack"], "0.01"), (["crack", "moss", "rust"], "0.01"), (["crack"], "0")]
    for number, (names, rate) in enumerate(rounds):
        settings = [
            "MODEL.WEIGHTS",
            source,
            "MODEL.CLASS_NAMES",
            repr(names),
            "SOLVER.BASE_LR",
            rate,
        ]
        trained(quick, tmp_path / str(number), *settings, "DATASETS.TEST", "[]")
        source = str(tmp_path / f"{number}/model_final.pth")
        (logits,) = load_trained_model(load_config(CONFIG), source).logits(photos)
        assert torch.equal(logits[names.index("crack")], before)


def test_a_crack_keeps_its_pixels_inside_a_surer_added_class():
    settings = ["MODEL.CLASS_NAMES", "['crack', 'spalling']", "MODEL.DENSE.KEEP_CRACKS", "True"]
    kept = Trainer.build_model(load_config(CONFIG, settings)).kept_cracks
    images, others = torch.zeros(1, 3, 32, 32), torch.full((1, 2, 32, 32), 9.0)
    for crack_logit, winner in ((0.5, 0), (-0.5, 1)):
        kept.head.predictor.weight.zero_()
        kept.head.predictor.bias.fill_(crack_logit)
        assert (kept(images, others).argmax(dim=1) == winner).all()


def test_a_fine_tuned_model_keeps_the_scene_network(tmp_path):
    crackkit.export(CONFIG, SHIPPED, tmp_path / "mine.onnx", quantise=False)
    exported = load_exported(tmp_path / "mine.onnx").segmenter
    assert exported.class_names == load_exported(SHIPPED_MODEL).segmenter.class_names
    assert load_for_inspection(CONFIG, SHIPPED).segmenter.class_names == exported.class_names


def test_a_run_that_gains_nothing_leaves_its_first_weights_as_the_best(quick, tmp_path):
    first_f1 = crackkit.evaluate(CONFIG, [*quick, "MODEL.WEIGHTS", SHIPPED])["dense"]["F1"]
    trained(quick, tmp_path, "MODEL.WEIGHTS", SHIPPED, "SOLVER.BASE_LR", "0")
    best = read_checkpoint(str(tmp_path / "model_best.pth"))
    assert (best["iteration"], best["score"]) == (-1, pytest.approx(first_f1, abs=0.01))


def test_the_backbone_can_learn_more_slowly_than_the_head(quick):
    cfg = load_config(CONFIG, [*quick, "SOLVER.BACKBONE_LR_FACTOR", "0.1", "SOLVER.BASE_LR", "1"])
    model = Trainer.build_model(changed(cfg, ["MODEL.CLASS_NAMES", "crack"]))
    groups = Trainer.build_optimizer(cfg, model).param_groups
    rates = {parameter: group["lr"] for group in groups for parameter in group["params"]}
    assert {rates[p] for p in model.backbone.parameters()} == {0.1}
    assert {rates[p] for p in model.head.parameters()} == {1}


@pytest.fixture
def teacher(tmp_path):
    (tmp_path / "config.yaml").write_text(load_config(CONFIG).dump())
    return str(shutil.copy(checkpoint_path(SHIPPED), tmp_path))


def test_each_example_gets_the_teachers_logits_for_its_own_crop(quick, teacher):
    cfg = load_config(CONFIG, [*quick, "MODEL.TEACHER", teacher, "MODEL.CLASS_NAMES", "crack"])
    example = next(iter(Trainer.build_train_loader(cfg)))[2]
    alone = load_trained_model(cfg, SHIPPED).logits(example["image"].permute(1, 2, 0)[None])
    assert torch.allclose(example["teacher_logits"], alone[0], atol=1e-3)


def test_a_teachers_turned_and_shifted_view_is_laid_back_on_the_crop():
    photos, seen = torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8), set()

    def red(views):
        seen.add(views.numpy().tobytes())
        return views[:, None, ..., 0]

    teacher = SimpleNamespace(spec=SimpleNamespace(stride_px=16), logits=red)
    for _ in range(30):
        assert torch.equal(turned_logits(teacher, photos)[:, 0], photos[..., 0])
    assert len(seen) > 20


def test_a_scored_batch_comes_again_in_mirror_image(quick, teacher):
    cfg = load_config(CONFIG, [*quick, "MODEL.TEACHER", teacher, "MODEL.CLASS_NAMES", "crack"])
    (first, *_), *_, (echo, *_) = itertools.islice(Trainer.build_train_loader(cfg), 27)
    assert [name for name in first if torch.equal(echo[name], first[name].flip(-1))] == [
        *("image", "sem_seg", "teacher_logits")
    ]


def test_untaught_sets_are_kept_from_the_teacher(quick, teacher, bars_json):
    other = str(shutil.copy(bars_json, bars_json.with_name("untaught.json")))
    sets = ["DATASETS.TRAIN", repr([str(bars_json), other]), "DATASETS.UNTAUGHT", other]
    cfg = load_config(
        CONFIG, [*quick, *sets, "MODEL.TEACHER", teacher, "MODEL.CLASS_NAMES", "crack"]
    )
    batches = itertools.islice(Trainer.build_train_loader(cfg), 30)  # far enough for echoes
    examples = list(itertools.chain.from_iterable(batches))
    has_logits = [bool(example["teacher_logits"].any()) for example in examples]
    assert has_logits == [bool(example["teacher_mask"]) for example in examples]
    assert 0.3 < sum(has_logits) / len(examples) < 0.7


def test_an_untaught_set_must_be_trained_on(quick):
    with pytest.raises(CrackkitError, match="UNTAUGHT must name sets of"):
        load_config(CONFIG, [*quick, "DATASETS.UNTAUGHT", "other.json"])


def test_an_untaught_image_has_the_whole_loss_of_its_labels_and_none_of_the_teachers():
    losses = DenseLosses(defect_weight=1, dice_weight=0, teacher_share=0.8)
    logits, labels = torch.zeros(2, 1, 8, 8), torch.zeros(2, 8, 8, dtype=torch.uint8)
    teacher = torch.stack([logits[0], logits[1] + 9])
    found = losses(logits, labels, teacher, torch.tensor([True, False]))
    assert found["loss_teacher"] == 0
    assert found["loss_entropy"] == pytest.approx((0.2 + 1) / 2 * math.log(2))


def test_a_false_line_costs_the_same_in_any_size_of_crop_and_nothing_beside_a_label():
    losses = DenseLosses(defect_weight=1, dice_weight=0, false_alarm_weight=1)
    for side_px in (128, 256):
        logits = torch.full((1, 1, side_px, side_px), -30.0)
        labels = torch.zeros(1, side_px, side_px, dtype=torch.uint8)
        logits[..., 20, :64] = 0  # through 8 cells, of the 16 that count
        assert losses(logits, labels)["loss_alarm"] == pytest.approx(math.log(2) / 2)
        labels[:, 25, :64] = 1
        assert losses(logits, labels)["loss_alarm"] == pytest.approx(0, abs=1e-6)


def test_a_taught_model_stores_none_of_its_teacher(quick, teacher, tmp_path):
    taught = trained(quick, tmp_path / "taught", "MODEL.TEACHER", teacher)
    untaught = trained(quick, tmp_path / "untaught")
    assert taught.keys() == untaught.keys()
    assert not torch.equal(taught["head.predictor.weight"], untaught["head.predictor.weight"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["MODEL.TEACHER", "none.pth"], "Train a teacher first"),
        (["MODEL.CLASS_NAMES", "['crack', 'rust']"], r"finds \['crack'\]"),
    ],
)
def test_an_unfit_teacher_is_refused(quick, teacher, tmp_path, settings, cause):
    with pytest.raises(CrackkitError, match=cause):
        trained(quick, tmp_path / "run", "MODEL.TEACHER", teacher, *settings)
