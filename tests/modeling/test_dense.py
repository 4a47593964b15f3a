import math

import pytest
import torch
from detectron2.modeling import SEM_SEG_HEADS_REGISTRY
from pytest import approx

from crackkit.engine.config import load_config
from crackkit.engine.models import build_untrained_model
from crackkit.formats.labels import IGNORED
from crackkit.modeling.losses import DenseLosses
from tests.builders import CONFIG


def losses(logits, labels):
    result = DenseLosses(defect_weight=3, dice_weight=1)(logits, labels.to(torch.uint8))
    return [value.item() for value in result.values()]


def test_loss_values():
    labels = torch.zeros(1, 10, 10)
    labels[:, :5] = 1
    assert losses(torch.zeros(1, 1, 10, 10), labels) == approx([2 * math.log(2), 50 / 150])
    assert losses(40 * (labels[:, None] - 0.5), labels) == approx([0, 0], abs=1e-6)


def test_the_line_loss_charges_gaps_and_false_lines_but_not_a_shift():
    labels = torch.zeros(1, 64, 64, dtype=torch.uint8)
    labels[:, 10] = 1

    def line_loss(*windows):
        logits = torch.full((1, 1, 64, 64), -20.0)
        for window in windows:
            logits[0, 0][window] = 20
        return DenseLosses(defect_weight=1, dice_weight=0, centreline_weight=1)(logits, labels)[
            "loss_line"
        ].item()

    assert line_loss(13) == approx(0, abs=1e-6)
    assert line_loss((10, slice(32))) == approx(4 * 20 / 64)
    assert line_loss(10, 50) == approx(8 * 20 / 64)


@pytest.mark.parametrize(
    ("by_image", "expected"), [(False, 100 / 250), (True, (1 / 4 + 1 / 2) / 2)]
)
def test_dice_of_several_classes_is_pooled_over_the_batch(by_image, expected):
    labels = torch.tensor([1, 2]).view(2, 1, 1).expand(2, 10, 10)
    losses = DenseLosses(defect_weight=1, dice_weight=1, dice_by_image=by_image)
    assert losses(torch.zeros(2, 2, 10, 10), labels)["loss_dice"].item() == approx(expected)


def test_an_all_ignored_batch_costs_nothing():
    assert losses(torch.ones(2, 1, 4, 4), torch.full((2, 4, 4), IGNORED)) == [0, 0]


@SEM_SEG_HEADS_REGISTRY.register()
class PlainHead(torch.nn.Module):
    def __init__(self, cfg, input_shape):
        super().__init__()
        self.predictor = torch.nn.Conv2d(
            input_shape["stride4"].channels, len(cfg.MODEL.CLASS_NAMES), 1
        )

    def forward(self, features):
        return torch.nn.functional.interpolate(self.predictor(features["stride4"]), scale_factor=4)


@pytest.mark.parametrize("head", ["PixelShuffleHead", "PlainHead"])
def test_registered_heads_plug_in(head):
    cfg = load_config(CONFIG, ["MODEL.SEM_SEG_HEAD.NAME", head, "MODEL.CLASS_NAMES", "['a', 'b']"])
    model = build_untrained_model(cfg)
    example = {
        "image": torch.randint(255, (3, 32, 64), dtype=torch.uint8),
        "sem_seg": torch.ones(32, 64),
    }
    sum(model([example, example]).values()).backward()
    assert model.backbone.conv_stem.weight.grad.any()
    (output,) = model.eval()([{"image": example["image"][:, :21, :37]}])
    assert output["sem_seg"].shape == (3, 21, 37)


def test_the_teachers_loss_is_least_where_the_two_agree():
    teacher = torch.randn(2, 1, 16, 16, generator=torch.Generator().manual_seed(0)) * 3
    labels = torch.zeros(2, 16, 16, dtype=torch.uint8)
    taught = DenseLosses(defect_weight=2, dice_weight=1, centreline_weight=1, teacher_share=0.75)
    logits = teacher.clone().requires_grad_()
    agreeing = taught(logits, labels, teacher)
    agreeing["loss_teacher"].backward()
    assert [agreeing["loss_teacher"].item(), logits.grad.abs().max().item()] == approx([0, 0])
    assert taught(teacher + 1, labels, teacher)["loss_teacher"] > 0.05
    assert agreeing["loss_dice"].item() == approx(taught(teacher, labels)["loss_dice"].item() / 4)


def test_a_rare_class_counts_as_its_least_share_and_a_common_one_as_it_is():
    labels = torch.zeros(1, 100, 100, dtype=torch.uint8)
    labels[0, :50], labels[0, 99, :10] = 1, 2
    logits = torch.zeros(1, 2, 100, 100, requires_grad=True)
    losses = DenseLosses(defect_weight=1, dice_weight=0, least_class_share=0.02)
    sum(losses(logits, labels).values()).backward()
    weights = logits.grad[0].abs() / logits.grad[0, 1, 0, 0]
    assert (weights[0, 0, 0], weights[1, 99, 0]) == (approx(1), approx(20))
