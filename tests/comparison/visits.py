"""Photos of a rough wall whose cracks are known exactly, and surveys of them."""

import cv2
import numpy as np

import crackkit
from tests.builders import DARKNESS_MODEL, save

SHAPE = 256, 400


def wall(seed=0, shape=SHAPE):
    """Float32 RGB, light enough that the stand-in model finds nothing on it."""
    rng = np.random.default_rng(seed)
    grains = (cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), sigma) for sigma in (1, 2.5))
    grey = 195 + sum(8 * grain / grain.std() for grain in grains)
    return np.dstack([grey.astype(np.float32)] * 3)


def cracked(photo, left=60, right=240, y=120, width=3.0, is_detected=True):
    """With a level, wavy crack. The stand-in model sees only red, so it misses a red one."""
    rows, columns = np.indices(photo.shape[:2])
    middle = y + 4 * np.sin(columns / 25)
    cover = (
        (width / 2 + 0.5 - abs(rows - middle)).clip(0, 1) * (columns >= left) * (columns < right)
    )
    shade = 1 - 0.85 * cv2.GaussianBlur(cover, (0, 0), 0.6)[..., None]
    return photo * (shade if is_detected else np.where([True, False, False], 1, shade**1.5))


def seen_again(photo, turn_deg=4, zoom=1.0):
    """Turned a little, and in dimmer light."""
    height, width = photo.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2 + 20, height / 2), turn_deg, zoom)
    return 0.9 * cv2.warpAffine(photo, turn, (width, height), borderValue=(195,) * 3)


def survey(folder, *photos, names=None, **options):
    """Inspect the photos, which are saved beside the result folder."""
    source = folder.with_name(f"{folder.name}-photos")
    rng = np.random.default_rng(len(folder.name))
    for photo, name in zip(photos, names or map("{}.png".format, range(len(photos))), strict=True):
        noise = rng.standard_normal((*photo.shape[:2], 1))
        save(source / name, (photo + noise).clip(0, 255).round().astype(np.uint8))
    return crackkit.inspect(source, folder, model=DARKNESS_MODEL, **options).folder


def changes(folder, before, after, **options):
    """The rows for one photo at each of two visits."""
    surveys = survey(folder / "before", before, **options), survey(folder / "after", after)
    return crackkit.compare(*surveys, folder / "changes").changes
