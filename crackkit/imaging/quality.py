"""Whether a photo is too dark, too bright or too blurred to show a fine crack."""

import cv2
import numpy as np

from crackkit.structures.blocks import Grey

_PATCH_PX = 64
_MOST_PATCHES_A_SIDE = 6
_PATCHES_ALONG_CRACKS = 16
_DARK_LEVEL = 40
_BRIGHT_LEVEL = 250
_FINE_PX, _COARSE_PX = 1.2, 3.0  # deviations of the Gaussians under which detail is measured
_RIM_PX = 9  # of a patch, which they spoil
_LEAST_DETAIL = 0.36  # grey levels; noise alone gives about 0.2
_LEAST_FINE_TO_COARSE = 2.0  # a sharp edge gives 4


def photo_quality(pixels: np.ndarray) -> str | None:
    """`dark`, `overexposed`, `blurred`, or None if nothing is amiss. Takes uint8 grey or RGB.

    The best parts decide, so sky or a soft background is no fault.
    """
    patches = _patches(pixels)
    levels, tenth = np.sort(patches.mean(axis=(1, 2))), len(patches) // 10
    if levels[-1 - tenth] < _DARK_LEVEL:
        return "dark"
    if levels[tenth] > _BRIGHT_LEVEL:
        return "overexposed"
    return "blurred" if _is_blurred(patches) else None


def is_sharp_at(grey: Grey, points_xy: np.ndarray) -> bool:
    """Whether a photo shows fine detail, in every direction, round a sample of (n, 2) points.

    Smooth paint has no detail however sharp the photo is, but the cracks in it have.
    """
    chosen = np.linspace(0, len(points_xy) - 1, _PATCHES_ALONG_CRACKS).astype(int)
    rows, columns = (
        (places.astype(int) - _PATCH_PX // 2).clip(0, max(side - _PATCH_PX, 0))[:, None]
        + np.arange(min(side, _PATCH_PX))
        for places, side in zip(points_xy[chosen].T[::-1], grey.shape, strict=True)
    )
    patches = grey.take(rows[:, :, None] * grey.shape[1] + columns[:, None])
    return not _is_blurred(patches, in_any_direction=True)


def _patches(pixels: np.ndarray) -> np.ndarray:
    """(n, height, width) grey samples at full resolution, spread over the photo."""
    tops, lefts = (
        np.linspace(0, max(side - _PATCH_PX, 0), np.clip(side // 128, 2, _MOST_PATCHES_A_SIDE))
        .astype(int)
        .tolist()
        for side in pixels.shape[:2]
    )
    column = np.vstack([pixels[y : y + _PATCH_PX, x : x + _PATCH_PX] for y in tops for x in lefts])
    grey = column if column.ndim == 2 else cv2.cvtColor(column, cv2.COLOR_RGB2GRAY)
    return grey.reshape(len(tops) * len(lefts), -1, grey.shape[1])


def _is_blurred(patches: np.ndarray, *, in_any_direction: bool = False) -> bool:
    """Fine detail is weak beside coarse or, in some direction, is no more than noise.

    A bold edge stays above the noise even if shaken, so it must be weak in no direction either.
    """
    if min(patches.shape[1:]) < 3 * _RIM_PX:
        return False
    fine, coarse = (_detail(patches, sigma_px) for sigma_px in (_FINE_PX, _COARSE_PX))
    if np.sort(fine, axis=None)[fine.size // 4] < 1e-6:  # drawn, not photographed
        return False
    best_tenth = np.sort(fine, axis=1)[:, -1 - len(patches) // 10]
    margins = (fine - _LEAST_FINE_TO_COARSE**2 * coarse).sum(axis=1)
    is_weak = (margins.min() if in_any_direction else margins.sum()) < 0
    return bool(is_weak or best_tenth.min() < _LEAST_DETAIL**2)


def _detail(patches: np.ndarray, sigma_px: float) -> np.ndarray:
    """(4 directions, patches): the mean square of the smoothed picture's second difference."""
    column = patches.reshape(-1, patches.shape[2]).astype(np.float32)
    smooth = cv2.GaussianBlur(column, (2 * round(3 * sigma_px) + 1,) * 2, sigma_px)
    height, width = patches.shape[1:]

    def shifted(down: int, across: int) -> np.ndarray:
        rows = slice(_RIM_PX + down, height - _RIM_PX + down)
        return smooth.reshape(patches.shape)[:, rows, _RIM_PX + across : width - _RIM_PX + across]

    middle, squares = 2 * shifted(0, 0), []
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        bends = shifted(down, across) + shifted(-down, -across) - middle
        squares.append(np.einsum("pij,pij->p", bends, bends) / (down**2 + across**2) ** 2)
    return np.array(squares) / middle[0].size
