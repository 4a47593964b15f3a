"""CVAT's own XML, as "CVAT for images 1.1" exports it."""

from collections import defaultdict
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from crackkit.formats import rle
from crackkit.formats.drawing import BACKGROUND, Drawing, ShapeGroup, draw_groups
from crackkit.formats.labels import category_name, checked_points
from crackkit.formats.listing import ListedPhoto, Listing, Shape, known, stated_shape
from crackkit.formats.shapes import ellipse_xy, rectangle_xy, turned_xy

FORMAT = "CVAT"

_BACKGROUND_LABEL = "background"  # CVAT's own masks are erased where it lies on top


def list_cvat(root: Element) -> Listing | None:
    """The photos in the XML file with this `root`, or None if it is not CVAT's."""
    if root.tag != "annotations" or all(root.find(tag) is None for tag in ("meta", "image")):
        return None
    if root.find("track") is not None:
        fault = 'it holds the tracks of "CVAT for video". Export it as "CVAT for images".'
        return Listing(FORMAT, [], faults=[fault])
    photos = []
    for image in root.iterfind("image"):
        shape = stated_shape(image.get("height"), image.get("width"))
        parse = partial(_drawing, image, shape)
        photos.append(ListedPhoto(image.attrib["name"], parse, shape, image.get("subset")))
    names = [category_name(name.text) for name in root.iterfind("meta/*/labels/label/name")]
    return Listing(FORMAT, photos, [name for name in names if name != _BACKGROUND_LABEL])


def _drawing(image: Element, stated: Shape | None, photo_shape: Shape | None) -> Drawing:
    drawing = Drawing(known(stated or photo_shape))
    drawing.tag([tag.attrib["label"] for tag in image.iterfind("tag")])
    layers: dict[int, dict[object, ShapeGroup]] = defaultdict(dict)
    for number, drawn in enumerate((own for own in image if own.tag != "tag"), start=1):
        with drawing.reading(what := f"{drawn.tag} {number} of {image.get('name')}"):
            category, group_id = category_name(drawn.get("label")), drawn.get("group_id")
            if category == _BACKGROUND_LABEL:
                category, group_id = BACKGROUND, None
            if drawn.tag == "box":
                drawing.add_box(what, category, _box_xy(drawn, drawing.shape))
                continue
            groups = layers[int(drawn.get("z_order", 0))]
            key = number if group_id in (None, "0") else (category, group_id)
            group = groups.get(key) or ShapeGroup(what, category)
            _add_shape(group, drawn, drawing.shape)
            groups[key] = group
    draw_groups(drawing, [group for z in sorted(layers) for group in layers[z].values()])
    return drawing


def _add_shape(group: ShapeGroup, drawn: Element, shape: Shape) -> None:
    if drawn.tag == "mask":
        group.bitmaps.append(_bitmap(drawn, shape))
    elif drawn.tag == "ellipse":
        centre_xy, radii_xy = _numbers(drawn, "cx", "cy"), _numbers(drawn, "rx", "ry")
        ring_xy = ellipse_xy(centre_xy, radii_xy, float(drawn.get("rotation", 0)))
        group.polygons_xy.append(checked_points(ring_xy, shape))
    elif drawn.tag in ("polygon", "polyline", "points"):
        pairs = [pair.split(",") for pair in drawn.attrib["points"].split(";")]
        points_xy = checked_points(pairs, shape)
        if drawn.tag == "polygon":
            group.polygons_xy.append(points_xy)
        else:
            group.lines_xy += [points_xy] if drawn.tag == "polyline" else list(points_xy[:, None])
    else:
        raise ValueError(f"a shape of type {drawn.tag!r} is not known")


def _box_xy(drawn: Element, shape: Shape) -> np.ndarray:
    level_xy = rectangle_xy(_numbers(drawn, "xtl", "ytl"), _numbers(drawn, "xbr", "ybr"))
    corners_xy = turned_xy(level_xy, level_xy.mean(axis=0), float(drawn.get("rotation", 0)))
    return checked_points(corners_xy, shape)


def _bitmap(drawn: Element, shape: Shape) -> rle.Rle:
    """Its runs go along the rows of its box, and the first is of background."""
    left, top, width, height = (
        int(drawn.attrib[key]) for key in ("left", "top", "width", "height")
    )
    counts = np.array(drawn.attrib["rle"].split(","), np.int64)
    # Some exports state a box that is one pixel short each way.
    if counts.sum() == (width + 1) * (height + 1):
        width, height = width + 1, height + 1
    if counts.sum() != width * height or width * height > 4 * shape[0] * shape[1]:
        raise ValueError("a mask's runs do not fit its box")
    patch = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(height, width)
    return rle.from_patch(patch, left, top, shape)


def _numbers(drawn: Element, *keys: str) -> list[float]:
    return [float(drawn.attrib[key]) for key in keys]
