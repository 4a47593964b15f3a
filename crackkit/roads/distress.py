"""From the cracks and potholes of one top view to the quantities that the indices take."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from crackkit.measure.bands import load_bands
from crackkit.outputs.sized import SizedImage
from crackkit.roads.indices import CELL_M, WHEEL_PATH_M
from crackkit.roads.layout import TopView
from crackkit.structures.category import folded
from crackkit.structures.defects import Branch, WidthBasis
from crackkit.structures.regions import Regions

UNRATED = "unrated"
DIRECTIONS = ("longitudinal", "transverse")
COARSEST_FOR_WIDTH_MM = 5.0  # so that the narrowest limit between severities is two pixels

_SEVERITY_LIMITS_MM = load_bands("astm-d6433").limits_mm
_PIECE_M = 0.5  # of a crack, that gets one direction and one severity
_DOTS = 5  # along a cell's side, in the raster in which patterns are sought
_DOT_M = CELL_M / _DOTS
_ALLIGATOR_PIECE_M, _NARROWEST_PATTERN_M = 0.5, 0.34
_BLOCK_GAP_M, _BLOCK_AREAS_M2, _FEWEST_BLOCKS = 0.14, (0.09, 9.0), 3
_SMALLEST_POTHOLE_M2 = np.pi / 4 * 0.1**2
_HOLES = "pothole", "spalling"  # which the model tells apart only by the surface around them
_CELL_M2 = CELL_M**2


class Distress(NamedTuple):
    """What one top view holds.

    Attributes:
        amounts: By the columns of sections.csv, with `linear_m2` for the cells of single cracks,
            `pothole_cells_m2`, and `wheel_path_m2` for the wheel paths' cracked part.
        is_seen: Its cells that count, the far end first.
        far_potholes: Which cells of its far edge a counted pothole reaches.
    """

    amounts: Counter[str]
    is_seen: np.ndarray
    far_potholes: np.ndarray


def measure_distress(
    image: SizedImage, top_view: TopView, near_potholes: np.ndarray | None
) -> Distress:
    """Sort the defects that count into the standards' distresses.

    Args:
        image: The top view's findings, with their corrections.
        top_view: Its place.
        near_potholes: `far_potholes` of the top view that it follows on, if there is one.
    """
    is_seen = top_view.seen_cells()
    px = image.record.shape[0] // len(is_seen)
    if image.record.excluded is not None:
        is_seen &= _cell_shares(image.record.excluded, is_seen.shape, px) < 0.5
    holes = [f.outline for f in image.findings if folded(f.category) in _HOLES]
    hole_shares = (
        _cell_shares(Regions.union(holes), is_seen.shape, px) * is_seen
        if holes
        else np.zeros(is_seen.shape)
    )
    count, far_potholes = _potholes(hole_shares, near_potholes)

    lines = np.zeros(np.multiply(is_seen.shape, _DOTS), np.uint8)
    courses = [(branch.profile[:, :2] * _DOTS / px).astype(np.int32) for branch in image.branches]
    cv2.polylines(lines, courses, False, 1)
    is_free = is_seen & (hole_shares == 0)  # a pothole's rim is no crack
    is_alligator, is_block = (own & is_free for own in _patterns(lines))
    is_free &= ~is_alligator & ~is_block

    amounts: Counter[str] = Counter()
    is_cracked = {name: np.zeros_like(is_seen) for name in DIRECTIONS}
    gauges_mm = {finding.defect_id: finding.gauge_mm for finding in image.findings}
    for branch in image.branches:
        cells = np.minimum(branch.profile[:, 1::-1] / px, np.subtract(is_seen.shape, 1)).astype(int)
        steps_m, counts = (
            np.gradient(branch.profile[:, 4]) / 1000 if len(cells) > 1 else np.zeros(1),
            is_free[*cells.T],
        )
        steps_m[[0, -1]] /= 2
        for piece, direction, severity in _pieces(
            branch, top_view, px, gauges_mm[branch.defect_id]
        ):
            amounts[f"{direction}_{severity}_m"] += float(steps_m[piece] @ counts[piece])
            is_cracked[direction][*cells[piece][counts[piece]].T] = True

    areas = {
        "surveyed_area_m2": is_seen,
        "alligator_m2": is_alligator,
        "block_m2": is_block,
        "pothole_m2": hole_shares,
        "pothole_cells_m2": hole_shares > 0,
        "linear_m2": is_cracked["longitudinal"] | is_cracked["transverse"],
        "wheel_path_m2": _wheel_paths(is_alligator | is_cracked["longitudinal"]) & is_seen,
    }
    amounts.update({name: float(cells.sum()) * _CELL_M2 for name, cells in areas.items()})
    amounts["potholes"] = count
    return Distress(amounts, is_seen, far_potholes)


def _cell_shares(regions: Regions, shape: tuple[int, ...], px: int) -> np.ndarray:
    rows, columns = regions.pixels()
    counts = np.bincount(rows // px * shape[1] + columns // px, minlength=shape[0] * shape[1])
    return np.asarray(counts.reshape(shape) / px**2)


def _potholes(shares: np.ndarray, near_potholes: np.ndarray | None) -> tuple[int, np.ndarray]:
    """How many are new in this top view, and where counted ones reach its far edge."""
    count, labels = cv2.connectedComponents((shares > 0).view(np.uint8))
    is_pothole = (
        np.bincount(labels.ravel(), shares.ravel(), count) * _CELL_M2 >= _SMALLEST_POTHOLE_M2
    )
    is_old = np.zeros(count, bool)
    if near_potholes is not None:
        is_old[labels[:-3:-1, np.convolve(near_potholes, [1, 1, 1], "full")[1:-1] > 0]] = True
    is_old[0] = False
    return int((is_pothole & ~is_old).sum()), (is_pothole | is_old)[labels[:2]].any(axis=0)


def _disc(diameter_m: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(diameter_m / _DOT_M) | 1,) * 2)


def _patterns(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells of alligator and of block cracking.

    Alligator cracks are so close that closing the gaps between them leaves a patch, not a line.
    Blocks are larger pieces that cracks enclose, several side by side.
    """
    rim = len(_disc(_ALLIGATOR_PIECE_M))  # or a crack would close up with the picture's edge
    lines = np.pad(lines, rim)
    closed = cv2.morphologyEx(lines, cv2.MORPH_CLOSE, _disc(_ALLIGATOR_PIECE_M))
    alligator = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _disc(_NARROWEST_PATTERN_M))

    thick = cv2.dilate(lines, _disc(_BLOCK_GAP_M))
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(1 - (thick | alligator), connectivity=4)
    areas_m2 = stats[:, cv2.CC_STAT_AREA] * _DOT_M**2
    is_piece = (areas_m2 >= _BLOCK_AREAS_M2[0]) & (areas_m2 <= _BLOCK_AREAS_M2[1])
    is_piece[[0, pieces[0, 0]]] = False
    is_inside = is_piece[pieces]
    count, groups = cv2.connectedComponents(
        cv2.dilate(is_inside.view(np.uint8), _disc(_BLOCK_GAP_M + 0.08))
    )
    group_of_piece = np.zeros(len(stats), int)
    group_of_piece[pieces[is_inside]] = groups[is_inside]
    is_pattern = np.bincount(group_of_piece[is_piece], minlength=count) >= _FEWEST_BLOCKS

    def cells(dots: np.ndarray, least: float) -> np.ndarray:
        inner = dots[rim:-rim, rim:-rim]
        return np.asarray(
            inner.reshape(len(inner) // _DOTS, _DOTS, -1, _DOTS).mean(axis=(1, 3)) > least
        )

    is_alligator = cells(cv2.dilate(alligator, np.ones((3, 3))), 0)
    return is_alligator, cells(is_pattern[groups], 0) & ~is_alligator


def _pieces(
    branch: Branch, top_view: TopView, px: int, gauge_mm: float | None
) -> Iterator[tuple[np.ndarray, str, str]]:
    """The stations of each piece of a branch, with its direction and severity."""
    profile, strips = branch.profile, top_view.strips
    count = np.clip(round(profile[-1, 4] / 1000 / _PIECE_M), 1, len(profile))
    for piece in np.array_split(np.arange(len(profile)), count):
        across_px, along_px = np.ptp(profile[piece, :2], axis=0)
        way_m = (top_view.first_cell + top_view.shape[0] - profile[piece, 1].mean() / px) * CELL_M
        strip = next((own for own in strips if way_m <= own.ways_m[1]), strips[-1])
        sizes_mm = [
            np.interp(way_m, strip.ways_m, own) for own in (strip.across_mm, strip.along_mm)
        ]
        # A width lies square to its crack, so a longitudinal crack's goes by the size across.
        pixel_mm = np.hypot(sizes_mm[0] * along_px, sizes_mm[1] * across_px) / (
            np.hypot(across_px, along_px) or 1
        )
        is_read = branch.readings[piece] != WidthBasis.NOT_MEASURED
        width_mm = gauge_mm
        if (
            width_mm is None
            and pixel_mm <= COARSEST_FOR_WIDTH_MM
            and is_read.any()
            and not branch.quality
        ):
            width_mm = float(np.median(profile[piece[is_read], 5]))
        severity = UNRATED
        if width_mm is not None:
            severity = next(name for name, mm in _SEVERITY_LIMITS_MM.items() if not width_mm > mm)
        yield piece, DIRECTIONS[int(across_px > along_px)], severity


def _wheel_paths(is_cracked: np.ndarray) -> np.ndarray:
    """The whole width of each wheel path, wherever along it there is a crack."""
    x_m = (np.arange(is_cracked.shape[1]) + 0.5 - is_cracked.shape[1] / 2) * CELL_M
    cells = np.zeros_like(is_cracked)
    for side in (-1, 1):
        is_path = (side * x_m >= WHEEL_PATH_M[0]) & (side * x_m <= WHEEL_PATH_M[1])
        cells[:, is_path] = is_cracked[:, is_path].any(axis=1, keepdims=True)
    return cells
