"""Which stretches of a crack only one of two photos shows."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from crackkit.comparison.courses import cracks_of, runs_of
from crackkit.comparison.cuts import REACH, Cuts, running_mean
from crackkit.measure.polylines import Polylines

_LEAST_STATIONS, _LEAST_PX, _LEAST_WIDTHS = 10, 24, 2  # of a stretch
_LEAST_BRIDGE_PX = 40  # between two old parts, where a stone or a shadow is the likelier cause

_END_STATIONS = 16
_CORE = slice(REACH - 5, REACH + 6)  # where the line is looked for
_SWITCH_COST = 1.5  # what a stretch must gain, in stations' worth, at each of its ends
_STATIONS_PER_READING = 3  # neighbouring stations share pixels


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
    """A `State` for each station."""
    courses = cuts.courses
    earlier, later = cuts.depths
    # A crack that lime or dust has filled is read in negative.
    crack = cracks_of(courses)
    signs = np.where(np.bincount(crack, (earlier + later)[:, REACH])[crack] < 0, -1, 1)
    signs = signs.astype(np.float32)[:, None]
    before = _lines(cuts.earlier * signs, earlier * signs, cuts.textures[0])
    after = _lines(cuts.later * signs, later * signs, cuts.textures[1])
    noise = cuts.noise

    then, now = (
        running_mean(courses, o.depths[:, REACH - 1 : REACH + 2].max(axis=1), 8)
        for o in (before, after)
    )
    is_shared = np.minimum(then, now) > np.maximum(0.2 * np.maximum(then, now), noise)
    states = np.where(is_shared, State.SHARED, State.UNCLEAR)
    states[_only_in(cuts, after, before)] = State.NEW
    states[_only_in(cuts, before, after)] = State.GONE
    return np.where(cuts.is_seen, states, State.UNSEEN)


def _only_in(cuts: Cuts, one: _Lines, other: _Lines) -> np.ndarray:
    """The stations of the stretches where one photo plainly has a line and the other has none."""
    courses, noise, each = cuts.courses, cuts.noise, np.arange(len(cuts.noise))
    near = courses.smooth(one.depths[:, REACH - 2 : REACH + 3], 1.5, pin_ends=False)
    at = REACH - 2 + near.argmax(axis=1)
    has, had = one.depths[each, at], other.depths[each, at]
    level = np.maximum(running_mean(courses, has, 5), 2 * noise)
    scores = ((has - 1.5 * had) / level - 0.3).clip(-1, 0.7)
    marked = _best_runs(courses, np.where(cuts.is_seen, scores, -1))
    is_only = np.zeros(len(noise), bool)
    for first, size in zip(*runs_of(courses, marked, _LEAST_STATIONS), strict=True):
        run = slice(first, first + size)
        depth, readings = has[run].mean(), size / _STATIONS_PER_READING
        trace = other.depths[run, _CORE].mean(axis=0).max()
        darkened = one.darkness[run].mean() - other.darkness[run].mean()
        rims = abs((one.rims[:, run] - other.rims[:, run]).mean(axis=1)).max()
        length_px, width_px = (
            courses.shares[run].sum(),
            np.median((cuts.widths * cuts.steps_px)[run]),
        )
        elsewhere = np.median((other.depths[run] - one.depths[run])[:, 6:-6].max(axis=1))
        start, last = courses.ends[:, courses.line_of_point[first]]
        ends = had[start:first][-_END_STATIONS:], had[first + size : last + 1][:_END_STATIONS]
        is_bridge = min(map(np.sum, ends)) > 0.4 * depth * _END_STATIONS
        is_only[run] = (
            length_px > max(_LEAST_BRIDGE_PX if is_bridge else _LEAST_PX, _LEAST_WIDTHS * width_px)
            and elsewhere < 0.85 * depth + 2 * noise[run].mean()
            and (has - had)[run].mean() > noise[run].mean() * max(1.5, 7 / np.sqrt(readings))
            and trace < min(max(0.2 * depth, 1.2 * other.texture[run].mean()), 0.5 * depth)
            and darkened > max(0.45 * one.darkness[run].mean(), 0)
            and rims < 1.25 * depth
        )
        if DEBUG is not None:
            DEBUG.append(
                (
                    courses.xy[first].round(),
                    size,
                    is_only[first],
                    np.round(
                        [
                            (has - had)[run].mean() / noise[run].mean(),
                            trace / depth,
                            trace / other.texture[run].mean(),
                            darkened / one.darkness[run].mean(),
                            rims / depth,
                            (elsewhere - 2 * noise[run].mean()) / depth,
                            length_px / width_px,
                            depth * 100,
                        ],
                        2,
                    ),
                )
            )
    return is_only


DEBUG = None


def _lines(levels: np.ndarray, depths: np.ndarray, texture: np.ndarray) -> _Lines:
    def mean(least: int, most: int) -> np.ndarray:
        return levels[:, REACH + least : REACH + most + 1].mean(axis=1)

    darkness = (mean(-13, -7) + mean(7, 13)) / 2 - mean(-6, 6)
    rims = np.array([mean(-9, -5) - mean(-20, -12), mean(5, 9) - mean(12, 20)])
    return _Lines(depths, darkness, rims, texture)


def _best_runs(courses: Polylines, scores: np.ndarray) -> np.ndarray:
    """Mark the runs whose scores, less a cost for each run, add up to most (Viterbi)."""
    marked = np.zeros(len(scores), bool)
    hopeful = np.add.reduceat(scores.clip(0), courses.firsts) > 2 * _SWITCH_COST
    for first, last in courses.ends.T[hopeful].tolist():
        lead, leads = -_SWITCH_COST, []  # of being in a run over being outside one
        for score in scores[first : last + 1].tolist():
            lead = min(max(lead, -_SWITCH_COST), _SWITCH_COST) + score
            leads.append(lead)
        is_in, states = False, []
        for lead in reversed(leads):
            is_in = lead > (-_SWITCH_COST if is_in else _SWITCH_COST)
            states.append(is_in)
        marked[first : last + 1] = states[::-1]
    return marked
