"""LabelMe's JSON files, read and written without LabelMe."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from crackkit.formats.coco import path_from
from crackkit.formats.drawing import BACKGROUND, Drawing, ShapeGroup, draw_groups
from crackkit.formats.labels import Json, category_name, checked_points, placed_png
from crackkit.formats.outlines import outline
from crackkit.formats.shapes import ellipse_xy, rectangle_xy
from crackkit.structures.regions import find_regions, ranges

FORMAT = "LabelMe"
# What the shapes covered when they were written, so that a person's changes can be told later.
DRAFT_KEY = "crackkit_draft"

_FORMAT_VERSION = "7.9.1"


def read_labelme(document: Json, photo_shape: tuple[int, int] | None = None) -> Drawing:
    """The labels in a LabelMe file.

    Args:
        document: The file's JSON.
        photo_shape: The upright photo's (height, width). It goes before a stated size that can
            only be stale.
    """
    drawing = _canvas(document, photo_shape)
    drawing.tag([flag for flag, is_set in (document.get("flags") or {}).items() if is_set])
    groups: dict[Any, ShapeGroup] = {}
    for number, drawn in enumerate(document["shapes"], start=1):
        with drawing.reading(f"shape {number}"):
            category, group_id = category_name(drawn["label"]), drawn.get("group_id")
            is_alone = group_id is None or category == BACKGROUND
            key = number if is_alone else (category, group_id)
            group = groups.get(key) or ShapeGroup(f"shape {number}", category, group_id)
            _add_shape(group, drawn, drawing.shape)
            groups[key] = group
    draw_groups(drawing, groups.values())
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


def _add_shape(group: ShapeGroup, drawn: Json, shape: tuple[int, int]) -> None:
    kind, points_xy = drawn.get("shape_type") or "polygon", checked_points(drawn["points"], shape)
    if kind == "mask":
        png = base64.b64decode(drawn["mask"])
        group.bitmaps.append(placed_png(png, points_xy.min(axis=0), shape))
    elif kind in ("point", "points"):
        group.lines_xy += list(points_xy[:, None])
    elif kind in ("line", "linestrip"):
        group.lines_xy.append(points_xy)
    elif kind == "rectangle" and len(points_xy) == 2:
        group.polygons_xy.append(rectangle_xy(*points_xy))
    elif kind == "circle" and len(points_xy) == 2:
        centre_xy, rim_xy = points_xy
        group.polygons_xy.append(ellipse_xy(centre_xy, np.hypot(*(rim_xy - centre_xy))))
    elif kind == "polygon" or (kind in ("rectangle", "oriented_rectangle") and len(points_xy) == 4):
        group.polygons_xy.append(points_xy)
    else:
        raise ValueError(f"a shape of type {kind!r} with {len(points_xy)} points is not known")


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
