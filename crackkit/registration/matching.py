"""From two photos' features to their registration, or to the reason why there is none.

Keypoints only propose. A proposal stands if the surface itself then matches over most of the
overlap, which a card or a date stamp cannot bring about, and matches nowhere else as well.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

import cv2
import numpy as np

from crackkit.imaging.sampling import resized
from crackkit.registration.consensus import consensus
from crackkit.registration.features import Features, texture_of
from crackkit.registration.mapping import (
    Registration,
    are_inside,
    grid_points,
    points_over,
    projected,
    stretch,
    zooms,
)
from crackkit.registration.patches import (
    PATCH_PX,
    REACH_PX,
    WINDOW_PX,
    compare_patches,
    fine_detail,
    is_distinct,
    windows_at,
)

_LEAST_KEYPOINTS = 12
_MOST_BITS_APART = 64
_RATIO = 0.9  # of the best match's distance to the second best's
_PROPOSALS = 3
_LEAST_MATCHES = 5
_MATCHES_FOR_PERSPECTIVE = 10
_MOST_ZOOM = 5
_ROUNDS = 5
_PATCHES = 80
_LEAST_TIES = 10
_TIE_PX = 2.5  # how far lens and relief may move a tie, in the texture's pixels
_LEAST_AGREEMENT = 0.6
_LEAST_SPREAD = 0.6  # of the ties, beside the overlap's
_LEAST_COVER = 0.2  # of the overlap, blank parts too
_PROBES = 7
_REFINED_PATCHES = 200


class Refusal(StrEnum):
    """Why two photos could not be registered. The later ones came closer."""

    PLAIN = "the surface is too plain or too blurred to match"
    NO_MATCH = "the photos show nothing in common"
    SMALL_OVERLAP = "the photos overlap too little"
    PARTIAL = "only a part matches, such as a card or a date stamp, or the surface is not flat"
    REPEATING = "the pattern repeats, so the photos fit in more than one way"


def register(
    first: Features, second: Features, guess: np.ndarray | None = None
) -> Registration | Refusal:
    """Lay one photo on another.

    Args:
        first: From `extract_features`.
        second: Likewise.
        guess: A homography from the first photo to the second, right to about a hundredth of
            their size. It is then checked and improved, and the keypoints are not used.
    """
    if min(len(first.keypoints), len(second.keypoints)) < _LEAST_KEYPOINTS:
        return Refusal.PLAIN
    from_first = stretch(first.shape, first.texture.shape)
    to_second = stretch(second.texture.shape, second.shape)
    if guess is None:
        proposals = _proposals(first, second)
    else:
        proposals = iter([np.linalg.inv(to_second) @ guess @ np.linalg.inv(from_first)])
    refusals = [Refusal.NO_MATCH]
    for proposal in proposals:
        checked = _checked(first.texture, second.texture, proposal)
        if isinstance(checked, Registration):
            return checked.at_sizes(first.shape, second.shape)
        refusals.append(checked)
    return max(refusals, key=list(Refusal).index)


def refine(
    registration: Registration,
    first: np.ndarray,
    second: np.ndarray,
    at_xy: np.ndarray | None = None,
) -> Registration:
    """Find the ties again in the photos themselves, to a fraction of a pixel.

    Args:
        registration: From `register`. It is returned as it is if the photos share no fine detail.
        first: The first photo, as uint8 grey at full size.
        second: Likewise.
        at_xy: (n, 2) places in the first photo at which ties are wanted most, such as along cracks.
    """
    zoom = float(np.median(registration.zoom(registration.first_xy)))
    step_px = math.sqrt(first.size * registration.overlap_share / _REFINED_PATCHES) + 1
    x, y = (np.arange(step_px / 2, side, step_px) for side in first.shape[::-1])
    wanted_xy = np.vstack([grid_points(x, y), np.empty((0, 2)) if at_xy is None else at_xy])
    # A pixel of the coarser photo, in the first one's. Large photos begin at a quarter of that.
    for coarseness in (4, 1) if min(first.size, second.size) > 1_000_000 else (1,):
        pixel_px = coarseness * max(1 / zoom, 1)
        registration = _retied(registration, first, second, wanted_xy, pixel_px, pixel_px * zoom)
    return registration


def _retied(
    registration: Registration,
    first: np.ndarray,
    second: np.ndarray,
    wanted_xy: np.ndarray,
    first_pixel_px: float,
    second_pixel_px: float,
) -> Registration:
    """With ties from patches of both photos, reduced so that a pixel is that many of their own."""
    fixed, other = _reduced(first, first_pixel_px), _reduced(second, second_pixel_px)
    small = registration.at_sizes(fixed.shape, other.shape)
    side_px = WINDOW_PX + 2 * REACH_PX  # with a rim that filtering spoils
    middles_xy = np.rint(projected(stretch(first.shape, fixed.shape), wanted_xy)) + 0.5
    shown = are_inside(middles_xy, fixed.shape, side_px / 2) & small.in_second(middles_xy, side_px)
    if shown.sum() < _LEAST_TIES:
        return registration
    middles_xy = middles_xy[shown]
    steps = np.arange(side_px) - (side_px - 1) / 2
    first_xy = (middles_xy[:, None] + grid_points(steps, steps)).reshape(-1, 2)
    corrections_xy = small.to_second(middles_xy) - projected(small.homography, middles_xy)
    second_xy = projected(small.homography, first_xy) + corrections_xy.repeat(side_px**2, axis=0)
    patches = compare_patches(
        _windows(fixed, first_xy, side_px), _windows(other, second_xy, side_px)
    )
    if patches.match.sum() < max(_LEAST_TIES, len(middles_xy) / 3):
        return registration
    if _is_line(ties_xy := middles_xy[patches.match]):
        return registration
    found_xy = small.to_second(ties_xy + patches.shifts_xy[patches.match])
    homography = cv2.findHomography(ties_xy, found_xy)[0]
    if homography is None:
        return registration
    tied = replace(small, homography=homography, first_xy=ties_xy, second_xy=found_xy)
    return tied.at_sizes(first.shape, second.shape)


def _windows(grey: np.ndarray, points_xy: np.ndarray, side_px: int) -> np.ndarray:
    """The fine detail at squares of points, less their rims."""
    places = points_xy.astype(np.float32).reshape(-1, side_px**2, 2)
    column = cv2.remap(grey, places[..., 0], places[..., 1], cv2.INTER_CUBIC).reshape(-1, side_px)
    squares = fine_detail(texture_of(column)).reshape(-1, side_px, side_px)
    return squares[:, REACH_PX:-REACH_PX, REACH_PX:-REACH_PX]


def _reduced(picture: np.ndarray, factor: float) -> np.ndarray:
    if factor < 1.2:
        return picture
    return resized(picture, *(max(round(side / factor), 1) for side in picture.shape), average=True)


def _proposals(first: Features, second: Features) -> Iterator[np.ndarray]:
    """Homographies between the textures. A card's matches may outnumber the surface's."""
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(first.descriptors, second.descriptors, k=2)
    kept = sorted(
        (best.distance / (next_best.distance + 1), best.queryIdx, best.trainIdx)
        for best, next_best in pairs
        if best.distance <= min(_MOST_BITS_APART, _RATIO * next_best.distance)
    )
    rows = np.array([match[1:] for match in kept], int).reshape(-1, 2)
    a, b = first.keypoints[rows[:, 0]], second.keypoints[rows[:, 1]]
    for _ in range(_PROPOSALS):
        agreed = consensus(a, b)
        if len(agreed) < _LEAST_MATCHES:
            return
        a_xy, b_xy = a[:, :2].astype(float), b[:, :2].astype(float)
        left = np.ones(len(a), bool)
        if (homography := _fitted(a_xy[agreed], b_xy[agreed])) is None:
            left[agreed] = False
        else:
            left = np.hypot(*(projected(homography, a_xy) - b_xy).T) > 2 * _TIE_PX
            if (~left).sum() >= _LEAST_MATCHES:
                yield homography
        a, b = a[left], b[left]


def _fitted(first_xy: np.ndarray, second_xy: np.ndarray) -> np.ndarray | None:
    """A robust homography. Few points, or points along a line, fix only a part of one."""
    is_line = _is_line(first_xy)
    if len(first_xy) >= _MATCHES_FOR_PERSPECTIVE and not is_line:
        return cv2.findHomography(first_xy, second_xy, cv2.RANSAC, _TIE_PX, maxIters=200)[0]
    estimate = cv2.estimateAffinePartial2D if is_line else cv2.estimateAffine2D
    affine = estimate(first_xy, second_xy, ransacReprojThreshold=_TIE_PX, maxIters=200)[0]
    return None if affine is None else np.vstack([affine, (0, 0, 1)])


def _is_line(points_xy: np.ndarray) -> bool:
    """Whether they are too close to one line, or to a line and a point, to fix a homography."""
    offsets_xy = points_xy - points_xy.mean(axis=0)
    across_px = offsets_xy @ np.linalg.eigh(offsets_xy.T @ offsets_xy)[1][:, 0]
    return bool((abs(across_px) > PATCH_PX / 4).sum() < _LEAST_MATCHES)


def _checked(first: np.ndarray, second: np.ndarray, proposal: np.ndarray) -> Registration | Refusal:
    """Compare two textures in the pixels of the coarser one."""
    grid_xy = points_over(first.shape, 24)
    shown_xy = grid_xy[are_inside(projected(proposal, grid_xy), second.shape)]
    if not len(shown_xy):
        return Refusal.SMALL_OVERLAP
    zoom = zooms(proposal, shown_xy)
    if not 1 / _MOST_ZOOM < zoom.min() <= zoom.max() < _MOST_ZOOM:
        return Refusal.NO_MATCH
    if (usual := float(np.median(zoom))) >= 1:
        return _tied(first, second, proposal, usual)
    back = _tied(second, first, np.linalg.inv(proposal), 1 / usual)
    return back.inverse() if isinstance(back, Registration) else back


def _tied(
    coarse: np.ndarray, fine: np.ndarray, homography: np.ndarray, zoom: float
) -> Registration | Refusal:
    """Fit the homography to patches, which match further and further out as it improves."""
    fixed, reduced = fine_detail(coarse), _reduced(fine, zoom)
    to_reduced, matched = stretch(fine.shape, reduced.shape), 0
    for _ in range(_ROUNDS):
        corners_xy = _patch_corners(homography, coarse.shape, fine.shape)
        if len(corners_xy) < _LEAST_TIES:
            return Refusal.SMALL_OVERLAP
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        laid = cv2.warpPerspective(
            reduced, to_reduced @ homography, coarse.shape[::-1], flags=flags, borderValue=(128,)
        )
        other = fine_detail(laid)
        patches = compare_patches(windows_at(fixed, corners_xy), windows_at(other, corners_xy))
        if patches.match.sum() < _LEAST_MATCHES:
            return Refusal.NO_MATCH
        middles_xy = corners_xy + (WINDOW_PX - 1) / 2
        found_xy = projected(homography, middles_xy + patches.shifts_xy)
        better = _fitted(middles_xy[patches.match], found_xy[patches.match] / zoom)
        if better is None or not zooms(better, middles_xy).all():
            return Refusal.NO_MATCH
        before, homography = homography, np.diag([zoom, zoom, 1]) @ better
        fitted_xy = projected(homography, middles_xy)
        agree = patches.match & (np.hypot(*(fitted_xy - found_xy).T) < _TIE_PX * zoom)
        moved_px = np.hypot(*(fitted_xy - projected(before, middles_xy)).T).max() / zoom
        if moved_px < _TIE_PX or agree.sum() <= matched:
            break
        matched = agree.sum()

    if agree.sum() < _LEAST_TIES:
        return Refusal.NO_MATCH
    agreement = float(agree.sum() / (agree | ~patches.blank).sum())
    spread = math.sqrt(middles_xy[agree].var(axis=0).sum() / middles_xy.var(axis=0).sum())
    if agreement < _LEAST_AGREEMENT or spread < _LEAST_SPREAD or agree.mean() < _LEAST_COVER:
        return Refusal.PARTIAL
    if _is_line(middles_xy[agree]):
        return Refusal.SMALL_OVERLAP
    if not _are_distinct(fixed, other, middles_xy[agree]):
        return Refusal.REPEATING
    shapes = (coarse.shape[0], coarse.shape[1]), (fine.shape[0], fine.shape[1])
    return Registration(homography, *shapes, middles_xy[agree], found_xy[agree], agreement)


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
