"""A wall whose cracks are known, and photos of parts of it."""

import cv2
import numpy as np

from tests.builders import save

SIZE_XY = 320, 240


def plaster(seed, shape=(400, 900), contrast=9):
    """Grey that is never as dark as a crack."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    grain = sum(sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (1, 2.5))
    return (185 + contrast * grain / grain.std()).clip(140, 255).astype(np.uint8)


def cracked(seed=0):
    """With a level crack of 600 by 6 px from (50, 197), and one of 60 by 4 px from (250, 130)."""
    wall = plaster(seed)
    wall[197:203, 50:650] = wall[130:134, 250:310] = 40
    return wall


def window(left, top=80, zoom=1.0):
    """The homography to a photo with this top left corner."""
    return np.array([(zoom, 0, -left * zoom), (0, zoom, -top * zoom), (0, 0, 1)])


def photo(wall, homography, size_xy=SIZE_XY):
    return cv2.warpPerspective(wall, homography, size_xy, borderMode=cv2.BORDER_REPLICATE)


def save_photos(folder, wall, **homographies):
    for name, homography in homographies.items():
        save(folder / f"{name}.png", photo(wall, homography))
    return folder
