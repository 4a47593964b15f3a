import pytest
import torch
from torch import nn

from crackkit.engine.config import load_config
from crackkit.engine.models import build_untrained_model
from crackkit.modeling.layers.inception import LAYERS, SqueezeExcitation
from tests.builders import ROOT


def test_the_published_shapes():
    overrides = ["MODEL.CLASS_NAMES", "crack", "DATASETS.TRAIN", "[]"]
    cfg = load_config(ROOT / "configs/double_unet/paper.yaml", overrides)
    model = build_untrained_model(cfg).to("meta")
    first, photos = model.backbone.first, torch.zeros(2, 224, 224, 3, device="meta")
    seen = []
    for layer in first.modules():
        if type(layer).__name__ == "Inception":
            layer.register_forward_hook(lambda _, __, out: seen.append(out.shape[1]))
    _, guides = first(photos.permute(0, 3, 1, 2))
    encoder, decoder = [16, 32, 32, 64, 64, 128, 128, 256, 256, 512], [512, 128, 256, 64, 128, 32]
    assert seen == encoder + decoder
    assert [g.shape[1:3] for g in guides] == [(512, 28), (256, 56), (128, 112), (32, 224)]
    assert sum(isinstance(part, SqueezeExcitation) for part in first.modules()) == 4 + 3
    assert model.scores(photos)[0].shape == (2, 1, 224, 224)
    assert (model.losses.defect_weight, model.losses.dice_weight) == (10, 0)


@pytest.mark.parametrize(
    ("layer", "weights_a_pair"), [("inception_v1", 25), ("inception_v2", 18), ("asymmetric", 10)]
)
def test_each_wide_branch_sees_five_by_five(layer, weights_a_pair):
    convolutions = [m for m in LAYERS[layer](4, 4).wide.modules() if isinstance(m, nn.Conv2d)]
    assert sum(conv.weight.numel() for conv in convolutions) == weights_a_pair
    dot = nn.functional.pad(torch.ones(1, 1, 1, 1), (4, 4, 4, 4))
    assert nn.Sequential(*convolutions)(dot).count_nonzero() == 25
