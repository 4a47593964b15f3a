"""Cuts across the cracks at the same places in two photos, made equal in blur and contrast."""

from dataclasses import dataclass

import numpy as np

from crackkit.comparison.courses import HALF_WIDTH
from crackkit.comparison.flanks import Flanks, read_flanks
from crackkit.comparison.photo_pair import PhotoPair, log_levels, normals_of
from crackkit.measure.polylines import Polylines

REACH = 24  # steps each way from the crack
OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)

_STEPS_PER_WIDTH = 7  # a wider crack is cut in longer steps
_HEADING_STATIONS = 4


@dataclass(frozen=True)
class Cuts:
    """An entry per station of the courses.

    Attributes:
        courses: Along which they were made.
        earlier: (stations, offsets) log grey levels.
        later: The same of the later photo.
        steps_px: From one offset to the next.
        widths: The crack's, as its survey measured it, in steps.
        is_seen: Whether both photos show the same surface here.
        flanks: What the surface beside the courses shows.
    """

    courses: Polylines
    earlier: np.ndarray
    later: np.ndarray
    steps_px: np.ndarray
    widths: np.ndarray
    is_seen: np.ndarray
    flanks: Flanks


def cut_across(pair: PhotoPair, courses: Polylines) -> Cuts:
    """The courses' stations must be evenly spaced."""
    widths_px = 2 * running_mean(courses, courses.points[:, HALF_WIDTH], 8)
    steps_px = np.maximum(pair.pixel_px(courses.xy), widths_px / _STEPS_PER_WIDTH)
    flanks = read_flanks(pair, courses, steps_px)
    section = flanks.section_of_station
    shifts_xy = np.column_stack([running_mean(courses, s[section], 8) for s in flanks.shifts_xy.T])

    alongs_xy = courses.tangents(np.rint(_HEADING_STATIONS * np.sqrt(steps_px)).astype(int))
    acrosses_xy = normals_of(alongs_xy) * steps_px[:, None]
    grids = pair.grids(courses.xy, alongs_xy, acrosses_xy, (1, len(OFFSETS)), shifts_xy)
    gains, blurs2 = flanks.gains[section, None].astype(np.float32), flanks.blurs2[section]
    later = log_levels(_blurred(grids[1][:, 0], blurs2))
    earlier = log_levels(_blurred(grids[0][:, 0], -blurs2)) / gains
    earlier, later = (courses.smooth(levels, 1, pin_ends=False) for levels in (earlier, later))

    is_seen = flanks.is_seen[section]
    for side in (-4, 4):
        is_seen &= pair.shows(courses.xy + side * acrosses_xy)
    return Cuts(courses, earlier, later, steps_px, widths_px / steps_px, is_seen, flanks)


def running_mean(courses: Polylines, values: np.ndarray, reach: int) -> np.ndarray:
    """Of a value per station, over `reach` stations each way."""
    totals, counts = courses.running_sums([values, np.ones(len(values))], reach)
    return totals / counts


def gaussians(sigma: float) -> np.ndarray:
    """(offsets, offsets): a product with it blurs a cut."""
    weights = np.exp(-0.5 * ((OFFSETS[:, None] - OFFSETS) / sigma) ** 2)
    return (weights / weights.sum(axis=0)).astype(np.float32)


def _blurred(cuts: np.ndarray, blurs2: np.ndarray) -> np.ndarray:
    sigmas = np.rint(np.sqrt(blurs2.clip(0)) * 5) / 5
    for sigma in np.unique(sigmas[sigmas > 0.3]).tolist():
        cuts[sigmas == sigma] = cuts[sigmas == sigma] @ gaussians(sigma)
    return cuts
