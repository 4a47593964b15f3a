"""Whether the surface itself bears out a proposed homography between two textures."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np

from crackkit.registration.fitting import LEAST_PAIRS, TIE_PX, fitted, is_line
from crackkit.registration.mapping import (
    Registration,
    are_inside,
    are_within,
    grid_points,
    points_over,
    projected,
    stretch,
    zooms,
)
from crackkit.registration.patches import (
    LEAST_TIES,
    PATCH_PX,
    REACH_PX,
    WINDOW_PX,
    are_usable,
    compare_patches,
    fine_detail,
    is_distinct,
    reduced,
    windows_at,
)

_MOST_ZOOM = 5
_ROUNDS, _LEAST_GROWTH = 5, 1.1
_PATCHES = 80
_RELIEF_PX = 4  # how far lens and relief may move a tie off the homography
_LEAST_AGREEMENT = 0.6
_LEAST_COVER = 0.5  # of the overlap, blank parts too
_LEAST_SOLIDITY = 0.85  # of a thing: the share of the patches within its outline that agree
_PROBES = 7


class Refusal(StrEnum):
    """Why two photos could not be registered. The later ones came closer."""

    PLAIN = "the surface is too plain or too blurred to match"
    NO_MATCH = "the photos show nothing in common"
    SMALL_OVERLAP = "the photos overlap too little"
    PARTIAL = "only a part matches, such as a card or a date stamp, or the surface is not flat"
    REPEATING = "the pattern repeats, so the photos fit in more than one way"

    def or_closer(self, other: "Refusal") -> "Refusal":
        """Whichever of the two came closer to a registration."""
        return max(self, other, key=list(Refusal).index)


class Attempt(NamedTuple):
    """What came of trying to register two pictures.

    Attributes:
        result: Their registration, or why there is none.
        things: What matched all over itself while its surroundings did not, as a card does.
    """

    result: Registration | Refusal
    things: Sequence[Registration] = ()


def verify(
    first: np.ndarray, second: np.ndarray, proposal: np.ndarray, is_tracked: bool
) -> Attempt:
    """Check and improve a homography between two textures, in the pixels of the coarser one.

    Args:
        first: One photo's `Features.texture`.
        second: The other's.
        proposal: 3x3, from the first to the second.
        is_tracked: Whether that comes from following a video, so that a few ties will do.
    """
    grid_xy = points_over(first.shape, 24)
    shown_xy = grid_xy[are_inside(projected(proposal, grid_xy), second.shape)]
    if not len(shown_xy):
        return Attempt(Refusal.SMALL_OVERLAP)
    zoom = zooms(proposal, shown_xy)
    if not 1 / _MOST_ZOOM < zoom.min() <= zoom.max() < _MOST_ZOOM:
        return Attempt(Refusal.NO_MATCH)
    if (usual := float(np.median(zoom))) >= 1:
        return _tied(first, second, proposal, usual, is_tracked)
    back, things = _tied(second, first, np.linalg.inv(proposal), 1 / usual, is_tracked)
    result = back.inverse() if isinstance(back, Registration) else back
    return Attempt(result, [thing.inverse() for thing in things])


def _tied(
    coarse: np.ndarray, fine: np.ndarray, homography: np.ndarray, zoom: float, is_tracked: bool
) -> Attempt:
    """Fit the homography to patches, which match further and further out as it improves."""
    fixed, smaller = fine_detail(coarse), reduced(fine, zoom)
    to_smaller, matched = stretch(fine.shape, smaller.shape), 0
    for _ in range(_ROUNDS):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        laid = cv2.warpPerspective(
            smaller, to_smaller @ homography, coarse.shape[::-1], flags=flags, borderValue=(128,)
        )
        corners_xy = _patch_corners(homography, coarse.shape, fine.shape)
        corners_xy = corners_xy[are_usable(cv2.min(coarse, laid), corners_xy)]
        if len(corners_xy) < LEAST_TIES:
            return Attempt(Refusal.SMALL_OVERLAP)
        other = fine_detail(laid)
        patches = compare_patches(windows_at(fixed, corners_xy), windows_at(other, corners_xy))
        if patches.match.sum() < LEAST_PAIRS:
            return Attempt(Refusal.NO_MATCH)
        middles_xy = corners_xy + (WINDOW_PX - 1) / 2
        found_xy = projected(homography, middles_xy + patches.shifts_xy)
        better = fitted(middles_xy[patches.match], found_xy[patches.match] / zoom)
        if better is None or not zooms(better, middles_xy).all():
            return Attempt(Refusal.NO_MATCH)
        before, homography = homography, np.diag([zoom, zoom, 1]) @ better
        fitted_xy = projected(homography, middles_xy)
        agree = patches.match & (np.hypot(*(fitted_xy - found_xy).T) < _RELIEF_PX * zoom)
        moved_px = np.hypot(*(fitted_xy - projected(before, middles_xy)).T).max() / zoom
        if moved_px < TIE_PX or agree.sum() <= _LEAST_GROWTH * matched:
            break
        matched = agree.sum()

    if agree.sum() < LEAST_TIES:
        return Attempt(Refusal.NO_MATCH)
    agreement = float(agree.sum() / (agree | ~patches.blank).sum())
    shapes = (coarse.shape[0], coarse.shape[1]), (fine.shape[0], fine.shape[1])
    tied = Registration(homography, *shapes, middles_xy[agree], found_xy[agree], agreement)
    if is_tracked:
        return Attempt(Refusal.SMALL_OVERLAP if is_line(tied.first_xy) else tied)
    is_most = agreement >= _LEAST_AGREEMENT and agree.mean() >= _LEAST_COVER
    if not (is_most and _reaches_the_edges(corners_xy, patches.match)):
        is_solid = agree[are_within(middles_xy, tied.first_xy)].mean() > _LEAST_SOLIDITY
        return Attempt(Refusal.PARTIAL, [tied] if is_solid else [])
    if is_line(tied.first_xy):
        return Attempt(Refusal.SMALL_OVERLAP)
    return Attempt(tied if _are_distinct(fixed, other, tied.first_xy) else Refusal.REPEATING)


def _reaches_the_edges(corners_xy: np.ndarray, match: np.ndarray) -> bool:
    """Whether half the patches match along three of the overlap's sides. The fourth may be sky."""
    x, y = (np.unique(axis, return_inverse=True)[1] + 1 for axis in corners_xy.T)
    is_patch = np.zeros((y.max() + 2, x.max() + 2), bool)
    is_patch[y, x] = True
    sides = (~is_patch[y + down, x + right] for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)))
    return sum(match[side].mean() >= 0.5 for side in sides) >= 3


def _patch_corners(
    homography: np.ndarray, shape: tuple[int, ...], other_shape: tuple[int, ...]
) -> np.ndarray:
    """The top left corners of windows on a grid over the overlap; at most about `_PATCHES`."""

    def shown(step_px: float) -> np.ndarray:
        rooms = (max(side - WINDOW_PX, -1) for side in shape[::-1])
        x, y = (np.linspace(0, room, int(room // step_px) + 1).astype(int) for room in rooms)
        corners_xy = grid_points(x, y)
        keep = zooms(homography, corners_xy) > 0
        for offset_xy in grid_points(*[np.array([REACH_PX, REACH_PX + PATCH_PX])] * 2):
            keep &= are_inside(projected(homography, corners_xy + offset_xy), other_shape)
        return corners_xy[keep]

    dense = shown(PATCH_PX)
    return dense if len(dense) <= _PATCHES else shown(PATCH_PX * math.sqrt(len(dense) / _PATCHES))


def _are_distinct(fixed: np.ndarray, other: np.ndarray, ties_xy: np.ndarray) -> bool:
    """Whether most of a few ties, spread among all, fit nowhere else."""
    votes = [0, 0]
    for share in (np.arange(1, _PROBES + 1) * 0.618) % 1:
        votes[is_distinct(fixed, other, ties_xy[int(share * len(ties_xy))])] += 1
        if max(votes) > _PROBES / 2:
            break
    return votes[True] > votes[False]
