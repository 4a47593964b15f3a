"""Finding a crack's two edges in the grey profile across it."""

from dataclasses import dataclass

import cv2
import numpy as np

from crackkit.images.blocks import Grey
from crackkit.images.sampling import sample_rays
from crackkit.measure.mask_widths import Sections

_FAINTEST_GREY_LEVELS = 6
_LEAST_CONTRAST_TO_TEXTURE = 3
_SAMPLES_PER_SIDE = 48  # at most; narrow cracks are sampled every half pixel
_ALONG_CRACK_PX = (-1.0, 0.0, 1.0)  # parallel cuts that are averaged against noise
_PROFILES_AT_ONCE = 4096


@dataclass(frozen=True)
class GreyWidths:
    half_depth_px: np.ndarray  # the dark valley's width, halfway down
    edges_px: (
        np.ndarray
    )  # (2, stations): the run in which each side falls from 30% to 70% of its depth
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
            profiles = np.zeros((len(batch), len(offsets_px)), np.float32)
            for along_px in _ALONG_CRACK_PX:
                origins_xy = middles_xy + normals_xy[:, ::-1] * (along_px, -along_px)
                profiles += sample_rays(
                    grey, origins_xy, normals_xy, offsets_px, cv2.BORDER_REPLICATE
                )
            in_mask = abs(offsets_px) <= sections.widths_px[batch, None] / 2 + 0.5
            width, edges, reliable = read_valleys(profiles / len(_ALONG_CRACK_PX), in_mask)
            result.half_depth_px[batch], result.edges_px[:, batch] = (
                width * step_px,
                edges * step_px,
            )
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

    width, edges = np.full(len(rows), 1.0 - length), []
    for outwards, depth in zip((slice(None, None, -1), slice(None)), depths, strict=True):
        heights = (profiles[:, outwards] - floor[:, None]) / depth.clip(1e-3)[:, None]
        # Start from the outermost dark sample in the mask, past any bright debris.
        dark = (heights < 0.3) & in_mask[:, outwards]
        start = length - 1 - dark[:, ::-1].argmax(axis=1)
        half = _rise_through(heights, 0.5, start)
        width += half
        edges.append(_rise_through(heights, 0.7, start) - _rise_through(heights, 0.3, start))
        reliable &= (half > start) & (half < length - length // 6)
    return width, np.array(edges), reliable & (width > 0)


def _rise_through(heights: np.ndarray, level: float, start: np.ndarray) -> np.ndarray:
    """Where each row first rises through `level` after `start`; below 0 if it never does."""
    after = ((heights >= level) & (np.arange(heights.shape[1]) > start[:, None])).argmax(axis=1)
    rows = np.arange(len(heights))
    low, high = heights[rows, after - 1], heights[rows, after]
    return np.where(after > 0, after - (high - level) / (high - low).clip(1e-6), -1)
