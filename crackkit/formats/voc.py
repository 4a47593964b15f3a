"""Pascal VOC: an XML file of boxes for each photo."""

from functools import partial
from pathlib import PurePath
from xml.etree.ElementTree import Element

import numpy as np

from crackkit.formats.drawing import Drawing
from crackkit.formats.labels import category_name, checked_points
from crackkit.formats.listing import ListedPhoto, Listing, Shape, known, stated_shape
from crackkit.formats.shapes import rectangle_xy

FORMAT = "Pascal VOC"


def list_voc(root: Element, path: PurePath) -> Listing | None:
    """The photo that the XML file with this `root` at `path` labels, or None if it is not VOC."""
    if root.tag != "annotation" or all(root.find(tag) is None for tag in ("size", "object")):
        return None
    shape = stated_shape(root.findtext("size/height"), root.findtext("size/width"))
    # Files are renamed with their photos, and the name inside is then stale.
    suffix = PurePath((root.findtext("filename") or "").strip()).suffix or ".jpg"
    name = path.stem if path.stem.endswith(suffix) else path.stem + suffix
    return Listing(FORMAT, [ListedPhoto(name, partial(_drawing, root, shape), shape)])


def _drawing(root: Element, stated: Shape | None, photo_shape: Shape | None) -> Drawing:
    drawing = Drawing(known(stated or photo_shape))
    for number, drawn in enumerate(root.iterfind(".//object"), start=1):
        with drawing.reading(what := f"object {number}"):
            sides = [drawn.findtext(f"bndbox/{key}") for key in ("xmin", "ymin", "xmax", "ymax")]
            if None in sides:
                raise ValueError("it has no whole bndbox")
            first_xy, last_xy = checked_points(np.array(sides, float), drawing.shape)
            corners_xy = rectangle_xy(first_xy - 1, last_xy)  # pixels count from 1
            drawing.add_box(what, category_name(drawn.findtext("name")), corners_xy)
    return drawing
