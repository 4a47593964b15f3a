"""How far a mask reaches from a point in a given direction."""

import numpy as np

from crackkit.images.sampling import sample_rays

_MOST_STEPS_AT_ONCE = 256


def reach_px(
    solid: np.ndarray, origins_xy: np.ndarray, directions_xy: np.ndarray, limits_px: np.ndarray
) -> np.ndarray:
    """The distance to where a 0/255 mask, interpolated, falls to half; at most `limits_px`."""
    reach = limits_px.astype(float)
    going = np.arange(len(reach))
    start, steps = 0, 6
    while going.size:
        distances_px = start + np.arange(steps + 1)
        values = sample_rays(solid, origins_xy[going], directions_xy[going], distances_px)
        outside = values < 128
        # The first sample may be off the mask where a smoothed centreline cuts a corner.
        outside[:, 0] = False
        step = outside.argmax(axis=1)
        left = np.flatnonzero(step)
        inner, outer = (values[left, step[left] - back].astype(float) for back in (1, 0))
        fraction = ((inner - 127.5) / (inner - outer).clip(1)).clip(0)
        reach[going[left]] = start + step[left] - 1 + fraction
        start, steps = start + steps, min(2 * steps, _MOST_STEPS_AT_ONCE)
        going = going[(step == 0) & (limits_px[going] > start)]
    return np.minimum(reach, limits_px)


def inscribed_radii_px(mask: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The distance from each pixel to the background, to 8%, without a whole distance transform."""
    flat, row_px = np.pad(mask, 1).ravel(), mask.shape[1] + 2
    pixels = (rows + 1) * row_px + columns + 1
    radii = np.full(len(pixels), 0.5)
    growing = np.arange(len(pixels))
    radius = 0
    while growing.size:
        radius += 1
        slant = round(radius / np.sqrt(2))
        offsets = np.array([radius, radius * row_px, slant * (row_px + 1), slant * (row_px - 1)])
        middles = pixels[growing]
        ring = [flat.take(middles + offset) for offset in (*offsets, *-offsets)]
        growing = growing[np.all(ring, axis=0)]
        radii[growing] += 1
    return radii
