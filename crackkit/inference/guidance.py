"""How the scene network's view of a photo decides on the cracks that the fine network traces.

The fine network sees a few dozen pixels round a line, in which a cable, a joint and a crack can
look the same. The scene network sees what they belong to, but not a hairline.
"""

from collections.abc import Callable

import numpy as np

from crackkit.inference.gaps import bridged
from crackkit.inference.scene import CRACK, Scene
from crackkit.structures.regions import Regions, regions_of_pixels

# All but the sizes are shares of certainty.
_VETO = 0.7  # by which something else outscores a crack, where no pixel is marked
_SEEN = 0.4  # the crack score from which a faint stretch is followed
_SEEN_WIDE = 0.2  # and from which a reduced copy may fill a wide crack
_CREST = 0.6  # of the highest score close by; a faint pixel below it is the rim of a bolder line
_SHORTEST_FAINT_PX = 20
_PLAIN = 0.7
_GAP_CELLS, _LONGEST_GAP_PX = 3, 64

R = dict(glimpsed=0.08, plain=0.5, plain_px=25, doubt=0.2, bare=0.08, unseen=3, pdoubt=0.3, ppx=12)


def marked(scores: np.ndarray, level: int, gap_px: int, scene: Scene) -> Regions:
    """The pixels that may be crack: those over `level` that lie on nothing else, and faint lines.

    Args:
        scores: The fine network's, (height, width) uint8.
        level: Its threshold, from 0 to 255.
        gap_px: Gaps this long are closed anywhere, and longer ones where the scene shows a crack.
        scene: Of the same image.
    """
    pixels = np.flatnonzero(scores > min(int(scene.spec.faint_threshold * 255), level))
    rows, columns = np.divmod(pixels, scores.shape[1])
    own, (crack, other) = scores.take(pixels), scene.at(rows, columns)
    is_marked = own > level
    faint = np.flatnonzero(~is_marked & (crack > _SEEN * 255))
    faint = faint[own[faint] > _CREST * _highest_near(scores, rows[faint], columns[faint])]
    lines = regions_of_pixels(rows[faint], columns[faint])
    is_long = (lines.spans_px() >= _SHORTEST_FAINT_PX)[lines.region_of_run]
    is_marked[faint] = np.repeat(is_long, lines.rights - lines.lefts)
    is_marked &= ~_is_vetoed(crack, other)

    def may_join(from_xy: np.ndarray, to_xy: np.ndarray) -> np.ndarray:
        x, y = ((from_xy + to_xy) // 2).T
        is_seen = scene.planes[CRACK].take(scene.cells(y, x)) > _PLAIN * 255
        return is_seen | (np.hypot(*(to_xy - from_xy).T) <= gap_px)

    longest_px = max(min(round(_GAP_CELLS * scene.cell_px), _LONGEST_GAP_PX), gap_px)
    regions = regions_of_pixels(rows[is_marked], columns[is_marked])
    return bridged(regions, longest_px, scores.shape, may_join)


def where_seen(scores: np.ndarray, factor: int, scene: Scene) -> np.ndarray:
    """The scores of a copy reduced by `factor`, and 0 where the scene shows no crack."""
    return _cleared(scores, factor, scene, lambda crack, _: crack < _SEEN_WIDE * 255)


def without_clutter(scores: np.ndarray, factor: int, scene: Scene) -> np.ndarray:
    """The scores of a copy reduced by `factor`, and 0 where the scene shows something else."""
    return _cleared(scores, factor, scene, _is_vetoed)


def run_context(regions: Regions, scene: Scene) -> list[np.ndarray]:
    """For each run, the sums of the scene's scores for a crack and for anything else."""
    lengths = regions.rights - regions.lefts
    starts = lengths.cumsum() - lengths
    return [np.add.reduceat(values, starts, dtype=int) for values in scene.at(*regions.pixels())]


def tiers(
    sureness: np.ndarray, likely_px: np.ndarray, crack: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which regions are found, and which are possible. Each argument has a value for each.

    Args:
        sureness: The fine network's evidence, 1 being enough for it alone.
        likely_px: The sum of its scores.
        crack: The mean of the scene's scores for a crack, from 0 to 1.
        other: The same for anything else.
    """
    both_see = (sureness >= 1) & (crack >= R["glimpsed"])
    both_see |= (crack >= R["plain"]) & (likely_px >= R["plain_px"])
    # A hairline does not show in the reduced photo, so it needs more evidence and a bare surface.
    is_hairline = (sureness >= R["unseen"]) & (other < R["bare"])
    is_found = (both_see & (other - crack < R["doubt"])) | is_hairline
    is_possible = (other - crack < R["pdoubt"]) & (likely_px >= R["ppx"])
    return is_found, is_possible & ~is_found


def _is_vetoed(crack: np.ndarray, other: np.ndarray) -> np.ndarray:
    return other - crack >= _VETO * 255


def _cleared(
    scores: np.ndarray, factor: int, scene: Scene, is_wrong: Callable[..., np.ndarray]
) -> np.ndarray:
    pixels, scores = np.flatnonzero(scores), scores.copy()
    rows, columns = (factor * own + factor // 2 for own in np.divmod(pixels, scores.shape[1]))
    scores.put(pixels[is_wrong(*scene.at(rows, columns))], 0)
    return scores


def _highest_near(scores: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    near_rows, near_columns = (
        (places + np.array([[-2], [0], [2]])).clip(0, side - 1)
        for places, side in zip((rows, columns), scores.shape, strict=True)
    )
    return scores[near_rows[:, None], near_columns].max(axis=(0, 1), initial=0)
