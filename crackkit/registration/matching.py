"""From two photos' features to their registration, or to the reason why there is none.

Keypoints only propose. A proposal stands if the surface itself then matches over most of the
overlap, which a card or a date stamp cannot bring about, and matches nowhere else as well.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from crackkit.registration.consensus import consensus
from crackkit.registration.features import Features
from crackkit.registration.fitting import LEAST_PAIRS, TIE_PX, fitted
from crackkit.registration.mapping import Registration, projected, stretch
from crackkit.registration.verification import Attempt, Refusal, verify

_LEAST_KEYPOINTS = 12
_MOST_BITS_APART = 64
_RATIO = 0.9  # of the best match's distance to the second best's
_PROPOSALS = 3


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
    return attempt(first, second, guess).result


def attempt(
    first: Features, second: Features, guess: np.ndarray | None = None, *, is_tracked: bool = False
) -> Attempt:
    """As `register`, with the things that were met on the way.

    Args:
        first: From `extract_features`.
        second: Likewise.
        guess: As for `register`.
        is_tracked: Whether the guess comes from following a video from one to the other. That
            rules out a card and a repeat, so a few ties will do.
    """
    if min(len(first.keypoints), len(second.keypoints)) < _LEAST_KEYPOINTS:
        return Attempt(Refusal.PLAIN)
    proposals = _proposals(first, second)
    if guess is not None:
        to_first = stretch(first.texture.shape, first.shape)
        proposals = iter([stretch(second.shape, second.texture.shape) @ guess @ to_first])
    refusal, things = Refusal.NO_MATCH, list[Registration]()
    for proposal in proposals:
        result, its_things = verify(first.texture, second.texture, proposal, is_tracked)
        things += [thing.at_sizes(first.shape, second.shape) for thing in its_things]
        if isinstance(result, Registration):
            return Attempt(result.at_sizes(first.shape, second.shape), things)
        refusal = refusal.or_closer(result)
    return Attempt(refusal, things)


def _proposals(first: Features, second: Features) -> Iterator[np.ndarray]:
    """Homographies between the textures. A card's matches may outnumber the surface's."""
    bits, nearest = cv2.batchDistance(
        first.descriptors, second.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    best, next_best = np.asarray(bits, float).T
    kept = np.flatnonzero(best <= np.minimum(_RATIO * next_best, _MOST_BITS_APART))
    kept = kept[(best / (next_best + 1))[kept].argsort(kind="stable")]
    a, b = first.keypoints[kept], second.keypoints[np.asarray(nearest, int)[kept, 0]]
    for _ in range(_PROPOSALS):
        agreed = consensus(a, b)
        if len(agreed) < LEAST_PAIRS:
            return
        a_xy, b_xy = a[:, :2].astype(float), b[:, :2].astype(float)
        left = np.ones(len(a), bool)
        if (homography := fitted(a_xy[agreed], b_xy[agreed])) is None:
            left[agreed] = False
        else:
            left = np.hypot(*(projected(homography, a_xy) - b_xy).T) > 2 * TIE_PX
            if (~left).sum() >= LEAST_PAIRS:
                yield homography
        a, b = a[left], b[left]
