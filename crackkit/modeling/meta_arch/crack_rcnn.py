"""Mask R-CNN for photos of any size."""

from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN, detector_postprocess
from detectron2.structures import ImageList, Instances
from torch import nn

from crackkit.inference.segmenter import Segmenter
from crackkit.inference.spec import SegmenterSpec
from crackkit.modeling.inputs import output_shape
from crackkit.modeling.layers.preparation import build_preparation
from crackkit.modeling.outputs import segmented, sem_seg_of
from crackkit.modeling.segmenting import spec_of


@META_ARCH_REGISTRY.register()
class CrackRCNN(GeneralizedRCNN):
    """`GeneralizedRCNN`, with its preparation stored and its masks joined over tiles.

    Args:
        preparation: Applied to each photo first.
        spec: The classes, tiling and thresholds.
        mask_threshold: Pixels that score above this are in an instance's mask.
        most_instances: How many an image of several tiles gets.
        **standard: For `GeneralizedRCNN`.
    """

    @configurable
    def __init__(
        self,
        *,
        preparation: nn.Module,
        spec: SegmenterSpec,
        mask_threshold: float,
        most_instances: int = 100,
        **standard: Any,
    ) -> None:
        super().__init__(**standard)
        self.preparation, self.spec, self.mask_threshold = preparation, spec, mask_threshold
        self._most_instances = most_instances
        for name in ("pixel_mean", "pixel_std"):
            self.register_buffer(name, self.get_buffer(name), persistent=True)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        standard = super().from_config(cfg)
        spec = spec_of(cfg, standard["backbone"], cfg.MODEL.ROI_HEADS.NUM_CLASSES)
        return standard | {
            "preparation": build_preparation(cfg),
            "spec": spec,
            "mask_threshold": cfg.MODEL.ROI_MASK_HEAD.PIXEL_THRESHOLD,
            "most_instances": cfg.TEST.DETECTIONS_PER_IMAGE,
        }

    def forward(self, batch: list[dict[str, Any]]) -> Any:
        """Return the losses in training, else each image's `instances` and `sem_seg`.

        Args:
            batch: Detectron2's standard inputs. The instances of an image that is larger than a
                tile are the defects that its tiles' masks form.
        """
        return super().forward(batch) if self.training else [self._output(e) for e in batch]

    def preprocess_image(self, batch: list[dict[str, Any]]) -> ImageList:
        photos = [example["image"].to(self.device)[None].float() for example in batch]
        return super().preprocess_image([{"image": self.preparation(p)[0]} for p in photos])

    def detect(self, image: torch.Tensor, shape: tuple[int, int] | None = None) -> Instances:
        """The instances of a (3, H, W) RGB `image`, at its size or at the (H, W) of `shape`."""
        (instances,) = self.inference([{"image": image}], do_postprocess=False)
        return detector_postprocess(instances, *(shape or image.shape[1:]), self.mask_threshold)

    def segmenter(self) -> Segmenter:
        """Instances become score maps, in which the parts of a crack that crosses tiles touch."""

        @torch.inference_mode()
        def network(rgb: np.ndarray) -> np.ndarray:
            return self._score_maps(self.detect(torch.from_numpy(rgb).permute(2, 0, 1)))

        return Segmenter(network, self.spec)

    def _output(self, example: dict[str, Any]) -> dict[str, Any]:
        if max(example["image"].shape) > self.spec.tile_px:
            return segmented(self.segmenter(), example, self._most_instances)
        instances = self.detect(example["image"], output_shape(example))
        findings = self.segmenter().findings(self._score_maps(instances))
        return {"instances": instances, "sem_seg": sem_seg_of(findings)}

    def _score_maps(self, instances: Instances) -> np.ndarray:
        shape = len(self.spec.class_names), *instances.image_size
        maps = torch.zeros(shape, dtype=torch.uint8, device=self.device)
        for class_id in instances.pred_classes.unique():
            own = instances[instances.pred_classes == class_id]
            maps[class_id] = (own.pred_masks * (own.scores * 255).byte().view(-1, 1, 1)).amax(dim=0)
        return maps.cpu().numpy()
