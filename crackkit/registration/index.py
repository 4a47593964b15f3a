"""Which of many photos may show the same surface as another, without trying each."""

from collections.abc import Iterable

import numpy as np

from crackkit.registration.consensus import consensus
from crackkit.registration.features import Features
from crackkit.structures.regions import ranges

# Locality-sensitive hashing: like descriptors are likely to share one whole run of bits.
_RUNS, _RUN_BITS = 16, 16
_MOST_PER_KEY = 64  # of a commoner key only some are tried, or the cost would grow with the photos
_MOST_BITS_APART = 56
_TURN_BINS = 12
_LEAST_VOTES = 4
_SAME_PLACE_PX = 10


class Index:
    """The keypoints of many photos, to look another photo up among them.

    Args:
        photos: Their features, of which the textures are not kept.
    """

    def __init__(self, photos: Iterable[Features]) -> None:
        parts = [(photo.keypoints, photo.descriptors) for photo in photos]
        self._photo_of = np.repeat(np.arange(len(parts)), [len(own) for own, _ in parts])
        self._keypoints = np.concatenate([np.empty((0, 4), np.float16), *(p[0] for p in parts)])
        descriptors = np.concatenate([np.empty((0, 32), np.uint8), *(p[1] for p in parts)])
        self._words = descriptors.view(np.uint64)
        # Sorting keys and rows as one number is several times quicker than `argsort`.
        entries = _keys(descriptors).astype(np.int64) << 32
        entries |= np.arange(len(descriptors))[:, None]
        entries = entries.ravel()
        entries.sort()
        self._counts = np.bincount(entries >> 32, minlength=_RUNS << _RUN_BITS).astype(np.int32)
        self._starts, self._rows = self._counts.cumsum() - self._counts, entries.astype(np.int32)

    def likely(
        self, photo: Features, most: int = 5, before: int | None = None
    ) -> list[tuple[int, int]]:
        """The photos that are worth registering with this one, the likeliest first.

        Args:
            photo: It may be one of the index's own, and then finds itself too.
            most: How many to return at most.
            before: A position in the index. Only the photos before it are then considered.

        Returns:
            Each one's position in the index, and how many keypoint matches agree on it.
        """
        own, rows = self._matches(photo, before)
        photos = self._photo_of[rows]
        turns = self._keypoints[rows, 3].astype(np.float32) - photo.keypoints[own, 3]
        bins = np.floor(turns * (_TURN_BINS / 2 / np.pi)).astype(int) % _TURN_BINS
        seen, photo_of_match = np.unique(photos, return_inverse=True)
        counts = np.bincount(photo_of_match * _TURN_BINS + bins, minlength=len(seen) * _TURN_BINS)
        counts = counts.reshape(-1, _TURN_BINS)
        peaks = (counts + np.roll(counts, 1, axis=1)).max(axis=1)
        found = []
        for best in np.argsort(-peaks, kind="stable")[: 2 * most]:
            if peaks[best] >= _LEAST_VOTES:
                its = photo_of_match == best
                agreed = consensus(photo.keypoints[own[its]], self._keypoints[rows[its]])
                places = photo.keypoints[own[its][agreed]], self._keypoints[rows[its][agreed]]
                found.append((int(seen[best]), min(map(_distinct_places, places))))
        found.sort(key=lambda pair: -pair[1])
        return [pair for pair in found[:most] if pair[1] >= _LEAST_VOTES]

    def _matches(self, photo: Features, before: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The photo's keypoints, and for each its best row in any other photo; closest first."""
        keys = _keys(photo.descriptors).ravel()
        entries = self._counts.take(keys)
        counts = np.minimum(entries, _MOST_PER_KEY)
        skipped = np.arange(len(keys)) * 7919 % (entries - counts + 1)
        own = np.repeat(np.arange(len(keys)) // _RUNS, counts)
        rows = self._rows.take(ranges(self._starts.take(keys) + skipped, counts))
        if before is not None:
            wanted = np.flatnonzero(rows < self._photo_of.searchsorted(before))
            own, rows = own.take(wanted), rows.take(wanted)
        words = np.ascontiguousarray(photo.descriptors).view(np.uint64)
        bits = np.bitwise_count(self._words.take(rows, axis=0) ^ words.take(own, axis=0))
        apart = bits[:, 0].astype(np.int16) + bits[:, 1] + bits[:, 2] + bits[:, 3]
        close = np.flatnonzero(apart <= _MOST_BITS_APART)
        close = close[apart[close].argsort(kind="stable")]
        pairs = self._photo_of[rows[close]] * len(words) + own[close]
        best = close[np.sort(np.unique(pairs, return_index=True)[1])]
        return own[best], rows[best]


def _distinct_places(keypoints: np.ndarray) -> int:
    """One spot may be a keypoint at several sizes, which are then no further evidence."""
    places = keypoints[:, 0].astype(np.float32) + 1j * keypoints[:, 1]
    return int((~np.triu(abs(places - places[:, None]) < _SAME_PLACE_PX, 1).any(axis=0)).sum())


def _keys(descriptors: np.ndarray) -> np.ndarray:
    """(n, runs) int32, with each run's number above its bits."""
    runs = np.ascontiguousarray(descriptors).view(np.uint16)
    return runs | np.arange(_RUNS, dtype=np.int32) << _RUN_BITS
