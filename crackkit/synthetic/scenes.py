"""Whole labelled scenes for training."""

import numpy as np
from numpy.random import Generator

from crackkit.synthetic import lookalikes
from crackkit.synthetic.cracks import add_crack
from crackkit.synthetic.noise import Shape, blurred, log_uniform
from crackkit.synthetic.surfaces import aggregate, brickwork, concrete

_SURFACES = (concrete, concrete, aggregate, aggregate, brickwork)


def random_scene(
    rng: Generator, shape: Shape, sound_surface: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return uint8 RGB and its crack mask, on a generated surface unless a real one is given."""
    if sound_surface is None:
        scene = _SURFACES[rng.integers(len(_SURFACES))](rng, shape)
    else:
        scene = sound_surface.astype(np.float32)
    for choice in rng.integers(len(lookalikes.UNDER_CRACKS), size=rng.choice([0, 0, 1, 1, 1, 2])):
        scene = lookalikes.UNDER_CRACKS[choice](rng, scene)
    mask = np.zeros(shape, bool)
    defocus_px = rng.uniform(1, 4) if rng.random() < 0.15 else 0.1
    for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):
        scene, crack = add_crack(
            rng, scene, log_uniform(rng, 1, rng.choice([8, 56, 56])) + 2 * defocus_px
        )
        mask |= crack
    if rng.random() < 0.25:
        scene = lookalikes.shadow(rng, scene)
    return photographed(rng, blurred(scene, defocus_px)), mask


def photographed(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Add a lens's blur and a sensor's noise, and round to 8 bits."""
    noise = rng.standard_normal(scene.shape[:2], dtype=np.float32)[..., None] * rng.uniform(0, 4)
    soft = blurred(scene.astype(np.float32), rng.uniform(0.3, 0.8))
    return (soft + noise).clip(0, 255).astype(np.uint8)
