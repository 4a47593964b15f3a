"""Cracks of any width, drawn onto a surface."""

import cv2
import numpy as np
from numpy.random import Generator

from crackkit.synthetic.noise import (
    Shape,
    blurred,
    direction_xy,
    log_uniform,
    painted,
    roughened,
    shaded,
    shifted,
    smooth_noise,
    softened,
    stroke,
)
from crackkit.synthetic.surfaces import chippings

Branch = tuple[np.ndarray, np.ndarray]  # points and the widths at them

_STEP_PX = 2
_THINNEST_LABEL_PX = 2.8  # any thinner, and a hairline's mask falls into pieces


def add_crack(
    rng: Generator, scene: np.ndarray, width_px: float, corners_xy: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scene with a crack of about that width, and the crack's mask.

    It wanders and branches, unless it is given corners to follow.
    """
    shape = scene.shape[0], scene.shape[1]
    branches = (
        _branches(rng, shape, width_px)
        if corners_xy is None
        else [_along(rng, corners_xy, width_px)]
    )
    opening, outline = np.zeros((2, *shape), np.float32)
    for points_xy, widths_px in branches:
        opening = np.maximum(opening, stroke(shape, points_xy, widths_px))
        label_widths_px = np.maximum(widths_px + 0.8, _THINNEST_LABEL_PX)
        outline = np.maximum(outline, stroke(shape, points_xy, label_widths_px))
    # A clean break, as in brick or plaster, is deep and has smooth edges.
    is_clean = corners_xy is not None or rng.random() < 0.2
    raggedness = rng.uniform(0.01, 0.06) if is_clean else rng.uniform(0.04, 0.12)
    both = roughened(rng, cv2.merge([opening, outline]), 0.2 + raggedness * width_px, 4 + width_px)
    both = roughened(rng, both, 0.2 + raggedness * width_px * 0.55, 2.5 + width_px * 0.22)
    opening, outline = np.array(cv2.split(both))
    scene = _with_worn_edges(rng, scene, opening, width_px)
    floor = _interior(rng, scene, opening, width_px, is_clean)
    return painted(scene, floor, blurred(opening, 0.5)), outline > 0.5


def _branches(rng: Generator, shape: Shape, width_px: float) -> list[Branch]:
    span_px = max(shape)
    heading_rad = rng.uniform(0, 2 * np.pi)
    start_xy = rng.uniform(0.25, 0.75, 2) * shape[::-1] - direction_xy(heading_rad) * span_px * 0.7
    branches = [_branch(rng, start_xy, heading_rad, span_px * rng.uniform(1.1, 2.4), width_px)]
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 5])):
        parent_xy, parent_widths_px = branches[rng.integers(len(branches))]
        fork = int(len(parent_xy) * rng.uniform(0.2, 0.7))
        turn_rad = rng.choice([-1, 1]) * rng.uniform(0.4, 1.7)
        length_px = span_px * rng.uniform(0.15, 0.9)
        child_px = parent_widths_px[fork] * rng.uniform(0.25, 0.9)
        branches.append(_branch(rng, parent_xy[fork], heading_rad + turn_rad, length_px, child_px))
    return branches


def _branch(
    rng: Generator, start_xy: np.ndarray, heading_rad: float, length_px: float, width_px: float
) -> Branch:
    steps = int(length_px / _STEP_PX)
    headings_rad = heading_rad + rng.choice([1, 1, 0.7, 0.4]) * (
        rng.uniform(0.1, 0.5) * _wander(rng, steps, 2 + width_px * 0.6)
        + rng.uniform(0.08, 0.45) * _wander(rng, steps, 10 + width_px * 1.5)
        + rng.uniform(0.05, 0.35) * _wander(rng, steps, 70 + width_px * 2)
    )
    strides_xy = _STEP_PX * np.column_stack([np.cos(headings_rad), np.sin(headings_rad)])
    taper = np.linspace(rng.uniform(2, 8), 0, steps).clip(0, 1)
    widths_px = (_widths_px(rng, steps, width_px) * taper).clip(0.7)
    return start_xy + strides_xy.cumsum(axis=0), widths_px


def _along(rng: Generator, corners_xy: np.ndarray, width_px: float) -> Branch:
    reached_px = np.append(0, np.hypot(*np.diff(corners_xy, axis=0).T).cumsum())
    at_px = np.arange(0, reached_px[-1], _STEP_PX)
    axes = [
        np.interp(at_px, reached_px, axis)
        + rng.uniform(0.02, 0.3) * (2 + width_px) * _wander(rng, len(at_px), 12 + 2 * width_px)
        for axis in corners_xy.T
    ]
    widths_px = width_px * (_widths_px(rng, len(at_px), width_px) / width_px) ** rng.uniform(0.2, 1)
    if rng.random() < 0.6:
        # The wall's halves slide apart along the beds, which open far less than the upright joints.
        rise = abs(np.gradient(np.interp(at_px, reached_px, corners_xy[:, 1]))) / _STEP_PX
        widths_px *= np.maximum(rise, rng.uniform(0.1, 0.5))
    return np.column_stack(axes), widths_px.clip(0.7)


def _widths_px(rng: Generator, steps: int, width_px: float) -> np.ndarray:
    swell = rng.uniform(0.05, 0.35) * _wander(rng, steps, 5 + width_px)
    return width_px * np.exp(swell + rng.uniform(0.1, 0.4) * _wander(rng, steps, 70))


def _wander(rng: Generator, steps: int, grain_px: float) -> np.ndarray:
    return smooth_noise(rng, (1, steps), max(grain_px / _STEP_PX, 1))[0]


def _with_worn_edges(
    rng: Generator, scene: np.ndarray, opening: np.ndarray, width_px: float
) -> np.ndarray:
    """Add a lit lip on one side and a band of dirt or dust; neither is crack."""
    patchiness = (smooth_noise(rng, (opening.shape[0], opening.shape[1]), 14) + 0.6).clip(0, 1.5)
    lip = shifted(opening, direction_xy(rng.uniform(0, 2 * np.pi)) * (1 + width_px * 0.2))
    band = softened(opening, 2 + width_px * rng.uniform(0.2, 0.6))
    change = lip * max(rng.normal(0.03, 0.15), 0) + band * rng.normal(-0.08, 0.15)
    return shaded(scene, 1 + change * patchiness)


def _interior(
    rng: Generator, scene: np.ndarray, opening: np.ndarray, width_px: float, is_deep: bool
) -> np.ndarray:
    """The crack's floor: dark, uneven, and in a wide crack often strewn with debris."""
    shape = opening.shape[0], opening.shape[1]
    unevenness = rng.uniform(0.05, 0.4) * smooth_noise(rng, shape, log_uniform(rng, 4, 40))
    darkest = rng.uniform(0.1, 0.62) if is_deep else rng.uniform(0.15, 0.8)
    brightness = (darkest**2 * np.exp(unevenness)).clip(0, 0.8)
    surface = softened(scene, 3 + width_px / 4)
    roughness = float(abs(scene - surface)[::3, ::3].mean() / surface.mean())
    if width_px > 4 and not is_deep and rng.random() < min(5 * roughness, 0.65):
        return _ravelled(rng, scene, surface, roughness, width_px)
    if width_px < 7 and not is_deep and rng.random() < 0.7:
        # A faint crack: barely darker than the surface's own grain, and in places not at all.
        grain = float(np.median(abs(scene - surface)[::3, ::3]) * 1.5 / surface.mean())
        darkening = (0.05 + 2 * grain) * log_uniform(rng, 0.5, 2) * max(1, 2 / width_px)
        gaps = 1 + rng.uniform(0.25, 0.6) * smooth_noise(rng, shape, log_uniform(rng, 4, 14))
        brightness = (1 - darkening * gaps).clip(0.1, 1)
    # As often grainy as smooth, or a network learns to take anything out of focus for a crack.
    speckle = rng.choice([0, rng.uniform(0.05, 0.4)]) * smooth_noise(rng, shape, rng.uniform(1, 3))
    floor = surface * rng.normal(1, 0.025, 3).astype(np.float32)
    if width_px > 6 and not is_deep and rng.random() < 0.6:
        debris = chippings(rng, shape, np.clip(width_px * rng.uniform(0.2, 0.7), 5, 30))
        floor *= debris / debris.mean()
        lit = shifted(opening, direction_xy(rng.uniform(0, 2 * np.pi)) * width_px * 0.3)
        depth = softened(lit * opening, width_px * 0.1)
        brightness = brightness * 0.7 + depth * rng.uniform(0.05, 0.5)
    return shaded(floor, brightness * (1 + speckle))


def _ravelled(
    rng: Generator, scene: np.ndarray, surface: np.ndarray, roughness: float, width_px: float
) -> np.ndarray:
    """In coarse asphalt a crack is a band of dirt and lost binder, with the stones still in it."""
    shape = scene.shape[0], scene.shape[1]
    relief = blurred(scene[..., 1] / surface[..., 1].clip(1), 0.8) - 1
    stones = ((relief / (roughness + 0.02) - rng.uniform(0, 1.5)) * 2).clip(0, 1)
    patchiness = rng.uniform(0.1, 0.35) * smooth_noise(
        rng, shape, 5 + width_px * rng.uniform(0.3, 2)
    )
    darkening = (rng.uniform(0.3, 0.75) * (1 + patchiness)).clip(0.1, 0.9)
    grit = 1 + rng.uniform(0, 0.3) * smooth_noise(rng, shape, rng.uniform(1.5, 4))
    soil = np.array([1, 0.9, 0.78], np.float32) ** rng.choice([0, rng.uniform(0, 1.5)])
    dirt = shaded((scene + surface) / 2 * soil, (1 - darkening) * grit)
    return painted(dirt, scene, stones * rng.uniform(0.3, 0.9))
