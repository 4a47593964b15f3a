"""The pictures of a comparison's page: both visits on the later photo's grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from crackkit.comparison.courses import COUNTS, cracks_of, parts_of
from crackkit.comparison.examining import Evidence, Examined
from crackkit.comparison.pairing import Pairing
from crackkit.comparison.reading import window_round
from crackkit.comparison.stretches import State
from crackkit.comparison.widening import greatest_widening, widening_of
from crackkit.imaging.sampling import reduction, shrunk
from crackkit.imaging.tiles import Window
from crackkit.io.write import write_jpeg

PICTURES_FOLDER = "pairs"

_LONGEST_SIDE_PX = 1400
_CLOSE_UP_XY = np.array([240, 160])  # each way from its middle
_QUALITY = 82


@dataclass(frozen=True)
class Sight:
    """Two pictures that show one crack.

    Attributes:
        crack: The sighting's number, as in `Evidence`.
        weight: Higher if it tells more.
        images: The earlier and the later image's names.
        stem: The files' path in the comparison's folder, before `-before.jpg` and `-after.jpg`.
        box_xywh: What they show of the later picture.
        is_close_up: Whether that is the place of a change.
        marks: By a `State`'s name in lower case, the crack's stretches as an SVG path.
    """

    crack: int
    weight: float
    images: tuple[str, str]
    stem: str
    box_xywh: tuple[int, int, int, int]
    is_close_up: bool
    marks: dict[str, str]


def write_sights(
    folder: Path, number: int, pairing: Pairing, examined: Examined, evidence: Sequence[Evidence]
) -> Iterator[Sight]:
    """Write a pairing's pictures, and a close-up of each crack that has changed in it."""
    courses, shape = examined.courses, examined.pair.later.grey.shape
    stem, images = f"{PICTURES_FOLDER}/{number + 1}", (pairing.earlier, pairing.later)
    box = _write(folder, stem, examined, np.s_[0 : shape[0], 0 : shape[1]])
    cracks = cracks_of(courses)
    for own in evidence:
        is_own = (cracks == own.crack) & (courses.points[:, COUNTS] > 0.5)
        marks = {
            state.name.lower(): path
            for state in State
            if (path := _svg_path(examined, is_own & (examined.states == state)))
        }
        weight = own.lengths_px[State.SHARED] + 100 * own.lengths_px[State.NEW :].sum()
        whole = Sight(own.crack, weight, images, stem, box, False, marks)
        yield whole
        if (middle_xy := _changed_xy(examined, is_own, own)) is not None:
            middle_xy = np.minimum(middle_xy, shape[::-1] - _CLOSE_UP_XY).clip(_CLOSE_UP_XY).round()
            window = window_round(middle_xy + np.array([-_CLOSE_UP_XY, _CLOSE_UP_XY]), shape)
            if window[0].stop - window[0].start < 0.7 * shape[0]:
                close = f"{stem}-{own.crack}"
                close_box = _write(folder, close, examined, window)
                yield replace(whole, stem=close, box_xywh=close_box, is_close_up=True)


def _changed_xy(examined: Examined, is_own: np.ndarray, evidence: Evidence) -> np.ndarray | None:
    """The middle of the longest stretch that has come or gone, or else of what has widened."""
    changed = parts_of(examined.courses, is_own & (examined.states >= State.NEW))
    if len(changed.counts):
        return changed.xy[changed.ends[:, changed.counts.argmax()].sum() // 2]
    sections = evidence.sections
    widenings = filter(None, (widening_of(sections), greatest_widening(sections)))
    if not any(widening.change > widening.uncertainty for widening in widenings):
        return None
    typical = sections["broadening"].argsort()[len(sections) * 3 // 4]
    return examined.courses.xy[sections["station"][typical]]


def _svg_path(examined: Examined, marked: np.ndarray) -> str:
    lines = parts_of(examined.courses, marked)
    corners = (
        cv2.approxPolyDP(line_xy.astype(np.float32), 1.5, closed=False).round().astype(int)
        for line_xy in np.split(lines.xy, lines.firsts[1:])
        if len(line_xy)
    )
    return "".join("M" + " ".join(map(str, own.ravel().tolist())) for own in corners)


def _write(
    folder: Path, stem: str, examined: Examined, window: Window
) -> tuple[int, int, int, int]:
    pair, (rows, columns) = examined.pair, window
    later, registration = pair.later.rgb[window], pair.registration
    if (factor := reduction(later.shape, _LONGEST_SIDE_PX)) == 1:
        earlier = registration.warped(pair.earlier.rgb, window)
    else:
        zoom = float(np.median(registration.zoom(registration.first_xy)))
        small = shrunk(pair.earlier.rgb, 2 ** max(round(np.log2(factor * zoom)), 0))
        later = shrunk(later, factor)
        earlier = registration.at_sizes(later.shape, small.shape).warped(small)
    write_jpeg(folder / f"{stem}-before.jpg", earlier, _QUALITY)
    write_jpeg(folder / f"{stem}-after.jpg", later, _QUALITY)
    return columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
