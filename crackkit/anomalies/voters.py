"""The folds' classifiers, voting by probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crackkit.images.grid import resized
from crackkit.segment.tile_spec import ClassifierSpec, TileNetwork


@dataclass(frozen=True)
class Voters:
    networks: Sequence[TileNetwork]
    spec: ClassifierSpec

    def chances(self, tile: np.ndarray) -> np.ndarray:
        """The mean of the networks' probabilities: for sound, then for each class."""
        shown = resized(tile, self.spec.input_px, self.spec.input_px)
        logits = np.array([network(shown) for network in self.networks], float)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)
