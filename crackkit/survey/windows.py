"""Running a model over a mosaic a window at a time, keeping only what measuring will need."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.images.blocks import BLOCK_PX, BlockStore, grid_shape
from crackkit.images.mosaic import Mosaic
from crackkit.images.pieces import Pieces, find_pieces, join_runs, ranges
from crackkit.images.quality import photo_quality
from crackkit.images.sampling import shrunk
from crackkit.images.tiles import Tile, plan_tiles
from crackkit.segment.segmenter import Segmenter

WINDOW_PX = 5120
# Widths are read up to 1.2 widths beyond a crack's edge. In blocks: how far the photo is kept
# round any defect, round a block that is half defect, and round a patch of full blocks.
REACHES = (2, 5, 16)

_MARGIN_PX = 256


@dataclass(frozen=True)
class Found:
    """One class's defects in the whole mosaic. The arrays have an entry per run."""

    pieces: Pieces
    run_scores: np.ndarray  # summed
    is_beside_no_data: np.ndarray


@dataclass
class Scan:
    by_class: list[Found]
    data_px: int
    quality: str | None
    photo_scores: np.ndarray | None


@dataclass
class _Part:
    runs: list[np.ndarray]  # by class, (6, n): row, left, right, peak, sum, beside no-data
    blocks: tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and pixels
    data_px: int
    quality: str | None
    photo_scores: np.ndarray | None


def scan(
    mosaic: Mosaic, segmenter: Segmenter, grey: BlockStore, picture: np.ndarray, factor: int
) -> Scan:
    """Also stores the photo near defects in `grey`, and a copy reduced by `factor` in `picture`."""
    tiles = _plan(mosaic, segmenter, factor)
    if segmenter.spec.resize_px and len(tiles) > 1:
        raise CrackkitError(
            f"{mosaic.path} is too large for this model, which looks at a whole photo at once. "
            "Cut it into parts of the size that the model was trained on."
        )

    def parts(pool: ThreadPoolExecutor) -> Iterator[_Part]:
        # Two at once, so that the network has tiles while the next window is read.
        busy: deque[Future[_Part]] = deque()
        for tile in tiles:
            if len(busy) == 2:
                yield busy.popleft().result()
            rgb, has_data = mosaic.read(tile.seen)
            if has_data is None or has_data[tile.kept_in_tile].any():
                busy.append(pool.submit(_look, segmenter, tile, rgb, has_data, picture, factor))
            del rgb, has_data
        yield from (future.result() for future in busy)

    runs: list[list[np.ndarray]] = [[] for _ in segmenter.spec.class_names]
    areas_px: Counter[str | None] = Counter()
    photo_scores = []
    with ThreadPoolExecutor(2) as pool:
        for part in parts(pool):
            for so_far, more in zip(runs, part.runs, strict=True):
                so_far.append(more)
            grey.add(*part.blocks)
            areas_px[part.quality] += part.data_px
            photo_scores += [] if part.photo_scores is None else [part.photo_scores]
    if not areas_px:
        raise CrackkitError(f"{mosaic.path} holds nothing but no-data. Export it again.")
    return Scan(
        [_joined(np.hstack(class_runs), segmenter) for class_runs in runs],
        areas_px.total(),
        areas_px.most_common(1)[0][0],
        np.max(photo_scores, axis=0) if photo_scores else None,
    )


def occupied_blocks(pieces: Pieces, shape: tuple[int, ...]) -> np.ndarray:
    """A uint8 grid that is 1 for the blocks that hold part of a piece."""
    grid = np.zeros(grid_shape(shape), np.uint8)
    firsts, lasts = pieces.lefts // BLOCK_PX, (pieces.rights - 1) // BLOCK_PX
    grid.put(ranges(pieces.rows // BLOCK_PX * grid.shape[1] + firsts, lasts - firsts + 1), 1)
    return grid


def grown(grid: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(grid.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(bool)


def _plan(mosaic: Mosaic, segmenter: Segmenter, factor: int) -> list[Tile]:
    """Windows start where the reduced copies' pixels and the network's stride both do."""
    spec, (height, width) = segmenter.spec, mosaic.shape
    step_px = math.lcm(spec.stride_px * max(spec.coarse_factors, default=1), BLOCK_PX, factor)
    margin_px = max(_MARGIN_PX, spec.margin_px)
    tall_px = min(height, WINDOW_PX)
    if mosaic.rows_in_cache:
        tall_px = min(tall_px, max(mosaic.rows_in_cache - 2 * margin_px - step_px, 1024))
    wide_px = min(width, WINDOW_PX**2 // tall_px)
    if wide_px == width and not mosaic.rows_in_cache:
        tall_px = WINDOW_PX**2 // width
    return plan_tiles(mosaic.shape, (tall_px, wide_px), margin_px, step_px)


def _look(
    segmenter: Segmenter,
    tile: Tile,
    rgb: np.ndarray,
    has_data: np.ndarray | None,
    picture: np.ndarray,
    factor: int,
) -> _Part:
    findings = segmenter.candidates(rgb)
    labels, core = findings.labels, tile.kept_in_tile
    top, left = (part.start for part in tile.kept)
    reduced, data_px, near_gap = shrunk(rgb[core], factor), labels[core].size, None
    if has_data is not None:
        labels &= has_data
        near_gap = cv2.dilate(~has_data, np.ones((3, 3), np.uint8))
        reduced = np.where(shrunk(has_data[core], factor)[..., None] > 127, reduced, 240)
        data_px = cv2.countNonZero(has_data[core])
    target = picture[top // factor :, left // factor :]
    target[: reduced.shape[0], : reduced.shape[1]] = reduced

    runs = []
    for class_id, scores in enumerate(findings.scores, start=1):
        inner = find_pieces(labels[core] == class_id)
        down, across = (part.start for part in core)
        seen = inner.moved(down, across)
        placed = inner.moved(top, left)
        cut = np.zeros_like(inner.rows) if near_gap is None else seen.run_peaks(near_gap)
        values = [seen.run_peaks(scores), seen.run_sums(scores), cut]
        runs.append(np.array([placed.rows, placed.lefts, placed.rights, *values], np.int32))
    rows, columns, pixels = _blocks_near_defects(rgb, labels, tile)
    blocks = rows + top // BLOCK_PX, columns + left // BLOCK_PX, pixels
    quality = photo_quality(rgb) if has_data is None else None  # the filling is smooth
    return _Part(runs, blocks, data_px, quality, findings.photo_scores)


def _blocks_near_defects(
    rgb: np.ndarray, labels: np.ndarray, tile: Tile
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    occupied = occupied_blocks(find_pieces(labels > 0), labels.shape)
    found = cv2.threshold(labels, 0, 255, cv2.THRESH_BINARY)[1]
    fill, coarse = np.zeros_like(occupied), shrunk(found, BLOCK_PX)
    fill[: coarse.shape[0], : coarse.shape[1]] = coarse
    is_full = cv2.erode(fill, np.ones((2, 2), np.uint8)) > 240
    near = np.any(list(map(grown, (occupied, fill > 127, is_full), REACHES)), axis=0)
    core = rgb[tile.kept_in_tile]
    top, left = (part.start // BLOCK_PX for part in tile.kept_in_tile)
    height, width = grid_shape(core.shape)
    rows, columns = np.nonzero(near[top : top + height, left : left + width])
    grey = np.empty((height * BLOCK_PX, width * BLOCK_PX), np.uint8)
    cv2.cvtColor(core, cv2.COLOR_RGB2GRAY, dst=grey[: core.shape[0], : core.shape[1]])
    return rows, columns, grey.reshape(height, BLOCK_PX, width, BLOCK_PX)[rows, :, columns]


def _joined(runs: np.ndarray, segmenter: Segmenter) -> Found:
    rows, lefts, rights, peaks, sums, cut = runs[:, np.lexsort(runs[1::-1])].astype(int)
    # A run that crosses into the next window came in two parts.
    is_first = (np.diff(rows, prepend=-1) > 0) | (lefts != np.roll(rights, 1))
    firsts = np.flatnonzero(is_first)
    rights, peaks, cut = (np.maximum.reduceat(values, firsts) for values in (rights, peaks, cut))
    sums = np.add.reduceat(sums, firsts)
    pieces = join_runs(rows[firsts], lefts[firsts], rights)
    keep = segmenter.accepted(pieces, peaks, sums)
    kept_runs = keep[pieces.piece_of_run]
    return Found(pieces.only(keep), sums[kept_runs], cut[kept_runs] > 0)
