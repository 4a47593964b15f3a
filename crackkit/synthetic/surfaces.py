"""Sound surfaces: concrete, coarse aggregate and brickwork."""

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
)


def concrete(rng: Generator, shape: Shape) -> np.ndarray:
    """Concrete, plaster or fine asphalt: mottled, grainy, and lit from one side."""
    mottle = fractal_noise(rng, shape, 2, rng.uniform(0, 0.7)) * rng.uniform(0.01, 0.1)
    relief = smooth_noise(rng, shape, log_uniform(rng, 1.2, 6))
    shading = relief - shifted(relief, direction_xy(rng.uniform(0, 2 * np.pi)))
    grain = smooth_noise(rng, shape, rng.uniform(1, 2.5)) * log_uniform(rng, 0.01, 0.16)
    brightness = 1 + mottle + grain + shading * log_uniform(rng, 0.01, 0.14)
    if rng.random() < 0.25:
        # The grain of formwork, or streaks that rain has left.
        squat = fractal_noise(rng, (shape[0] // int(rng.integers(10, 60)) + 2, shape[1]), 1.5, 0.1)
        streaks = cv2.resize(squat, shape[::-1], interpolation=cv2.INTER_CUBIC)
        brightness -= streaks.clip(-1) * rng.uniform(0.02, 0.1)
    return brightness[..., None] * _stone_colour(rng)


def aggregate(rng: Generator, shape: Shape) -> np.ndarray:
    """Stones in a darker binder. The gaps between them are the commonest false crack."""
    stone_px = log_uniform(rng, 3, 42)
    seeds = (rng.random(shape) > stone_px**-2).astype(np.uint8)
    distance_px, stones = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    tones = np.exp(rng.normal(0, rng.uniform(0.08, 0.35), stones.max() + 1))[stones]
    radii_px = rng.uniform(0.2, rng.uniform(0.6, 1.6), stones.max() + 1)[stones] * stone_px
    gap_px = 2 + int(stone_px * rng.uniform(0, 0.15))
    borders = (
        cv2.morphologyEx(stones.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((gap_px, gap_px)))
        > 0
    )
    binder = (distance_px > radii_px) | (borders & (smooth_noise(rng, shape, stone_px) > -0.4))
    height = np.where(binder, rng.uniform(0.15, 0.95), tones).astype(np.float32)
    height = blurred(roughened(rng, height, stone_px / 12, max(stone_px / 2, 2)), 0.6)
    light_xy = direction_xy(rng.uniform(0, 2 * np.pi)) * (1 + stone_px / 12)
    brightness = height + rng.uniform(0, 0.8) * (height - shifted(height, light_xy))
    return concrete(rng, shape) * brightness[..., None].clip(0.08)


def brickwork(rng: Generator, shape: Shape) -> np.ndarray:
    """Bricks or tiles with mortar that is lighter or darker than they are."""
    course_px = log_uniform(rng, 22, 150)
    brick_px = course_px * rng.uniform(1, 3.2)
    joint_px = max(course_px * rng.uniform(0.03, 0.2), 1.5)
    y, x = np.indices(shape, dtype=np.float32) + rng.uniform(0, 300)
    course = y // course_px
    x += course * brick_px * rng.choice([0, 0.5, 0.5])
    from_joint_px = np.minimum(
        abs((y + course_px / 2) % course_px - course_px / 2),
        abs((x + brick_px / 2) % brick_px - brick_px / 2),
    )
    mortar = (joint_px / 2 + 0.5 - from_joint_px).clip(0, 1).astype(np.float32)
    mortar = roughened(rng, mortar, joint_px * rng.uniform(0, 0.12), joint_px + 2)
    tones = rng.normal(1, rng.uniform(0.02, 0.15), 97)[
        (course * 13 + x // brick_px).astype(int) % 97
    ]
    redness = rng.uniform(0, 1) * np.array([0.1, -0.35, -0.55])
    bricks = concrete(rng, shape) * tones[..., None] * (1 + redness)
    wall = painted(bricks, concrete(rng, shape) * rng.uniform(0.55, 1.15), mortar)
    recess = mortar * (1 - shifted(mortar, rng.uniform(-0.3, 0.3, 2) * joint_px))
    return wall * (1 - rng.uniform(0, 0.5) * blurred(recess, 0.8))[..., None]


def _stone_colour(rng: Generator) -> np.ndarray:
    warmth = rng.normal(0.02, 0.06)
    tint = np.array([1 + warmth, 1 + rng.normal(0, 0.015), 1 - warmth])
    return (rng.uniform(80, 220) * tint).astype(np.float32)
