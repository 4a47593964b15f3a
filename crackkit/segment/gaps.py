"""Closing the short gaps at which a faint crack falls into pieces."""

import numpy as np

from crackkit.images.pieces import Pieces, ranges


def bridged(pieces: Pieces, gap_px: int, shape: tuple[int, ...]) -> Pieces:
    """With a line 3 px wide from a piece's tip to each other piece within `gap_px` of it."""
    if pieces.count < 2 or not gap_px:
        return pieces
    from_xy, to_xy = _shortest_links_xy(pieces, gap_px)
    x, y = np.rint(np.linspace(from_xy, to_xy, gap_px + 1)).astype(int).reshape(-1, 2).T
    rows = np.concatenate([y - 1, y, y + 1]).clip(0, shape[0] - 1)
    lefts, rights = (np.tile(side, 3).clip(0, shape[1]) for side in (x - 1, x + 2))
    return pieces.with_runs(rows, lefts, rights)


def _shortest_links_xy(pieces: Pieces, gap_px: int) -> np.ndarray:
    """(2, n, 2): the two ends of one link for each pair of pieces that are near."""
    tips_xy, owners = _tips(pieces)
    tips, runs = _runs_near(pieces, tips_xy, gap_px)
    is_other = pieces.piece_of_run[runs] != owners[tips]
    tips, runs = tips[is_other], runs[is_other]
    columns = tips_xy[tips, 0].clip(pieces.lefts[runs], pieces.rights[runs] - 1)
    ends_xy = np.stack([tips_xy[tips], np.column_stack([columns, pieces.rows[runs]])])
    lengths_px = np.hypot(*(ends_xy[1] - ends_xy[0]).T)
    pairs = np.sort([owners[tips], pieces.piece_of_run[runs]], axis=0).T @ (pieces.count, 1)
    by_length = np.argsort(lengths_px, kind="stable")
    shortest = by_length[np.unique(pairs[by_length], return_index=True)[1]]
    return ends_xy[:, shortest[lengths_px[shortest] <= gap_px]]


def _tips(pieces: Pieces) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's furthest pixels along the two diagonals, and their piece."""
    tips, run_count = [], len(pieces.rows)
    for columns, rightwards in ((pieces.lefts, -1), (pieces.rights - 1, 1)):
        for downwards in (-1, 1):
            reach = rightwards * columns + downwards * pieces.rows
            runs = pieces.highest(reach * run_count + np.arange(run_count)) % run_count
            tips.append(np.column_stack([columns[runs], pieces.rows[runs]]))
    return np.concatenate(tips), np.tile(np.arange(pieces.count), 4)


def _runs_near(pieces: Pieces, points_xy: np.ndarray, reach_px: int) -> tuple[np.ndarray, ...]:
    """Pairs of a point and a run that enters the square round it."""
    row_px, down_px = pieces.rights.max() + reach_px + 1, np.arange(-reach_px, reach_px + 1)
    middles = ((points_xy[:, 1:] + down_px) * row_px + points_xy[:, :1]).ravel()
    firsts = np.searchsorted(pieces.rows * row_px + pieces.rights, middles - reach_px, "right")
    lasts = np.searchsorted(pieces.rows * row_px + pieces.lefts, middles + reach_px, "right")
    points = np.repeat(np.arange(len(middles)) // len(down_px), lasts - firsts)
    return points, ranges(firsts, lasts - firsts)
