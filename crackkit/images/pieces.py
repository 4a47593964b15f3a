"""The connected pieces of a mask, held as runs of pixels: defects cover little of a photo."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components


@dataclass(frozen=True)
class Pieces:
    """Arrays have an entry per horizontal run, in reading order. Pieces are numbered from 0."""

    count: int
    rows: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray  # one past the run's last column
    piece_of_run: np.ndarray

    def total(self, run_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.piece_of_run, run_values, self.count)

    def highest(self, run_values: np.ndarray) -> np.ndarray:
        result = np.full(self.count, run_values.min(initial=0))
        np.maximum.at(result, self.piece_of_run, run_values)
        return result

    def areas_px(self) -> np.ndarray:
        return self.total(self.rights - self.lefts).astype(int)

    def run_middles_xy(self) -> np.ndarray:
        return np.column_stack([(self.lefts + self.rights - 1) / 2, self.rows])

    def boxes_xywh(self) -> np.ndarray:
        left, top = -self.highest(-self.lefts), -self.highest(-self.rows)
        right, bottom = self.highest(self.rights), self.highest(self.rows) + 1
        return np.column_stack([left, top, right - left, bottom - top])

    def peaks(self, image: np.ndarray) -> np.ndarray:
        """The image's highest value on each piece."""
        lengths = self.rights - self.lefts
        values = image.take(self._pixels(image.shape[1]))
        return self.highest(np.maximum.reduceat(values, lengths.cumsum() - lengths))

    def paint(self, image: np.ndarray, value: int) -> None:
        image.put(self._pixels(image.shape[1]), value)

    def piece_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The piece of each pixel; all must be on one."""
        row_px = self.rights.max(initial=0)
        run = np.searchsorted(self.rows * row_px + self.lefts, rows * row_px + columns, "right") - 1
        return self.piece_of_run[run]

    def enclosing(self, holes: "Pieces") -> np.ndarray:
        """The piece round each hole."""
        first_runs = np.unique(holes.piece_of_run, return_index=True)[1]
        return self.piece_at(holes.rows[first_runs], holes.lefts[first_runs] - 1)

    def only(self, keep: np.ndarray) -> "Pieces":
        """The pieces for which `keep` is true, numbered afresh."""
        runs = keep[self.piece_of_run]
        numbers = (keep.cumsum() - 1)[self.piece_of_run[runs]]
        return Pieces(
            int(keep.sum()), self.rows[runs], self.lefts[runs], self.rights[runs], numbers
        )

    def holes(self) -> "Pieces":
        """The 4-connected patches of background that the pieces enclose."""
        if not self.count:
            return self
        # With an empty frame round the mask, a gap that leaves its row is outside, as is gap 0.
        row_px = int(self.rights.max()) + 1
        origins = (self.rows + 1) * row_px
        starts = np.concatenate([[0], origins + self.rights])
        stops = np.concatenate([origins + self.lefts, [origins[-1] + 3 * row_px]])
        count, numbers = _join_runs(starts, stops, row_px, diagonal=False)
        rows, lefts = np.divmod(starts, row_px)
        gaps = Pieces(count, rows - 1, lefts, lefts + stops - starts, numbers)
        return gaps.only(np.arange(count) != numbers[0])

    def _pixels(self, row_px: int) -> np.ndarray:
        return ranges(self.rows * row_px + self.lefts, self.rights - self.lefts)


def find_pieces(mask: np.ndarray) -> Pieces:
    """Split a boolean mask into its 8-connected pieces."""
    changes = np.empty((mask.shape[0], mask.shape[1] + 1), bool)
    changes[:, 0], changes[:, -1] = mask[:, 0], mask[:, -1]
    np.not_equal(mask[:, 1:], mask[:, :-1], out=changes[:, 1:-1])
    starts, stops = np.flatnonzero(changes).reshape(-1, 2).T
    count, numbers = _join_runs(starts, stops, changes.shape[1], diagonal=True)
    rows, lefts = np.divmod(starts, changes.shape[1])
    return Pieces(count, rows, lefts, lefts + stops - starts, numbers)


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`arange(start, start + count)` for each pair, end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)


def link_graph(node_count: int, links: np.ndarray) -> csr_array:
    """A SciPy graph from (2, n) node numbers."""
    return csr_array((np.ones(links.shape[1]), tuple(links)), shape=(node_count, node_count))


def linked_groups(node_count: int, links: np.ndarray) -> tuple[int, np.ndarray]:
    """How many connected groups the nodes form, and each node's group."""
    count, groups = connected_components(link_graph(node_count, links), directed=False)
    return int(count), groups


def _join_runs(
    starts: np.ndarray, stops: np.ndarray, row_px: int, *, diagonal: bool
) -> tuple[int, np.ndarray]:
    first_below = np.searchsorted(stops, starts + row_px - diagonal, "right")
    counts = np.searchsorted(starts, stops + row_px + diagonal, "left") - first_below
    links = np.stack([np.repeat(np.arange(len(starts)), counts), ranges(first_below, counts)])
    return linked_groups(len(starts), links)
