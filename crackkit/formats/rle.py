"""COCO's run-length masks, worked on as runs: the cost follows the defects, not the photo."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle_tools

from crackkit.structures.regions import Regions, find_regions, join_runs, ranges

Rle = dict[str, Any]  # `size` is [height, width]; `counts` are the packed runs, down the columns


def checked(rle: dict[str, Any], shape: tuple[int, int]) -> Rle:
    """An `rle` from a file, packed. Raises ValueError unless it fits (height, width) `shape`.

    pycocotools trusts the runs: where they stop short it returns whatever was in memory.
    """
    if tuple(rle["size"]) != shape:
        raise ValueError(f"a mask has another size than its image of {shape[1]}x{shape[0]} px")
    is_packed = not isinstance(rle["counts"], list)
    counts = _counts(rle) if is_packed else np.array(rle["counts"], np.int64)
    if counts.sum() != shape[0] * shape[1] or counts.min() < 0:
        raise ValueError(f"a mask's runs do not fit its image of {shape[1]}x{shape[0]} px")
    return {"size": list(shape), "counts": rle["counts"]} if is_packed else _packed(counts, shape)


def decoded(rle: Rle) -> np.ndarray:
    """A boolean (height, width) mask in column order."""
    return rle_tools.decode(rle).view(bool)


def to_mask(rle: Rle) -> np.ndarray:
    """As `decoded`, but in row order, which OpenCV and `find_regions` read faster."""
    return _transposed(decoded(rle).T)


def area_px(rle: Rle) -> int:
    """How many pixels `rle` covers."""
    return int(rle_tools.area(rle))


def box_xywh(rle: Rle) -> list[float]:
    """The left, top, width and height of the box round `rle`."""
    return rle_tools.toBbox(rle).tolist()


def from_polygons(polygons: Sequence[Sequence[float]], shape: tuple[int, int]) -> Rle:
    """A pixel is inside if its centre is. Each polygon needs three points."""
    return union([_as_text(rle) for rle in rle_tools.frPyObjects(list(polygons), *shape)], shape)


def from_pixel_polygon(pixels_xy: np.ndarray, shape: tuple[int, int]) -> Rle:
    """The pixels along a polygon whose corners are pixels, and those inside it.

    Args:
        pixels_xy: (n, 2) whole columns and rows.
        shape: The image's (height, width).
    """
    first_xy, last_xy = np.clip([pixels_xy.min(0), pixels_xy.max(0)], 0, np.array(shape[::-1]) - 1)
    patch = np.zeros((last_xy - first_xy + 1)[::-1], np.uint8)
    cv2.fillPoly(patch, [(pixels_xy - first_xy).astype(np.int32)], 1)
    return from_patch(patch, first_xy[0], first_xy[1], shape)


def polygon_regions(points_xy: np.ndarray, shape: tuple[int, int]) -> Regions:
    """What one polygon covers of an image, which may be a mosaic.

    Args:
        points_xy: (n, 2) corners, at least three. Coordinates count from a pixel's corner.
        shape: The image's (height, width).

    Raises:
        ValueError: If the box round it has more pixels than pycocotools can count.
    """
    first_xy = np.clip(np.floor(points_xy.min(axis=0)), 0, shape[::-1]).astype(int)
    width, height = np.clip(np.ceil(points_xy.max(axis=0)), 0, shape[::-1]).astype(int) - first_xy
    if (width + 1) * height >= 2**31:
        raise ValueError("the outline spans over 2 gigapixels")
    if not width or not height:
        return Regions.none()
    # Transposed, so that the runs lie along rows, and with a column to spare that ends each row.
    polygon = (points_xy - first_xy)[:, ::-1].ravel().tolist()
    starts, stops = _runs(from_polygons([polygon], (width + 1, height))).T
    first_rows, counts = (
        starts // (width + 1),
        (stops - 1) // (width + 1) - starts // (width + 1) + 1,
    )
    rows = ranges(first_rows, counts)
    lefts, rights = (np.repeat([starts, stops], counts, axis=1) - rows * (width + 1)).clip(0, width)
    kept = rights > lefts
    if not kept.any():
        return Regions.none()
    return join_runs(rows[kept], lefts[kept], rights[kept]).moved(first_xy[1], first_xy[0])


def from_mask(mask: np.ndarray) -> Rle:
    """Encode a boolean (height, width) `mask`."""
    return _as_text(rle_tools.encode(_transposed(mask).view(np.uint8).T))


def from_patch(patch: np.ndarray, left: int, top: int, shape: tuple[int, int]) -> Rle:
    """A small mask placed on an image, whose edges it may overhang.

    Args:
        patch: The small mask.
        left: The image's column of its first pixel.
        top: The image's row of that pixel.
        shape: The image's (height, width).
    """
    columns, rows = np.nonzero(patch.T) + np.array([[left], [top]])
    inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
    starts = (columns * shape[0] + rows)[inside]
    return _from_runs(starts, starts + 1, shape)


def regions_of(mask: np.ndarray) -> list[Rle]:
    """Each 8-connected region of a boolean mask."""
    regions = find_regions(_transposed(mask))
    order = np.argsort(regions.region_of_run, kind="stable")
    starts, stops = (
        (regions.rows * mask.shape[0] + side)[order] for side in (regions.lefts, regions.rights)
    )
    bounds = np.searchsorted(regions.region_of_run[order], np.arange(regions.count + 1)).tolist()
    shape = mask.shape[0], mask.shape[1]
    return [_from_runs(starts[run], stops[run], shape) for run in map(slice, bounds, bounds[1:])]


def union(rles: Sequence[Rle], shape: tuple[int, int]) -> Rle:
    """The pixels in any of `rles`, on an image of (height, width) `shape`.

    pycocotools' own merge takes time with the square of the number of masks.
    """
    if len(rles) == 1:
        return rles[0]
    runs = np.concatenate([np.empty((0, 2), np.int64), *map(_runs, rles)])
    starts, stops = runs[np.argsort(runs[:, 0])].T
    return _from_runs(starts, np.maximum.accumulate(stops), shape)


def without(rle: Rle, cut: Rle) -> Rle:
    """The pixels of `rle` that are not in `cut`."""
    outside = _packed(np.concatenate([[0], _counts(cut)]), cut["size"])
    return _as_text(rle_tools.merge([rle, outside], intersect=True))


def _transposed(mask: np.ndarray) -> np.ndarray:
    if mask.flags.f_contiguous:
        return mask.T
    return cv2.transpose(np.ascontiguousarray(mask).view(np.uint8)).view(bool)


def _from_runs(starts: np.ndarray, stops: np.ndarray, shape: tuple[int, int]) -> Rle:
    """Both are in rising order. Runs that meet or overlap are joined."""
    edges = np.empty(2 * len(starts) + 2, np.int64)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, starts, stops, shape[0] * shape[1]
    keep = np.ones(len(edges), bool)
    keep[2:-2] = (starts[1:] > stops[:-1]).repeat(2)
    edges = edges[keep]
    counts = edges[1:] - edges[:-1]
    return _packed(counts if counts[-1] else counts[:-1], shape)


def _runs(rle: Rle) -> np.ndarray:
    """(n, 2): where each run of the mask starts and stops."""
    edges = _counts(rle).cumsum()
    runs = edges[: len(edges) // 2 * 2].reshape(-1, 2)
    return runs[runs[:, 1] > runs[:, 0]]


def _counts(rle: Rle) -> np.ndarray:
    """Unpack: five bits a character, signed, and from the fourth on relative to two before."""
    codes = np.frombuffer(rle["counts"].encode("ascii"), np.uint8).astype(np.int64) - 48
    lasts = np.flatnonzero(codes < 32)
    if not lasts.size or lasts[-1] != len(codes) - 1 or codes.min() < 0 or codes.max() > 63:
        raise ValueError("a mask's runs are not COCO's")
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    lengths = lasts - firsts + 1
    digits = codes & 31
    digits[lasts] -= 2 * (digits[lasts] & 16)
    counts = np.add.reduceat(digits << 5 * (np.arange(len(codes)) - firsts.repeat(lengths)), firsts)
    counts[1::2], counts[2::2] = counts[1::2].cumsum(), counts[2::2].cumsum()
    return counts


def _packed(counts: np.ndarray, shape: Sequence[int]) -> Rle:
    return _as_text(rle_tools.frPyObjects({"size": shape, "counts": counts.tolist()}, *shape))


def _as_text(rle: dict[str, Any]) -> Rle:
    return {"size": list(rle["size"]), "counts": rle["counts"].decode("ascii")}
