"""Finding a crack's two edges in the grey profile across it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from crackkit.images.blocks import Grey
from crackkit.images.sampling import sample_rays
from crackkit.measure.mask_widths import Sections

_FAINTEST_GREY_LEVELS = 6
_LEAST_CONTRAST_TO_TEXTURE = 3
_SAMPLES_PER_SIDE = 48  # at most; narrow cracks are sampled every half pixel
_ALONG_CRACK_PX = np.array([-1.0, 0.0, 1.0])  # parallel cuts that are averaged against noise
_PROFILES_AT_ONCE = 1024


@dataclass(frozen=True)
class GreyWidths:
    half_depth_px: np.ndarray  # the dark valley's width, halfway down
    edges_px: np.ndarray  # (2, stations): the run in which a side falls from 30% to 70% deep
    is_reliable: np.ndarray


def grey_widths(grey: Grey, sections: Sections) -> GreyWidths:
    count = len(sections.widths_px)
    result = GreyWidths(np.zeros(count), np.zeros((2, count)), np.zeros(count, bool))
    # Stations of like width share one set of offsets, so that they are read as one array.
    size_classes = np.ceil(np.log(1.2 * sections.widths_px + 6) / np.log(1.4))
    for size_class in np.unique(size_classes[sections.is_clean]):
        reach_px = 1.4**size_class
        step_px = max(0.5, reach_px / _SAMPLES_PER_SIDE)
        offsets_px = np.arange(-round(reach_px / step_px), round(reach_px / step_px) + 1) * step_px
        members = np.flatnonzero(sections.is_clean & (size_classes == size_class))
        for batch in np.array_split(members, len(members) // _PROFILES_AT_ONCE + 1):
            middles_xy, normals_xy = sections.middles_xy[batch], sections.normals_xy[batch]
            along_xy = normals_xy[:, ::-1] * (1, -1)
            origins_xy = middles_xy + _ALONG_CRACK_PX[:, None, None] * along_xy
            cuts = sample_rays(grey, origins_xy, normals_xy, offsets_px, cv2.BORDER_REPLICATE)
            profiles = cuts.sum(axis=0, dtype=np.uint16) / np.float32(len(cuts))
            in_mask = abs(offsets_px) <= sections.widths_px[batch, None] / 2 + 0.5
            width, edges, reliable = read_valleys(profiles, in_mask)
            result.half_depth_px[batch] = width * step_px
            result.edges_px[:, batch] = edges * step_px
            result.is_reliable[batch] = reliable
    return result


def read_valleys(
    profiles: np.ndarray, in_mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's half-depth width and edge runs, in samples, and whether to trust them."""
    rows, length = np.arange(len(profiles)), profiles.shape[1]
    masked = np.where(in_mask, profiles, np.inf)
    darkest = masked.argmin(axis=1)
    lowest = profiles[rows, darkest]
    # Each side has its own surface level, since one may lie in shadow.
    flanks = np.sort([profiles[:, : length // 6], profiles[:, -(length // 6) :]], axis=2)
    surfaces = flanks[:, :, flanks.shape[2] // 2]
    textures = flanks.std(axis=2).min(axis=0)
    # The mean of the valley's bottom: the darkest sample alone is partly noise.
    bottom = masked <= (lowest + 0.2 * abs(surfaces.min(axis=0) - lowest))[:, None]
    floor = (profiles * bottom).sum(axis=1) / bottom.sum(axis=1, dtype=np.float32)
    depths = surfaces - floor
    reliable = depths.min(axis=0) > np.maximum(
        _FAINTEST_GREY_LEVELS, _LEAST_CONTRAST_TO_TEXTURE * textures
    )

    # (2 sides, rows, samples), each running outwards.
    heights = np.array([profiles[:, ::-1], profiles])
    heights -= floor[:, None]
    heights /= depths.clip(1e-3)[..., None]
    # Start from the outermost dark sample in the mask, past any bright debris.
    dark = (heights < 0.3) & np.array([in_mask[:, ::-1], in_mask])
    start = length - 1 - dark[..., ::-1].argmax(axis=2)
    low, half, high = _rises_through(heights, (0.3, 0.5, 0.7), start)
    width = half.sum(axis=0) + 1 - length
    reliable &= ((half > start) & (half < length - length // 6)).all(axis=0)
    return width, high - low, reliable & (width > 0)


def _rises_through(heights: np.ndarray, levels: Sequence[float], start: np.ndarray) -> np.ndarray:
    """For each level, where each row first rises through it after `start`; -1 if it never does."""
    length, wanted = heights.shape[-1], np.array(levels, heights.dtype)[:, None, None]
    is_beyond = np.arange(length, dtype=np.int16) > start.astype(np.int16)[..., None]
    after = ((heights >= wanted[..., None]) & is_beyond).argmax(axis=-1)
    samples = after + length * np.arange(start.size).reshape(start.shape)
    low, high = heights.take(samples - 1), heights.take(samples)
    return np.where(after > 0, after - (high - wanted) / np.maximum(high - low, 1e-6), -1)
