"""Which stretches of a crack only one of two photos shows."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from crackkit.comparison.courses import cracks_of, runs_of
from crackkit.comparison.cuts import REACH, Cuts, running_mean
from crackkit.measure.polylines import Polylines

# Of a stretch. A stubby one is more often a shadow in a gap that the crack runs into.
_LEAST_STATIONS, _LEAST_PX, _LEAST_WIDTHS = 10, 24, 3
_LEAST_BRIDGE_PX = 40  # between two old parts, where a stone or a shadow is the likelier cause

_END_STATIONS = 16
_CORE = slice(REACH - 5, REACH + 6)  # where the line is looked for
SWITCH_COST = 1.5  # what a stretch must gain, in stations' worth, at each of its ends
_STEPS_PER_READING = 4.5  # neighbouring stations share pixels
_LEAST_DEVIATIONS = 12  # of a stretch's mean: shadows on relief make far more outliers than noise


class State(IntEnum):
    """What two photos say of one place on a crack."""

    UNSEEN = 0  # out of view, covered or shut out in one of them
    UNCLEAR = 1  # too faint or too blurred to tell
    SHARED = 2
    NEW = 3
    GONE = 4


@dataclass(frozen=True)
class _Lines:
    """How much one photo shows a line at each offset of each cut."""

    depths: np.ndarray
    darkness: np.ndarray  # in all, which neither blur nor a small shift alters
    rims: np.ndarray  # (2, stations): the level just beside the crack, less that further out
    texture: np.ndarray  # the deviation of `depths` on the surface


def judge_stretches(cuts: Cuts) -> np.ndarray:
    """A `State` for each station: whether one photo, both or neither shows a crack there.

    Args:
        cuts: From `cut_across`.
    """
    courses = cuts.courses
    earlier, later = cuts.depths
    # A crack that lime or dust has filled is read in negative.
    crack = cracks_of(courses)
    signs = np.where(np.bincount(crack, (earlier + later)[:, REACH])[crack] < 0, -1, 1)
    signs = signs.astype(np.float32)[:, None]
    before = _lines(cuts.earlier * signs, earlier * signs, cuts.textures[0])
    after = _lines(cuts.later * signs, later * signs, cuts.textures[1])

    then, now = (
        running_mean(courses, own.depths[:, REACH - 1 : REACH + 2].max(axis=1), 8)
        for own in (before, after)
    )
    is_shared = np.minimum(then, now) > np.maximum(0.2 * np.maximum(then, now), cuts.noise)
    states = np.where(is_shared, State.SHARED, State.UNCLEAR)
    states[_only_in(cuts, after, before)] = State.NEW
    states[_only_in(cuts, before, after)] = State.GONE
    return np.where(cuts.is_seen, states, State.UNSEEN)


def _only_in(cuts: Cuts, one: _Lines, other: _Lines) -> np.ndarray:
    """The stations of the stretches where one photo plainly has a line and the other has none."""
    courses, each = cuts.courses, np.arange(len(cuts.noise))
    near = courses.smooth(one.depths[:, REACH - 2 : REACH + 3], 1.5, pin_ends=False)
    at = REACH - 2 + near.argmax(axis=1)
    has, had = one.depths[each, at], other.depths[each, at]
    level = np.maximum(running_mean(courses, has, 5), 2 * cuts.noise)
    # A line that only one has scores 0.7, one that both have -0.8, and bare surface -0.3.
    scores = ((has - 1.5 * had) / level - 0.3).clip(-1, 0.7)
    marked = best_runs(courses, np.where(cuts.is_seen, scores, -1))
    for first, size in zip(*runs_of(courses, marked), strict=True):
        run = slice(first, first + size)
        depth, difference = has[run].mean(), (has[run] - had[run]).mean()
        readings = (courses.shares[run] / cuts.steps_px[run]).sum() / _STEPS_PER_READING
        least_deviations = max(1.5, _LEAST_DEVIATIONS / np.sqrt(readings + 1e-9))
        marked[run] = (
            size >= _LEAST_STATIONS
            and difference > least_deviations * cuts.noise[run].mean()
            and _is_long_enough(cuts, run, had / max(0.4 * depth, 2.5 * other.texture[run].mean()))
            and _is_absent(one, other, run, depth, cuts.noise[run].mean())
        )
    return marked


def _is_long_enough(cuts: Cuts, run: slice, old_line: np.ndarray) -> bool:
    """`old_line` is above 1 at the stations where the other photo has a plain line."""
    courses = cuts.courses
    first, last = courses.ends[:, courses.line_of_point[run.start]]
    ends = (
        old_line[first : run.start][-_END_STATIONS:],
        old_line[run.stop : last + 1][:_END_STATIONS],
    )
    least_px = _LEAST_BRIDGE_PX if all(end.sum() > max(len(end), 3) for end in ends) else _LEAST_PX
    width_px = np.median(cuts.widths[run] * cuts.steps_px[run])
    return bool(courses.shares[run].sum() > max(least_px, _LEAST_WIDTHS * width_px))


def _is_absent(one: _Lines, other: _Lines, run: slice, depth: float, noise: float) -> bool:
    """Whether nothing but a crack explains a line of this depth that the other photo lacks."""
    trace, texture = other.depths[run, _CORE].mean(axis=0).max(), other.texture[run].mean()
    was_fainter = trace > min(max(0.25 * depth, 1.2 * texture), 0.5 * depth)
    darkness = one.darkness[run].mean()
    was_blurred = other.darkness[run].mean() >= min(0.55 * darkness, darkness)
    nearby = np.median((other.depths[run] - one.depths[run])[:, 6:-6].max(axis=1))
    has_moved = nearby > 0.85 * depth + 2 * noise  # as a shadow or a cable does
    was_covered = abs((one.rims[:, run] - other.rims[:, run]).mean(axis=1)).max() > 1.25 * depth
    # A little blur spreads a far bolder neighbour, such as a wide joint, right over a faint line.
    is_outshone = abs(other.rims[:, run].mean(axis=1)).max() > 5 * depth
    return not (was_fainter or was_blurred or has_moved or was_covered or is_outshone)


def _lines(levels: np.ndarray, depths: np.ndarray, texture: np.ndarray) -> _Lines:
    def mean(least: int, most: int) -> np.ndarray:
        return levels[:, REACH + least : REACH + most + 1].mean(axis=1)

    darkness = (mean(-13, -7) + mean(7, 13)) / 2 - mean(-6, 6)
    rims = np.array([mean(-9, -5) - mean(-20, -12), mean(5, 9) - mean(12, 20)])
    return _Lines(depths, darkness, rims, texture)


def best_runs(courses: Polylines, scores: np.ndarray) -> np.ndarray:
    """Mark the runs whose scores, less a cost for each run, add up to most (Viterbi)."""
    marked = np.zeros(len(scores), bool)
    hopeful = np.add.reduceat(scores.clip(0), courses.firsts) > 2 * SWITCH_COST
    for first, last in courses.ends.T[hopeful].tolist():
        lead, leads = -SWITCH_COST, []  # of being in a run over being outside one
        for score in scores[first : last + 1].tolist():
            lead = min(max(lead, -SWITCH_COST), SWITCH_COST) + score
            leads.append(lead)
        is_in, states = False, []
        for lead in reversed(leads):
            is_in = lead > (-SWITCH_COST if is_in else SWITCH_COST)
            states.append(is_in)
        marked[first : last + 1] = states[::-1]
    return marked
