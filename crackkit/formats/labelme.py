"""LabelMe's JSON files, read and written without LabelMe."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.formats import rle
from crackkit.formats.coco import Json, path_from
from crackkit.formats.drawing import BACKGROUND, Drawing
from crackkit.formats.labels import category_name, checked_points
from crackkit.formats.outlines import outline
from crackkit.io.read import read_mask_values
from crackkit.structures.regions import find_regions, ranges

# What the shapes covered when they were written, so that a person's changes can be told later.
DRAFT_KEY = "crackkit_draft"

_FORMAT_VERSION = "7.9.1"
_CIRCLE_TURNS = np.linspace(0, 2 * np.pi, 128, endpoint=False)


@dataclass
class _Group:
    """The shapes of one instance."""

    what: str
    category: str
    group_id: Any
    polygons_xy: list[np.ndarray] = field(default_factory=list)
    bitmaps: list[rle.Rle] = field(default_factory=list)
    lines_xy: list[np.ndarray] = field(default_factory=list)


def read_labelme(document: Json, photo_shape: tuple[int, int] | None = None) -> Drawing:
    """The labels in a LabelMe file.

    Args:
        document: The file's JSON.
        photo_shape: The upright photo's (height, width). It goes before a stated size that can
            only be stale.
    """
    drawing = _canvas(document, photo_shape)
    chosen = [flag for flag, is_set in (document.get("flags") or {}).items() if is_set]
    drawing.class_name = category_name(chosen[0]) if len(chosen) == 1 else None
    groups: dict[Any, _Group] = {}
    for number, drawn in enumerate(document["shapes"], start=1):
        with drawing.reading(f"shape {number}"):
            category, group_id = category_name(drawn["label"]), drawn.get("group_id")
            is_alone = group_id is None or category == BACKGROUND
            key = number if is_alone else (category, group_id)
            group = groups.get(key) or _Group(f"shape {number}", category, group_id)
            _add_shape(group, drawn, drawing.shape)
            groups[key] = group
    places_of_group: dict[Any, list[int]] = defaultdict(list)
    cuts = []
    for group in groups.values():
        first = len(drawing.instances)
        drawing.add(
            group.what,
            group.category,
            polygons_xy=group.polygons_xy,
            bitmaps=group.bitmaps,
            lines_xy=group.lines_xy,
        )
        if group.category == BACKGROUND:
            cuts += [(cut.pixels, group.group_id, first) for cut in drawing.instances[first:]]
            del drawing.instances[first:]
        places_of_group[group.group_id] += range(first, len(drawing.instances))
    for pixels, group_id, earlier_count in cuts:
        for place in range(earlier_count) if group_id is None else places_of_group[group_id]:
            whole = drawing.instances[place]
            if not whole.lines_xy and (rest := rle.without(whole.pixels, pixels)) != whole.pixels:
                drawing.instances[place] = replace(whole, pixels=rest, polygons=None)
    drawing.instances = [kept for kept in drawing.instances if rle.area_px(kept.pixels)]
    return drawing


def embedded_photo(document: Json) -> bytes | None:
    """The bytes of the photo inside a LabelMe `document`, if it holds one."""
    return base64.b64decode(data) if (data := document.get("imageData")) else None


def labelme_bytes(path: Path, drawing: Drawing, photo: Path) -> bytes:
    """A LabelMe file, with polygons where they hold a defect well, and else exact bitmaps.

    Args:
        path: Where the file will lie.
        drawing: The labels. Each connected defect and each line becomes a shape.
        photo: The photo, which the file names relative to itself.
    """
    shapes: list[Json] = []
    for category, mask in drawing.masks.items():
        for corner_xy, region in _cropped_regions(mask):
            if (rings_xy := outline(region)) is None:
                png = cv2.imencode(".png", region.view(np.uint8))[1]
                box_xy = corner_xy + np.array([(0, 0), np.subtract(region.shape[::-1], 1)])
                bitmap = {"mask": base64.b64encode(png.data).decode("ascii")}
                shapes.append(_shape(category, "mask", box_xy) | bitmap)
                continue
            group = {"group_id": len(shapes) + 1 if len(rings_xy) > 1 else None}
            shapes += [
                _shape(BACKGROUND if is_hole else category, "polygon", ring_xy + corner_xy) | group
                for is_hole, ring_xy in enumerate(rings_xy)
            ]
    for category, points_xy in drawing.lines:
        shapes.append(
            _shape(category, "linestrip" if len(points_xy) > 1 else "point", points_xy + 0.5)
        )
    document: Json = {
        "version": _FORMAT_VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": path_from(path.resolve().parent, photo),
        "imageData": None,
        "imageHeight": drawing.shape[0],
        "imageWidth": drawing.shape[1],
    }
    document[DRAFT_KEY] = read_labelme(document).areas
    return json.dumps(document).encode()


def _canvas(document: Json, photo_shape: tuple[int, int] | None) -> Drawing:
    if photo_shape and not (document.get("imageHeight") and document.get("imageWidth")):
        return Drawing(photo_shape)  # old versions state no size
    height, width = stated = int(document["imageHeight"]), int(document["imageWidth"])
    if photo_shape is None or photo_shape == stated:
        return Drawing(stated)
    # A photo of the same proportions may have been resized or turned since it was labelled.
    is_scaled_copy = abs(min(photo_shape) * max(stated) / max(photo_shape) - min(stated)) <= (
        1 + max(stated) / max(photo_shape)
    )
    if is_scaled_copy or any(
        (checked_points(drawn["points"], stated) > np.add(photo_shape[::-1], 1)).any()
        for drawn in document["shapes"]
    ):
        return Drawing(stated)
    remark = (
        f"it states {width}x{height} px, but its photo is {photo_shape[1]}x{photo_shape[0]}. The "
        "shapes fit the photo, so its size is used. See that they lie right, and correct the size."
    )
    return Drawing(photo_shape, remarks=[remark])


def _add_shape(group: _Group, drawn: Json, shape: tuple[int, int]) -> None:
    kind, points_xy = drawn.get("shape_type") or "polygon", checked_points(drawn["points"], shape)
    if kind == "mask":
        group.bitmaps.append(_bitmap(drawn["mask"], points_xy, shape))
    elif kind in ("point", "points"):
        group.lines_xy += list(points_xy[:, None])
    elif kind in ("line", "linestrip"):
        group.lines_xy.append(points_xy)
    elif kind == "rectangle" and len(points_xy) == 2:
        (x0, y0), (x1, y1) = points_xy
        group.polygons_xy.append(np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
    elif kind == "circle" and len(points_xy) == 2:
        centre_xy, rim_xy = points_xy
        ring_xy = np.column_stack([np.cos(_CIRCLE_TURNS), np.sin(_CIRCLE_TURNS)])
        group.polygons_xy.append(np.round(centre_xy + np.hypot(*(rim_xy - centre_xy)) * ring_xy, 2))
    elif kind == "polygon" or (kind in ("rectangle", "oriented_rectangle") and len(points_xy) == 4):
        group.polygons_xy.append(points_xy)
    else:
        raise ValueError(f"a shape of type {kind!r} with {len(points_xy)} points is not known")


def _bitmap(encoded: str, box_xy: np.ndarray, shape: tuple[int, int]) -> rle.Rle:
    """It sits at its box's top left corner, which may be fractional or off the image."""
    try:
        patch = np.atleast_3d(read_mask_values(io.BytesIO(base64.b64decode(encoded)))).any(axis=2)
    except CrackkitError as error:
        raise ValueError("a mask shape does not hold a readable PNG") from error
    left, top = np.rint(box_xy.min(axis=0)).astype(int)
    return rle.from_patch(np.asarray(patch), left, top, shape)


def _cropped_regions(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each connected region's top left corner, and the region alone in its box."""
    regions = find_regions(mask)
    order = np.argsort(regions.region_of_run, kind="stable")
    runs_of_region = np.split(order, np.bincount(regions.region_of_run).cumsum())[:-1]
    for runs, (left, top, width, height) in zip(runs_of_region, regions.boxes_xywh(), strict=True):
        region = np.zeros((height, width), bool)
        starts = (regions.rows[runs] - top) * width + regions.lefts[runs] - left
        region.put(ranges(starts, regions.rights[runs] - regions.lefts[runs]), True)
        yield np.array([left, top]), region


def _shape(label: str, kind: str, points_xy: np.ndarray) -> Json:
    return {
        "label": label,
        "points": points_xy.astype(float).tolist(),
        "group_id": None,
        "description": "",
        "shape_type": kind,
        "flags": {},
        "mask": None,
    }
