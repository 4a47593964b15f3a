"""The meta-architecture for every network that labels each pixel."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone, build_sem_seg_head
from detectron2.utils import comm
from torch import Tensor, nn

from crackkit.inference.segmenter import Segmenter
from crackkit.inference.spec import SegmenterSpec
from crackkit.modeling.cuda_graph import recorded
from crackkit.modeling.layers.preparation import build_preparation
from crackkit.modeling.losses import DenseLosses
from crackkit.modeling.segmenting import spec_of
from crackkit.structures.category import is_crack

_TARGET_FIELDS = ("sem_seg", "teacher_logits", "teacher_mask")


@META_ARCH_REGISTRY.register()
class DenseSegmenter(nn.Module):
    """Any registered backbone, under any registered head that returns full-size logits."""

    score_names: ClassVar[tuple[str, ...]] = ("scores",)
    pixel_mean: Tensor
    pixel_std: Tensor

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        head: nn.Module,
        losses: Callable[..., dict[str, Tensor]],
        spec: SegmenterSpec,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        preparation: nn.Module | None = None,
        cuda_graph: bool = False,
        freezes_norms: bool = False,
    ) -> None:
        super().__init__()
        self._cuda_graph, self._freezes_norms = cuda_graph, freezes_norms
        self._replay: Callable[..., dict[str, Tensor]] | None = None
        self.backbone, self.head, self.losses, self.spec = backbone, head, losses, spec
        # Saved with the weights, so that no config can pair them with other preprocessing.
        self.preparation = preparation or nn.Identity()
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).float().view(3, 1, 1))
        self.register_buffer("pixel_std", torch.tensor(pixel_std).float().view(3, 1, 1))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        backbone = build_backbone(cfg)
        return {
            "backbone": backbone,
            "head": build_sem_seg_head(cfg, backbone.output_shape()),
            "losses": DenseLosses.from_config(cfg),
            "preparation": build_preparation(cfg),
            "spec": spec_of(cfg, backbone),
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
            "freezes_norms": cfg.MODEL.FREEZE_NORMS and all(map(is_crack, cfg.MODEL.CLASS_NAMES)),
            "cuda_graph": cfg.SOLVER.CUDA_GRAPH
            and cfg.MODEL.DEVICE != "cpu"
            and not cfg.SOLVER.AMP.ENABLED
            and comm.get_world_size() == 1,
        }

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if self._freezes_norms and isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def forward(self, batch: list[dict[str, Any]]) -> dict[str, Tensor] | list[dict[str, Any]]:
        """Take `DenseMapper`'s output. Return losses in training, else each image's findings."""
        photos = [example["image"].permute(1, 2, 0) for example in batch]
        if not self.training:
            return [vars(self.segmenter().find(photo.numpy())) for photo in photos]
        device = self.pixel_mean.device
        targets = [[e[key] for e in batch] for key in _TARGET_FIELDS if key in batch[0]]
        inputs = [torch.stack(tensors).to(device) for tensors in (photos, *targets)]
        if self._cuda_graph and self._replay is None:
            self._replay = recorded(self, "training_losses", *inputs)
        return (self._replay or self.training_losses)(*inputs)

    def training_losses(self, photos: Tensor, *targets: Tensor) -> dict[str, Tensor]:
        return self.losses(self.logits(photos), *targets)

    def logits(self, photos: Tensor) -> Tensor:
        return self.head(self.features(photos))

    def features(self, photos: Tensor) -> dict[str, Tensor]:
        """Of (N, H, W, 3) uint8 RGB. Channels-last trains fastest on a CPU."""
        return self.backbone(self.normalised(photos))

    def normalised(self, photos: Tensor) -> Tensor:
        """(N, H, W, 3) uint8 RGB as the backbone's (N, 3, H, W) input."""
        images = self.preparation(photos.permute(0, 3, 1, 2).float())
        return (images - self.pixel_mean) / self.pixel_std

    def scores(self, photos: Tensor) -> tuple[Tensor, ...]:
        """The graph that is exported: (N, classes, H, W) uint8, with 255 for certainty."""
        return (as_scores(self.logits(photos)),)

    def segmenter(self) -> Segmenter:
        @torch.inference_mode()
        def network(rgb: np.ndarray) -> Any:
            photos = torch.from_numpy(rgb)[None].to(self.pixel_mean.device)
            outputs = tuple(batch[0].cpu().numpy() for batch in self.scores(photos))
            return outputs[0] if len(outputs) == 1 else outputs

        return Segmenter(network, self.spec)


def as_scores(logits: Tensor) -> Tensor:
    return (logits.sigmoid() * 255).to(torch.uint8)
