import pytest
import timm
import torch

from crackkit import CrackkitError
from crackkit.engine import checkpoint
from crackkit.engine.config import load_config
from crackkit.engine.models import build_untrained_model
from tests.builders import ROOT


def started(monkeypatch, reference, config, *overrides):
    monkeypatch.setattr(
        checkpoint, "load_state_dict_from_hf", lambda *_, **__: reference.state_dict()
    )
    cfg = load_config(ROOT / "configs" / config, ["MODEL.CLASS_NAMES", "crack", *overrides])
    model = build_untrained_model(cfg).eval()
    checkpoint.StrictCheckpointer(model, ["crack"]).start_from("timm://any")
    return getattr(model.backbone, "bottom_up", model.backbone)


def randomised(name):
    reference = timm.create_model(name, features_only=True).eval()
    for key, value in reference.state_dict().items():
        if value.ndim == 1:  # or norms would all be alike, and some zero
            value.uniform_(*((0.3, 0.8) if key.endswith(("weight", "var")) else (-0.1, 0.1)))
    return reference


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("resnet101", "crack_mask_rcnn/paper.yaml"),
        ("resnet50", "crack_mask_rcnn/paper_r50.yaml"),
        ("mobilenetv4_conv_small", "cracknet/finetune.yaml"),
    ],
)
def test_timms_weights_give_timms_features(monkeypatch, name, config):
    reference, images = randomised(name), torch.rand(1, 3, 64, 64)
    if "mobile" in name:
        reference.bn1.weight.data[::2] = reference.bn1.bias.data[::2] = 0  # the half left out
    own = started(monkeypatch, reference, config, "MODEL.MOBILENET.LAST_STAGE_BLOCKS", "6")(images)
    for ours, theirs in zip(list(own.values())[:3], reference(images)[1:], strict=False):
        assert torch.allclose(ours, theirs, atol=1e-4 * theirs.abs().max().item())
    assert "mobile" in name or torch.allclose(own["res5"], reference(images)[-1], 1e-3, 1e-4)


def test_vgg16_gives_timms_features(monkeypatch):
    with torch.device("meta"):  # its dense layers take 500 MB
        reference = timm.create_model("vgg16")
    del reference.pre_logits, reference.head
    for weight in reference.to_empty(device="cpu").parameters():
        weight.data.normal_(0, 0.02)
    own, images = (
        started(monkeypatch, reference, "crack_mask_rcnn/paper_vgg16.yaml"),
        torch.rand(1, 3, 32, 32),
    )
    assert torch.equal(own(images)["vgg5"], reference.forward_features(images))


def test_a_resnet_that_would_load_but_compute_otherwise_is_refused(monkeypatch):
    config, stride = "crack_mask_rcnn/stock.yaml", ("MODEL.RESNETS.STRIDE_IN_1X1", "True")
    with pytest.raises(CrackkitError, match="STRIDE_IN_1X1 False"):
        started(monkeypatch, torch.nn.Identity(), config, *stride)


@pytest.mark.parametrize("name", ["convnext_atto", "resnet18"])
def test_a_timm_backbone_gives_timms_features_at_the_strides_it_states(monkeypatch, name):
    reference, images = timm.create_model(name).eval(), torch.rand(1, 3, 64, 64)
    backbone = started(monkeypatch, reference, "cracknet/teacher.yaml", "MODEL.TIMM.NAME", name)
    features = backbone(images)
    expected = reference.forward_intermediates(images, intermediates_only=True)
    assert all(map(torch.equal, features.values(), expected))
    assert [tuple(maps.shape[1:3]) for maps in features.values()] == [
        (shape.channels, 64 // shape.stride) for shape in backbone.output_shape().values()
    ]


@pytest.mark.parametrize("name", ["hf-hub:timm/resnet18", "test_vit"])
def test_other_timm_names_are_refused(monkeypatch, name):
    with pytest.raises(CrackkitError, match=r"MODEL\.TIMM\.NAME"):
        started(monkeypatch, None, "cracknet/teacher.yaml", "MODEL.TIMM.NAME", name)
