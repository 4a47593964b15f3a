"""LabelMe's JSON files, read without LabelMe."""

import base64
import io
from collections import defaultdict
from typing import Any

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.formats.labels import Labels, Segmentation, category_name, checked_points, rasterise
from crackkit.images.read import read_mask_values

_CIRCLE_TURNS = np.linspace(0, 2 * np.pi, 128, endpoint=False)


def read_labelme(document: dict[str, Any]) -> Labels:
    shape = int(document["imageHeight"]), int(document["imageWidth"])
    labels, bitmaps = Labels(shape), []
    outlines: dict[str, list[Segmentation]] = defaultdict(list)
    for drawn in document["shapes"]:
        category, kind = category_name(drawn["label"]), drawn.get("shape_type") or "polygon"
        points_xy = checked_points(drawn["points"], shape)
        if kind == "mask":
            bitmaps.append((category, points_xy, drawn["mask"]))
            outlines.setdefault(category, [])
        elif kind in ("point", "points"):
            for point_xy in points_xy:
                labels.add_line(category, point_xy)
        elif kind in ("line", "linestrip") or (kind == "polygon" and len(points_xy) < 3):
            labels.add_line(category, points_xy)
        else:
            outlines[category].append([_polygon_xy(kind, points_xy).ravel().tolist()])
    labels.masks = {category: rasterise(parts, shape) for category, parts in outlines.items()}
    for category, box_xy, encoded in bitmaps:
        _paste(labels.masks[category], box_xy, encoded)
    return labels


def _polygon_xy(kind: str, points_xy: np.ndarray) -> np.ndarray:
    if kind == "rectangle" and len(points_xy) == 2:
        (x0, y0), (x1, y1) = points_xy
        return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    if kind == "circle":
        centre_xy, rim_xy = points_xy
        ring_xy = np.column_stack([np.cos(_CIRCLE_TURNS), np.sin(_CIRCLE_TURNS)])
        return np.asarray(centre_xy + np.hypot(*(rim_xy - centre_xy)) * ring_xy)
    if kind in ("polygon", "rectangle", "oriented_rectangle") and len(points_xy) >= 3:
        return points_xy
    raise ValueError(f"a shape of type {kind!r} with {len(points_xy)} points is not known")


def _paste(mask: np.ndarray, box_xy: np.ndarray, encoded: str) -> None:
    """The bitmap sits at its box's top left corner, which may be fractional or off the image."""
    try:
        rows, columns = np.nonzero(read_mask_values(io.BytesIO(base64.b64decode(encoded))))[:2]
    except CrackkitError as error:
        raise ValueError("a mask shape does not hold a readable PNG") from error
    left, top = np.rint(box_xy.min(axis=0)).astype(int)
    rows, columns = rows + top, columns + left
    inside = (rows >= 0) & (rows < mask.shape[0]) & (columns >= 0) & (columns < mask.shape[1])
    mask[rows[inside], columns[inside]] = True
