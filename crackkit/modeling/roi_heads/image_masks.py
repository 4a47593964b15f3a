"""Masks that cover the whole image, in a form that Detectron2's post-processing takes."""

from typing import Any

import torch
from detectron2.structures import BitMasks, ROIMasks
from torch.nn import functional


class ImageMasks(ROIMasks):
    """(N, H, W) boolean masks. They are resized with the image, not pasted into their boxes."""

    def to(self, device: torch.device) -> "ImageMasks":
        return ImageMasks(self.tensor.to(device))

    def __getitem__(self, item: Any) -> "ImageMasks":
        return ImageMasks(self.tensor[item])

    def to_bitmasks(self, boxes: Any, height: int, width: int, threshold: float = 0.5) -> BitMasks:
        if self.tensor.shape[1:] == (height, width):
            return BitMasks(self.tensor)
        masks = self.tensor.new_zeros(len(self), height, width)
        for mask, own in zip(masks, self.tensor, strict=True):
            cover = functional.interpolate(
                own[None, None].float(), (height, width), mode="bilinear"
            )
            mask.copy_(cover[0, 0] >= 0.5)
        return BitMasks(masks)
