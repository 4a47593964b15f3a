"""From a dataset record to a test of a denoiser."""

from dataclasses import dataclass

import numpy as np
import torch

from crackkit.data.datasets import Record
from crackkit.data.mapper import read_labelled_photo


@dataclass(frozen=True)
class NoisyMapper:
    """Gives the photo as `clean` and, with noise of `sigma` grey levels, as `image`."""

    sigma: float

    def __call__(self, record: Record) -> Record:
        rgb = read_labelled_photo(record)
        photos = {"clean": rgb, "image": noisy_copy(rgb, self.sigma)}
        return {key: torch.tensor(photo).permute(2, 0, 1) for key, photo in photos.items()}


def noisy_copy(rgb: np.ndarray, sigma: float) -> np.ndarray:
    """Seeded, so that every validation and every filter gets the same noise."""
    noise = np.random.default_rng(0).normal(0, sigma, rgb.shape)
    return (rgb + noise).round().clip(0, 255).astype(np.uint8)
