"""Training the denoiser that `MODEL.PREPARATION` can then use."""

from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from torch.nn import functional

from crackkit.imaging.sampling import resized
from crackkit.imaging.tiles import plan_tiles
from crackkit.modeling.inputs import output_shape, photo_of, stacked_photos
from crackkit.modeling.layers.preparation import Denoise

_TILE_PX = 512
_REACH_PX = 20  # a pixel for each layer


@META_ARCH_REGISTRY.register()
class ResidualDenoiser(nn.Module):
    """Adds Gaussian noise to clean photos, and learns to take it away.

    Args:
        channels: The width of its convolutions.
        sigma: The noise's deviation in grey levels.
    """

    @configurable
    def __init__(self, *, channels: int, sigma: float) -> None:
        super().__init__()
        self.denoise, self.sigma = Denoise(channels), sigma

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {"channels": cfg.MODEL.DENOISER.CHANNELS, "sigma": cfg.MODEL.DENOISER.SIGMA}

    def forward(self, batch: list[dict[str, Any]]) -> dict[str, Tensor] | list[dict[str, Any]]:
        """Return the loss in training, else each `image` denoised, as (3, H, W) uint8."""
        if not self.training:
            photos = (resized(self.denoised(photo_of(e)), *output_shape(e)) for e in batch)
            return [{"image": torch.from_numpy(rgb).permute(2, 0, 1)} for rgb in photos]
        clean = stacked_photos(batch).permute(0, 3, 1, 2).to(self.denoise.last.weight)
        noisy_batch = (clean + self.sigma * torch.randn_like(clean)).clamp(0, 255)
        return {"loss_noise": functional.mse_loss(self.denoise(noisy_batch), clean) / self.sigma**2}

    @torch.inference_mode()
    def denoised(self, rgb: np.ndarray) -> np.ndarray:
        """A cleaned copy of `rgb`, a (H, W, 3) uint8 photo of any size."""
        result = np.empty_like(rgb)
        for tile in plan_tiles((rgb.shape[0], rgb.shape[1]), _TILE_PX, _REACH_PX, 1):
            seen = torch.tensor(rgb[tile.seen]).permute(2, 0, 1).to(self.denoise.last.weight)
            cleaned = self.denoise(seen[None])[0].round().clamp(0, 255).permute(1, 2, 0)
            result[tile.kept] = cleaned.cpu().numpy()[tile.kept_in_tile]
        return result
