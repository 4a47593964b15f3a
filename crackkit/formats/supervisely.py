"""Supervisely's JSON: `ann/NAME.json` for each photo in `img/`. Points name whole pixels."""

import base64
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from crackkit.formats import rle
from crackkit.formats.drawing import Drawing
from crackkit.formats.folder_names import split_of
from crackkit.formats.labels import Json, category_name, checked_points, placed_png
from crackkit.formats.listing import ListedPhoto, Listing, Shape, known, stated_shape
from crackkit.formats.shapes import pixels_of, rectangle_xy

FORMAT = "Supervisely"

# An export may hold the same labels again, drawn as pictures in these folders.
_PICTURE_FOLDERS = frozenset(["masks_human", "masks_machine", "masks_instances"])
_PNG_START = b"\x89PNG"
_MOST_PNG_BYTES = 100_000_000


def list_supervisely(document: Any, path: PurePath) -> Listing | None:
    """The photo that a JSON `document` at `path` labels, or None if it is not Supervisely's."""
    if not isinstance(document, dict) or not {"size", "objects"} <= document.keys():
        return None
    if "frames" in document or "figures" in document:
        raise ValueError("it labels a video or a volume, and only photos are read")
    shape = stated_shape(document["size"]["height"], document["size"]["width"])
    tags = [tag["name"] if isinstance(tag, dict) else tag for tag in document.get("tags") or []]
    split = next((tag for tag in tags if split_of(f"{tag}/")), None)
    parse = partial(_drawing, document["objects"], [tag for tag in tags if tag != split], shape)
    return Listing(FORMAT, [ListedPhoto(f"../img/{path.stem}", parse, shape, split)])


def without_drawn_labels(images: Mapping[str, Path]) -> dict[str, Path]:
    """An export's `images` by name, less those that only show its labels again."""
    return {n: path for n, path in images.items() if _PICTURE_FOLDERS.isdisjoint(n.split("/"))}


def _drawing(
    objects: list[Json], tags: list[str], stated: Shape | None, photo_shape: Shape | None
) -> Drawing:
    drawing = Drawing(known(stated or photo_shape))
    drawing.tag(tags)
    for number, drawn in enumerate(objects, start=1):
        with drawing.reading(what := f"object {number}"):
            _add(drawing, what, category_name(drawn["classTitle"]), drawn)
    return drawing


def _add(drawing: Drawing, what: str, category: str, drawn: Json) -> None:
    kind = drawn.get("geometryType") or _kind_in_old_export(drawn)
    if kind in ("bitmap", "alpha_mask"):
        png = base64.b64decode(drawn["bitmap"]["data"])
        if not png.startswith(_PNG_START):
            png = zlib.decompressobj().decompress(png, _MOST_PNG_BYTES)
        (corner_xy,) = checked_points(drawn["bitmap"]["origin"], drawing.shape)
        drawing.add(what, category, bitmaps=[placed_png(png, corner_xy, drawing.shape)])
        return
    if kind not in ("polygon", "rectangle", "line", "point"):
        raise ValueError(f"a shape of type {kind!r} is not known")
    rings = [drawn["points"]["exterior"], *(drawn["points"].get("interior") or [])]
    rim_xy, *holes_xy = (pixels_of(checked_points(ring, drawing.shape)) for ring in rings)
    if kind == "polygon":
        pixels = rle.from_pixel_polygon(rim_xy, drawing.shape)
        for hole_xy in holes_xy:
            pixels = rle.without(pixels, rle.from_pixel_polygon(hole_xy, drawing.shape))
        if not rle.area_px(pixels):
            raise ValueError("it covers no pixel of the image")
        drawing.add(what, category, bitmaps=[pixels])
    elif kind == "rectangle":
        drawing.add_box(what, category, rectangle_xy(rim_xy.min(axis=0), rim_xy.max(axis=0) + 1))
    else:
        drawing.add(what, category, lines_xy=[rim_xy + 0.5])


def _kind_in_old_export(drawn: Json) -> str:
    if drawn.get("bitmap"):
        return "bitmap"
    return {1: "point", 2: "rectangle"}.get(len(drawn["points"]["exterior"]), "polygon")
