"""Whole labelled scenes for training."""

import numpy as np
from numpy.random import Generator

from crackkit.synthetic import lookalikes
from crackkit.synthetic.cracks import add_crack
from crackkit.synthetic.masonry import Bond, brickwork
from crackkit.synthetic.noise import Shape, blurred, log_uniform, roughened
from crackkit.synthetic.surfaces import aggregate, chippings, concrete, fair_faced, render

# Each with its share, and the range of its cracks' widths: a hairline is lost among stones.
_SURFACES = (
    (concrete, 0.22, (1, 24)),
    (fair_faced, 0.24, (0.7, 4)),
    (render, 0.08, (1.2, 30)),
    (aggregate, 0.06, (3, 56)),
    (chippings, 0.19, (3, 60)),
    (brickwork, 0.21, (1.5, 36)),
)


def random_scene(
    rng: Generator, shape: Shape, sound_surface: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return uint8 RGB and its crack mask, on a generated surface unless a real one is given."""
    surface, _, widths_px = _SURFACES[rng.choice(len(_SURFACES), p=[s[1] for s in _SURFACES])]
    bond = None
    if sound_surface is not None:
        scene, widths_px = sound_surface.astype(np.float32), (0.8, rng.choice([6, 40]))
    elif surface is brickwork:
        scene = brickwork(rng, shape, bond := Bond.random(rng))
    else:
        scene = surface(rng, shape)
    count = rng.choice([0, 0, 1] if bond else [0, 1, 2, 2, 3, 3])
    for choice in rng.integers(len(lookalikes.UNDER_CRACKS), size=count):
        scene = lookalikes.UNDER_CRACKS[choice](rng, scene)
    mask = np.zeros(shape, bool)
    defocus_px = rng.uniform(1, 4) if rng.random() < 0.12 else 0.1
    for _ in range(rng.choice([0, 0, 1, 1, 1, 1, 1, 2])):
        width_px, corners_xy = log_uniform(rng, *widths_px) + 2 * defocus_px, None
        if bond and rng.random() < 0.65:
            width_px = 1 + defocus_px + bond.joint_px * log_uniform(rng, 0.15, 1.3)
            corners_xy = bond.stepped_path(rng, shape)
        scene, crack = add_crack(rng, scene, width_px, corners_xy)
        mask |= crack
    if bond and rng.random() < 0.6:
        # Old bricks are uneven, and so are the cracks between them.
        layers = np.dstack([scene, mask]).astype(np.float32)
        layers = roughened(rng, layers, bond.course_px * rng.uniform(0, 0.04), bond.course_px / 2)
        scene, mask = layers[..., :3], layers[..., 3] > 0.4
    if rng.random() < 0.2:
        scene = lookalikes.shadow(rng, scene)
    return photographed(rng, blurred(scene, defocus_px)), mask


def photographed(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Add a lens's blur and a sensor's noise, and round to 8 bits."""
    noise = rng.standard_normal(scene.shape[:2], dtype=np.float32)[..., None] * rng.uniform(0, 4)
    soft = blurred(scene.astype(np.float32), rng.uniform(0.3, 0.8))
    return (soft + noise).clip(0, 255).astype(np.uint8)
