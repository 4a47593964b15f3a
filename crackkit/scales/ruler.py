"""A scale from two clicks on a ruler, made exact by the spacing of the ticks between them."""

import math

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.imaging.strips import Strip
from crackkit.io.views import View
from crackkit.scales.source import PICKING_PX
from crackkit.structures.scale import Scale, require_positive

_PITCHES_MM = (0.5, 1, 2, 5, 10, *(25.4 / parts for parts in (32, 20, 16, 10, 8, 4)))
_FEWEST_TICKS, _FINEST_PITCH_PX = 8, 2.5
_SHORTEST_PX = 20
# Of the length. Further off, the beat of a ruler's longer ticks could pass for its pitch.
_MOST_MISCLICK = 0.045
_MOST_SLANT = 0.15  # the tangent of the angle between the clicks' line and the ruler
_LEAST_PROMINENCE = 8  # of the ticks' beat, over the beats round it
_MOST_SCATTER_TICKS = 0.1
_PRINTING_SHARE = 0.003  # how far a plastic ruler, and our reading of it, may be off


def ruler_scale(view: View, ends_xy: np.ndarray, distance_mm: float) -> Scale:
    """The scale of a photo taken square on.

    Args:
        view: The photo.
        ends_xy: (2, 2), on or near two marks of a ruler.
        distance_mm: How far apart the marks are.

    Returns:
        A scale whose source is `ruler ticks` or, if no even ticks were found, `points`.

    Raises:
        CrackkitError: If the points are too close or too far apart.
    """
    require_positive(distance_mm, "The distance between the two marks")
    if (length_px := math.dist(*ends_xy)) < _SHORTEST_PX:
        raise CrackkitError(f"The marks must be {_SHORTEST_PX} px apart or more. Pick others.")
    half_width_px = int(np.clip(5 * length_px / distance_mm, 12, 150))
    try:
        grey = Strip.between(view.read, view.shape, ends_xy, half_width_px).grey
    except ValueError as error:
        raise CrackkitError(f"The ruler cannot be read: {error}. Pick other marks.") from error
    grey = np.log(grey + 8)  # so that ticks in shadow count as much as those in the light
    grey -= grey.mean(axis=1, keepdims=True)
    for pitch_mm, waves_xy in _beats(grey, distance_mm):
        if (followed := _followed(grey, waves_xy)) is None:
            continue
        ticks_per_px, drift = followed
        if abs(ticks_per_px * pitch_mm * length_px / distance_mm - 1) <= _MOST_MISCLICK:
            uncertainty = math.hypot(_PRINTING_SHARE, drift)
            return Scale.uniform(pitch_mm * ticks_per_px, "ruler ticks", uncertainty)
    return Scale.uniform(distance_mm / length_px, "points", math.sqrt(2) * PICKING_PX / length_px)


def _beats(grey: np.ndarray, distance_mm: float) -> list[tuple[float, np.ndarray]]:
    """Each usual pitch that shows, plainest first, with its cycles per pixel along and across."""
    height, width = grey.shape
    along = np.fft.rfftfreq(8 * width)
    spectra = np.fft.rfft(grey * np.hanning(width), 8 * width)
    found = []
    for pitch_mm in _PITCHES_MM:
        count = distance_mm / pitch_mm
        is_whole = abs(count - round(count)) < 0.02
        if not is_whole or count < _FEWEST_TICKS or width / count < _FINEST_PITCH_PX:
            continue
        expected = count / (width - 1)
        near = np.flatnonzero(abs(along / expected - 1) < max(0.3, 6 / count))
        across = expected * np.linspace(-_MOST_SLANT, _MOST_SLANT, 61)
        turns = np.exp(-2j * np.pi * np.outer(across, np.arange(height)))
        strengths = abs(turns @ spectra[:, near])
        fitting = strengths * (abs(along[near] / expected - 1) < _MOST_MISCLICK)
        row, column = np.unravel_index(fitting.argmax(), fitting.shape)
        if fitting[row, column] > _LEAST_PROMINENCE * np.median(strengths):
            found.append((fitting[row, column], pitch_mm, (along[near[column]], across[row])))
    return [(pitch_mm, np.array(waves)) for _, pitch_mm, waves in sorted(found, reverse=True)]


def _followed(grey: np.ndarray, waves_xy: np.ndarray) -> tuple[float, float] | None:
    """Follow the ticks' phase from end to end, as perspective may crowd them towards one.

    Returns:
        The ticks per pixel at the middle, and by what share that differs at the ends; or None if
        they are not even.
    """
    height, width = grey.shape
    rows, columns = np.arange(height), np.arange(width)
    beat = np.exp(-2j * np.pi * waves_xy[1] * rows) @ grey
    beat *= np.exp(-2j * np.pi * waves_xy[0] * columns)
    # Five ticks to each side, which cancels the beat of every fifth and tenth tick's length.
    window = np.hanning(min(round(10 / waves_xy[0]), width // 2))
    beat = np.convolve(beat, window, "valid")
    places = np.arange(len(beat)) - (len(beat) - 1) / 2
    ticks, weights = np.unwrap(np.angle(beat)) / (2 * np.pi), abs(beat)
    fit = np.polyfit(places, ticks, 2, w=weights)
    scatter = math.sqrt(np.average((np.polyval(fit, places) - ticks) ** 2, weights=weights**2))
    if scatter > _MOST_SCATTER_TICKS:
        return None
    ticks_per_px = math.hypot(waves_xy[0] + fit[1], waves_xy[1])
    return ticks_per_px, abs(fit[0]) * width / ticks_per_px
