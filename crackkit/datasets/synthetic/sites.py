"""Labelled scenes as an inspector photographs them: real surfaces, cracks and clutter together."""

import cv2
import numpy as np
from numpy.random import Generator

from crackkit.datasets.synthetic import blemishes, clutter, lookalikes, surfaces
from crackkit.datasets.synthetic.courses import through_joints, zigzag
from crackkit.datasets.synthetic.cracks import (
    add_crack,
    add_crazing,
    add_flaking_crack,
    add_light_crack,
    add_smooth_crack,
    pull_apart,
)
from crackkit.datasets.synthetic.decals import Decal
from crackkit.datasets.synthetic.noise import blurred, log_uniform, painted, shape_of
from crackkit.datasets.synthetic.scenes import photographed, random_scene

_PLAIN_SURFACES = (surfaces.concrete, surfaces.fair_faced, surfaces.fine_asphalt, surfaces.render)
_BLEMISHES = (
    *(blemishes.stains, lookalikes.joints) * 2,
    *(blemishes.pits, lookalikes.seams, lookalikes.marking, lookalikes.scratches),
)
_CLUTTER = (
    *(clutter.writing, clutter.graffiti, clutter.pipes, clutter.holes) * 2,
    *(clutter.gauge, clutter.hard_shadow) * 2,
    clutter.leaves,
)
_DARKEST_WALL = 70  # grey level; darker parts of a facade are windows and doorways
_PALEST_FOR_LIGHT_CRACK = 150


def site_scene(
    rng: Generator, street: np.ndarray, surface: np.ndarray | None, decal: Decal | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A surface with cracks of every kind, and clutter in front of them.

    Args:
        rng: Decides everything about the scene.
        street: uint8 RGB from which objects are cut out. The scene has its size.
        surface: uint8 RGB of a sound surface of that size, or None for a generated one.
        decal: A real crack, to lay down in place of a generated one.

    Returns:
        uint8 RGB, and the mask of the cracks that are in view.
    """
    shape = shape_of(street)
    if surface is None and rng.random() < 0.4:
        rgb, mask = random_scene(rng, shape)
        scene, mask = cluttered(rng, rgb.astype(np.float32), mask, street)
        return scene.clip(0, 255).astype(np.uint8), mask
    if surface is None:
        scene = _PLAIN_SURFACES[rng.integers(len(_PLAIN_SURFACES))](rng, shape)
    else:
        scene = surface.astype(np.float32)
    if rng.random() < 0.3:
        scene = _BLEMISHES[rng.integers(len(_BLEMISHES))](rng, scene)
    mask = np.zeros(shape, bool)
    if rng.random() < 0.75:
        scene, mask = _cracked(rng, scene, decal, widest_px=70)
    scene, mask = cluttered(rng, scene, mask, street)
    return photographed(rng, scene), mask


def rare_crack_scene(
    rng: Generator, street: np.ndarray, surface: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `site_scene`, with a crack of a kind that no open set has: pale, smooth or very wide."""
    scene, kind = surface.astype(np.float32), rng.random()
    if kind < 0.45:
        scene *= min(rng.uniform(0.5, 1) * _PALEST_FOR_LIGHT_CRACK / scene.mean(), 1)
        scene, mask = add_light_crack(rng, scene, log_uniform(rng, 2, 24))
    elif kind < 0.8:
        scene, mask = add_smooth_crack(rng, scene, log_uniform(rng, 1.5, 40))
    else:
        scene, mask = add_crack(rng, scene, log_uniform(rng, 20, 80))
    scene, mask = cluttered(rng, scene, mask, street)
    return photographed(rng, scene), mask


def cracked_facade(
    rng: Generator, facade: np.ndarray, decal: Decal | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Part of a facade, as uint8 RGB, with a crack on its bare wall; and the crack's mask.

    Without these a network learns that a wall with windows in it is sound.
    """
    scene, wall = facade.astype(np.float32), bare_wall(facade)
    # Of a few tries, the one with most in view.
    tries = [_cracked(rng, scene, decal, widest_px=14) for _ in range(3 if decal else 1)]
    cracked, mask = max(tries, key=lambda pair: wall[pair[1]].sum() / (1 + pair[1].sum()))
    scene = painted(scene, blurred(cracked, 0.4), blurred(wall.astype(np.float32), 1))
    return scene.clip(0, 255).astype(np.uint8), mask & wall


def cracked_masonry(rng: Generator, wall: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 photo of sound masonry with a crack that follows its joints; and the crack's mask."""
    scene = wall.astype(np.float32)
    crack = pull_apart if rng.random() < 0.5 else add_crack
    scene, mask = crack(rng, scene, log_uniform(rng, 2.5, 16), through_joints(rng, scene))
    return photographed(rng, scene), mask


def cracked_road(rng: Generator, road: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 photo of sound road, seen obliquely, with foreshortened cracks; and their mask."""
    height, width = shape_of(road)
    flat = cv2.resize(road, (width, int(height * rng.uniform(1.3, 3)))).astype(np.float32)
    crack = add_crazing if rng.random() < 0.5 else add_crack
    cracked, mask = crack(rng, flat, log_uniform(rng, 1.3, 5))
    change, cover = (
        cv2.resize(layer.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
        for layer in (cracked - flat, mask)
    )
    return (road + change).clip(0, 255).astype(np.uint8), cover > 0.3


def bare_wall(rgb: np.ndarray) -> np.ndarray:
    """The mask of broad parts that have about the photo's median colour and are not dark."""
    soft = cv2.medianBlur(rgb, 9).astype(np.float32)
    colour = np.median(soft[::4, ::4], axis=(0, 1))
    alike = (abs(soft - colour).max(axis=2) < 35) & (soft.mean(axis=2) > _DARKEST_WALL)
    closed = cv2.morphologyEx(alike.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7)))
    return cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((21, 21))).view(bool)


def cluttered(
    rng: Generator, scene: np.ndarray, mask: np.ndarray, street: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The float32 scene with up to two things in front, and what stays in view of its `mask`.

    `street` is uint8 RGB of the same size, from which objects are cut out.
    """
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2])):
        if rng.random() < 0.15:
            scene, hidden = clutter.cut_out(rng, scene, street)
        else:
            scene, hidden = _CLUTTER[rng.integers(len(_CLUTTER))](rng, scene)
        mask &= hidden < 0.5
    return scene, mask


def _cracked(
    rng: Generator, scene: np.ndarray, decal: Decal | None, widest_px: float
) -> tuple[np.ndarray, np.ndarray]:
    if decal:
        return decal.laid_on(rng, scene)
    width_px, kind = log_uniform(rng, 1.2, rng.choice([7, widest_px])), rng.random()
    if kind < 0.2:
        return add_smooth_crack(rng, scene, width_px)
    if kind < 0.37:
        return add_flaking_crack(rng, scene, min(width_px, 10))
    if kind < 0.45 and scene.mean() < _PALEST_FOR_LIGHT_CRACK:
        return add_light_crack(rng, scene, np.clip(width_px, 2, 16))
    if 0.45 <= kind < 0.52:
        return add_crazing(rng, scene, min(width_px, 4))
    if kind > 0.8 and width_px > 3:
        return pull_apart(rng, scene, width_px, zigzag(rng, shape_of(scene), width_px))
    return add_crack(rng, scene, width_px)
