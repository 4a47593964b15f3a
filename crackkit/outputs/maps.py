"""An orthomosaic's defects for GIS and CAD: GeoJSON and DXF."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from crackkit.outputs.cad import Drawing, moved, shapes_of
from crackkit.outputs.sized import SizedImage
from crackkit.structures.defects import DEFECT_COLUMNS, Defect

if TYPE_CHECKING:
    from crackkit.scales.georeference import Georeference

_DEGREE_DECIMALS = 9  # a tenth of a millimetre


def map_files(image: SizedImage, place: "Georeference") -> dict[str, bytes]:
    """Each file's content, by the ending of its name."""
    shapes, crs, defects = shapes_of(image), place.cad_crs, image.result.defects
    drawing = Drawing(crs.units_factor[1], crs.to_string())
    drawing.add_defects(image, shapes, place.to_cad)
    files = {".dxf": drawing.to_bytes()}
    if place.is_on_earth:
        lines_deg, rings_deg = (moved(own, place.to_degrees) for own in shapes)
        polygons = ([_wound(ring, k == 0) for k, ring in enumerate(rings)] for rings in rings_deg)
        files[".centrelines.geojson"] = _geojson(defects, lines_deg, "MultiLineString")
        files[".outlines.geojson"] = _geojson(defects, polygons, "Polygon")
    return files


def _wound(ring: np.ndarray, is_outer: bool) -> np.ndarray:
    """Closed, and anticlockwise unless it is a hole, as GeoJSON asks."""
    ring = np.vstack([ring, ring[:1]])
    x, y = (ring - ring[0]).T
    return ring if (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == is_outer else ring[::-1]


def _geojson(defects: Sequence[Defect], shapes: Iterator[list[np.ndarray]], kind: str) -> bytes:
    text, separator = io.BytesIO(), b"\n"
    text.write(b'{"type":"FeatureCollection","features":[')
    for defect, parts in zip(defects, shapes, strict=True):
        if parts:
            coordinates = [part.round(_DEGREE_DECIMALS).tolist() for part in parts]
            feature = {
                "type": "Feature",
                "properties": {
                    name: _short(name, getattr(defect, name)) for name in DEFECT_COLUMNS
                },
                "geometry": {"type": kind, "coordinates": coordinates},
            }
            text.write(separator + json.dumps(feature, separators=(",", ":")).encode())
            separator = b",\n"
    text.write(b"\n]}\n")
    return text.getvalue()


def _short(name: str, value: Any) -> Any:
    if not isinstance(value, float) or name in ("latitude", "longitude"):
        return value
    return float(f"{value:.6g}") if value == value else None
