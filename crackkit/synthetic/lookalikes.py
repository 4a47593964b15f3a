"""Things that are not cracks but are taken for them. Each function returns a new scene."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from crackkit.synthetic.noise import (
    Shape,
    blurred,
    direction_xy,
    fractal_noise,
    log_uniform,
    painted,
    roughened,
    shifted,
    smooth_noise,
    stroke,
)
from crackkit.synthetic.surfaces import concrete


def joints(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Sawn joints, formwork lines and grooves: dark like a crack, but straight."""
    shape = _shape(scene)
    heading_rad, width_px = rng.uniform(0, np.pi), log_uniform(rng, 1, 20)
    for _ in range(rng.integers(1, 4)):
        turn_rad = rng.choice([0, 0, np.pi / 2])
        line = stroke(shape, _curve(rng, shape, heading_rad + turn_rad, bend=0), width_px)
        line = roughened(rng, line, rng.uniform(0, 0.3 + width_px / 20), 4)
        depth = rng.uniform(0.15, 0.8 - width_px / 80) * (
            1 + rng.uniform(0.05, 0.35) * smooth_noise(rng, shape, 14)
        )
        lip = shifted(line, rng.normal(0, 1.5, 2)) * rng.uniform(0, 0.2)
        scene = scene * (1 + lip - blurred(line, 0.6) * depth).clip(0.03)[..., None]
    return scene


def cable(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """A smooth curve of even width, with its shadow."""
    shape = _shape(scene)
    width_px = log_uniform(rng, 1.5, 22)
    line = stroke(shape, _curve(rng, shape, rng.uniform(0, np.pi), bend=0.5), width_px)
    shadow = blurred(shifted(line, rng.normal(0, width_px, 2)), 1 + width_px / 3)
    scene = scene * (1 - shadow * rng.uniform(0, 0.5))[..., None]
    return painted(scene, log_uniform(rng, 12, 220) * rng.uniform(0.7, 1.2, 3), blurred(line, 0.6))


def marking(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Worn white or yellow paint."""
    shape = _shape(scene)
    line = stroke(shape, _curve(rng, shape, rng.uniform(0, np.pi), bend=0.05), rng.uniform(6, 60))
    wear = (fractal_noise(rng, shape, 2, 0.1) + rng.uniform(1, 4)).clip(0, 1)
    paint = np.array([240, 225, rng.choice([60, 225])])
    return painted(scene, paint, roughened(rng, line, 0.7, 4) * wear * rng.uniform(0.5, 0.95))


def shadow(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """A shadow or damp patch with a wandering edge, or the soft shadow of a branch."""
    shape = _shape(scene)
    if rng.random() < 0.3:
        width_px = rng.uniform(8, 50)
        band = stroke(shape, _curve(rng, shape, rng.uniform(0, np.pi), bend=0.3), width_px)
        shade = blurred(band, width_px * rng.uniform(0.15, 0.4))
    else:
        patch = fractal_noise(rng, shape, 3, rng.uniform(0.9, 1.5)) > rng.uniform(0, 1)
        shade = blurred(patch.astype(np.float32), log_uniform(rng, 0.7, 6))
    return scene * (1 - shade * rng.uniform(0.15, 0.6))[..., None]


def pits(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Blowholes, spots and grit."""
    shape = _shape(scene)
    field = smooth_noise(rng, shape, log_uniform(rng, 2.5, 22))
    spots = roughened(rng, (field > rng.uniform(1.6, 2.5)).astype(np.float32), 0.8, 4)
    return scene * (1 - blurred(spots, 0.7) * rng.uniform(0.3, 0.85))[..., None]


def object_edge(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """The rim of something lying on the surface, or of another material."""
    shape = _shape(scene)
    rim_xy = _curve(rng, shape, rng.uniform(0, np.pi), bend=rng.choice([0, 0.6]))
    body = stroke(shape, rim_xy, rng.uniform(60, 160))
    contact = blurred(shifted(body, rng.normal(0, 3, 2)), rng.uniform(1, 5))
    scene = scene * (1 - contact * rng.uniform(0, 0.8))[..., None]
    material = concrete(rng, shape) * log_uniform(rng, 0.12, 1.4) * rng.uniform(0.65, 1.1, 3)
    return painted(scene, material, blurred(body, 0.6))


def lettering(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """Print and ruler ticks."""
    ink = np.zeros(_shape(scene), np.uint8)
    size = log_uniform(rng, 0.5, 3)
    alphabet = list(string.ascii_letters + string.digits + "|" * 20)
    for _ in range(rng.integers(1, 4)):
        origin = int(rng.integers(-40, ink.shape[1] // 2)), int(rng.integers(ink.shape[0]))
        text, font = "".join(rng.choice(alphabet, 9)), int(rng.integers(5))
        cv2.putText(
            ink, text, origin, font, size, 255, round(size * rng.uniform(1.1, 3)), cv2.LINE_AA
        )
    return painted(scene, rng.uniform(10, 70, 3), ink / 255 * rng.uniform(0.6, 1))


UNDER_CRACKS = (joints, joints, joints, marking, pits, pits, cable, object_edge, lettering)


def _shape(scene: np.ndarray) -> Shape:
    return scene.shape[0], scene.shape[1]


def _curve(rng: Generator, shape: Shape, heading_rad: float, bend: float) -> np.ndarray:
    """Points of a smooth curve that crosses the whole scene."""
    along = np.linspace(-1.2, 1.2, 60)[:, None]
    across = bend * (rng.normal() * along**2 + rng.normal() * along**3)
    offsets = along * direction_xy(heading_rad) + across * direction_xy(heading_rad + np.pi / 2)
    return rng.uniform(0.1, 0.9, 2) * shape[::-1] + offsets * max(shape)
