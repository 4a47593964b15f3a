"""The pictures of a comparison's page: both visits on the later photo's grid."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from crackkit.comparison.courses import parts_of
from crackkit.comparison.examining import Evidence, Examined
from crackkit.comparison.pairing import Pairing
from crackkit.comparison.photo_pair import PhotoPair
from crackkit.comparison.reading import window_round
from crackkit.comparison.stretches import State
from crackkit.comparison.widening import greatest_widening, widening_of
from crackkit.imaging.sampling import reduction, shrunk
from crackkit.imaging.tiles import Window
from crackkit.io.write import write_jpeg
from crackkit.measure.polylines import Polylines

PICTURES_FOLDER = "pairs"

_LONGEST_SIDE_PX = 1400
_CLOSE_UP_XY = np.array([240, 160])  # each way from its middle
_QUALITY = 82


@dataclass(frozen=True)
class Illustration:
    """Two pictures that show one crack.

    Attributes:
        images: The earlier and the later image's names.
        stem: The files' path in the comparison's folder, before `-before.jpg` and `-after.jpg`.
        box_xywh: What they show of the later picture.
        is_close_up: Whether that is the place of a change.
        weight: Higher if it tells more.
        marks: By a `State`'s name in lower case, the crack's stretches as an SVG path.
    """

    images: tuple[str, str]
    stem: str
    box_xywh: tuple[int, int, int, int]
    is_close_up: bool = False
    weight: float = 0
    marks: dict[str, str] = field(default_factory=dict)


def write_overview(folder: Path, number: int, pairing: Pairing, pair: PhotoPair) -> Illustration:
    """Write a pairing's two pictures.

    Args:
        folder: The comparison's.
        number: The pairing's, which names the files.
        pairing: Its images' names.
        pair: Their pixels, registered.
    """
    stem, (height, width) = f"{PICTURES_FOLDER}/{number}", pair.later.grey.shape
    box = _write(folder, stem, pair, np.s_[0:height, 0:width])
    return Illustration((pairing.earlier, pairing.later), stem, box)


def illustrate(
    folder: Path, overview: Illustration, number: int, crack: Examined, evidence: Evidence
) -> list[Illustration]:
    """The overview with one crack marked. If that has changed, a close-up is written too.

    Args:
        folder: The comparison's.
        overview: From `write_overview`.
        number: The crack's, which names its close-up.
        crack: One from `Examined.by_crack`.
        evidence: That crack's.
    """
    marks = {
        state.name.lower(): path
        for state in State
        if (path := _svg_path(parts_of(crack.courses, crack.states == state)))
    }
    weight = evidence.lengths_px[State.SHARED] + 100 * evidence.lengths_px[State.NEW :].sum()
    whole, shape = replace(overview, weight=weight, marks=marks), crack.pair.later.grey.shape
    middle_xy = _changed_xy(crack, evidence.sections)
    if middle_xy is None or max(shape) < 3 * _CLOSE_UP_XY.max():
        return [whole]
    middle_xy = np.minimum(middle_xy, shape[::-1] - _CLOSE_UP_XY).clip(_CLOSE_UP_XY).round()
    window = window_round(middle_xy + np.array([-_CLOSE_UP_XY, _CLOSE_UP_XY]), shape)
    stem = f"{overview.stem}-{number}"
    box = _write(folder, stem, crack.pair, window)
    return [whole, replace(whole, stem=stem, box_xywh=box, is_close_up=True)]


def _changed_xy(crack: Examined, sections: np.ndarray) -> np.ndarray | None:
    """The middle of the longest stretch that has come or gone, or else of what has widened."""
    changed = parts_of(crack.courses, crack.states >= State.NEW)
    if len(changed.counts):
        return changed.xy[changed.ends[:, changed.counts.argmax()].sum() // 2]
    widenings = (measure(sections) for measure in (widening_of, greatest_widening))
    if not any(own and own.change > own.uncertainty for own in widenings):
        return None
    typical = sections["broadening"].argsort()[len(sections) * 3 // 4]
    return crack.courses.xy[sections["station"][typical]]


def _svg_path(lines: Polylines) -> str:
    corners = (
        cv2.approxPolyDP(line_xy.astype(np.float32), 1.5, closed=False).round().astype(int)
        for line_xy in np.split(lines.xy, lines.firsts[1:])
        if len(line_xy)
    )
    return "".join("M" + " ".join(map(str, own.ravel().tolist())) for own in corners)


def _write(folder: Path, stem: str, pair: PhotoPair, window: Window) -> tuple[int, int, int, int]:
    rows, columns = window
    later, registration = pair.later.rgb[window], pair.registration
    if (factor := reduction(later.shape, _LONGEST_SIDE_PX)) == 1:
        earlier = registration.warped(pair.earlier.rgb, window)
    else:
        halvings = max(round(np.log2(factor * registration.usual_zoom)), 0)
        small = shrunk(pair.earlier.rgb, 2**halvings)
        later = shrunk(later, factor)
        earlier = registration.at_sizes(later.shape, small.shape).warped(small)
    write_jpeg(folder / f"{stem}-before.jpg", earlier, _QUALITY)
    write_jpeg(folder / f"{stem}-after.jpg", later, _QUALITY)
    return columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
