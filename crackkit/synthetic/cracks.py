"""Cracks of any width, drawn onto a surface."""

import numpy as np
from numpy.random import Generator

from crackkit.synthetic.noise import (
    Shape,
    blurred,
    direction_xy,
    log_uniform,
    painted,
    roughened,
    shifted,
    smooth_noise,
    stroke,
)
from crackkit.synthetic.surfaces import aggregate

_STEP_PX = 2
_THINNEST_LABEL_PX = 2.4  # any thinner, and a hairline's mask falls into pieces


def add_crack(rng: Generator, scene: np.ndarray, width_px: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the scene with a branching crack of about that width, and the crack's mask."""
    shape = scene.shape[0], scene.shape[1]
    opening, outline = np.zeros((2, *shape), np.float32)
    for points_xy, widths_px in _branches(rng, shape, width_px):
        opening = np.maximum(opening, stroke(shape, points_xy, widths_px))
        label_widths_px = np.maximum(widths_px + 0.8, _THINNEST_LABEL_PX)
        outline = np.maximum(outline, stroke(shape, points_xy, label_widths_px))
    both = np.dstack([opening, outline])
    raggedness = rng.uniform(0.04, 0.12)
    both = roughened(rng, both, 0.2 + raggedness * width_px, 4 + width_px)
    both = roughened(rng, both, 0.2 + raggedness * width_px * 0.55, 2.5 + width_px * 0.22)
    opening, outline = both.transpose(2, 0, 1).copy()
    scene = _with_worn_edges(rng, scene, opening, width_px)
    scene = painted(scene, _interior(rng, scene, opening, width_px), blurred(opening, 0.5))
    return scene, outline > 0.5


def _branches(rng: Generator, shape: Shape, width_px: float) -> list[tuple[np.ndarray, np.ndarray]]:
    span_px = max(shape)
    heading_rad = rng.uniform(0, 2 * np.pi)
    start_xy = rng.uniform(0.25, 0.75, 2) * shape[::-1] - direction_xy(heading_rad) * span_px * 0.7
    branches = [_branch(rng, start_xy, heading_rad, span_px * rng.uniform(1.1, 2.4), width_px)]
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 4])):
        parent_xy, parent_widths_px = branches[rng.integers(len(branches))]
        fork = int(len(parent_xy) * rng.uniform(0.2, 0.7))
        turn_rad = rng.choice([-1, 1]) * rng.uniform(0.4, 1.7)
        length_px = span_px * rng.uniform(0.15, 0.9)
        child_px = parent_widths_px[fork] * rng.uniform(0.25, 0.9)
        branches.append(_branch(rng, parent_xy[fork], heading_rad + turn_rad, length_px, child_px))
    return branches


def _branch(
    rng: Generator, start_xy: np.ndarray, heading_rad: float, length_px: float, width_px: float
) -> tuple[np.ndarray, np.ndarray]:
    steps = int(length_px / _STEP_PX)

    def wander(grain_px: float) -> np.ndarray:
        return smooth_noise(rng, (1, steps), max(grain_px / _STEP_PX, 1))[0]

    headings_rad = heading_rad + rng.choice([1, 1, 1, 0.4]) * (
        rng.uniform(0.1, 0.5) * wander(2 + width_px * 0.6)
        + rng.uniform(0.08, 0.45) * wander(10 + width_px * 1.5)
        + rng.uniform(0.05, 0.35) * wander(70 + width_px * 2)
    )
    strides_xy = _STEP_PX * np.column_stack([np.cos(headings_rad), np.sin(headings_rad)])
    swell = rng.uniform(0.1, 0.35) * wander(5 + width_px) + rng.uniform(0.1, 0.4) * wander(70)
    taper = np.linspace(rng.uniform(2, 8), 0, steps).clip(0, 1)
    return start_xy + strides_xy.cumsum(axis=0), (width_px * np.exp(swell) * taper).clip(0.7)


def _with_worn_edges(
    rng: Generator, scene: np.ndarray, opening: np.ndarray, width_px: float
) -> np.ndarray:
    """Add a lit lip on one side and a band of dirt or dust; neither is crack."""
    patchiness = (smooth_noise(rng, (opening.shape[0], opening.shape[1]), 14) + 0.6).clip(0, 1.5)
    lip = shifted(opening, direction_xy(rng.uniform(0, 2 * np.pi)) * (1 + width_px * 0.2))
    band = blurred(opening, 2 + width_px * rng.uniform(0.2, 0.6))
    change = lip * max(rng.normal(0.05, 0.15), 0) + band * rng.normal(-0.08, 0.15)
    return scene * (1 + change * patchiness)[..., None]


def _interior(
    rng: Generator, scene: np.ndarray, opening: np.ndarray, width_px: float
) -> np.ndarray:
    """The crack's floor: dark, uneven, and in a wide crack often strewn with debris."""
    shape = opening.shape[0], opening.shape[1]
    unevenness = rng.uniform(0.05, 0.4) * smooth_noise(rng, shape, log_uniform(rng, 4, 40))
    brightness = (rng.uniform(0.15, 0.77) ** 2 * np.exp(unevenness)).clip(0, 0.8)
    if width_px < 7 and rng.random() < 0.45:
        # A faint crack: barely darker than the surface's own grain, and in places not at all.
        grain = float(np.std(scene - blurred(scene, 3)) / scene.mean())
        darkening = (0.08 + 2.2 * grain) * rng.uniform(0.9, 2) * max(1, 2 / width_px)
        brightness = (1 - darkening * (1 + 0.4 * smooth_noise(rng, shape, 7))).clip(0.1, 1)
    # As often grainy as smooth, or a network learns to take anything out of focus for a crack.
    texture = 1 + rng.choice([0, rng.uniform(0.05, 0.4)]) * smooth_noise(
        rng, shape, rng.uniform(1, 3)
    )
    floor = blurred(scene, 2 + width_px / 4) * rng.normal(1, 0.025, 3) * texture[..., None]
    if width_px > 6 and rng.random() < 0.45:
        debris = aggregate(rng, shape)
        floor = floor * debris / debris.mean(axis=(0, 1))
        lit = shifted(opening, direction_xy(rng.uniform(0, 2 * np.pi)) * width_px * 0.3)
        depth = blurred(lit * opening, width_px * 0.1)
        brightness = brightness * 0.6 + depth * rng.uniform(0.05, 0.5)
    return floor * brightness[..., None]
