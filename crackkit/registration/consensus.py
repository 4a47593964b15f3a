"""Which keypoint matches tell the same story."""

import numpy as np

_MOST_MATCHES = 200
_SLACK_PX = 4
_SLACK_SHARE = 0.25  # of the distance between two keypoints: a tilt stretches it
_MOST_TURN = 0.5  # between two matches' turns and zooms, taken as complex numbers


def consensus(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The largest set of matches that roughly share one turn, zoom and shift.

    One match of oriented keypoints fixes all three, so each is tried against all the others.

    Args:
        first: (n, 4) keypoints as in `Features`, the likeliest match first.
        second: Those that they were matched with.

    Returns:
        The set's positions among the matches.
    """
    if not len(first):
        return np.empty(0, int)
    a, b = (own[:_MOST_MATCHES].astype(np.float32) for own in (first, second))
    at_a, at_b = (own[:, 0] + 1j * own[:, 1] for own in (a, b))
    turns = b[:, 2] / a[:, 2] * np.exp(1j * (b[:, 3] - a[:, 3]))
    expected = turns[:, None] * (at_a - at_a[:, None])
    agree = abs(at_b - at_b[:, None] - expected) < _SLACK_PX + _SLACK_SHARE * abs(expected)
    agree &= abs(turns - turns[:, None]) < _MOST_TURN * abs(turns[:, None])
    return np.flatnonzero(agree[agree.sum(axis=1).argmax()])
