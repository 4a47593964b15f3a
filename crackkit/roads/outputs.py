"""The tables, the map and the page of a road's sections."""

import base64
import hashlib
import json
from dataclasses import astuple, fields
from decimal import Decimal
from pathlib import Path
from typing import Any

from crackkit.io.csv_files import Table
from crackkit.outputs.details import read_details
from crackkit.outputs.page import as_url, write_page
from crackkit.outputs.tables import save_tables
from crackkit.roads import indices, wording
from crackkit.roads.layout import TOP_VIEWS_FOLDER
from crackkit.roads.sections import Road, Section, Unseen, read_road
from crackkit.store.files import result_path
from crackkit.store.folder import ResultFolder

_COLUMNS = [field.name for field in fields(Section) if field.name != "line"]
_DEGREE_DECIMALS = 7


def write_road(folder: ResultFolder) -> Road:
    """Write sections.csv, unseen.csv, sections.geojson and road.html from the store."""
    road = read_road(folder)
    sections, unseen = Table(_COLUMNS), Table([field.name for field in fields(Unseen)])
    sections.add(_exact(_row(section).values()) for section in road.sections)
    unseen.add(_exact(astuple(own)) for own in road.unseen)
    save_tables(folder, {"sections": sections, "unseen": unseen})
    features = [_feature(section) for section in road.sections]
    collection = {"type": "FeatureCollection", "features": features}
    folder.files.write({"sections.geojson": json.dumps(collection).encode()})

    script = Path(__file__).with_name("road.js").read_text(encoding="utf-8")
    ratings = {"astm": list(indices.ASTM_RATINGS), "jtg": list(indices.JTG_RATINGS)}
    with folder.files.writing("road.html") as scratch:
        write_page(
            scratch,
            Path(__file__).with_name("road.html.jinja"),
            road=road,
            details=read_details(folder.path),
            summary=wording.summary(road),
            data={
                "ratings": ratings,
                "sections": [_for_page(section) for section in road.sections],
                "unseen": [[own.start_m, own.end_m] for own in road.unseen],
            },
            script=script,
            script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    return road


def _row(section: Section) -> dict[str, Any]:
    row = {column: getattr(section, column) for column in _COLUMNS}
    return row | {"top_views": " ".join(top_view.name for top_view in section.top_views)}


def _exact(cells: Any) -> list[Any]:
    """A table gives a float six digits, which are too few for a chainage or a position."""
    return [Decimal(repr(round(c, _DEGREE_DECIMALS))) if isinstance(c, float) else c for c in cells]


def _line(section: Section) -> list[list[float]]:
    return [[round(at, _DEGREE_DECIMALS) for at in place[::-1]] for place in section.line]


def _feature(section: Section) -> dict[str, Any]:
    line = {"type": "LineString", "coordinates": _line(section)} if section.line[1:] else None
    return {"type": "Feature", "geometry": line, "properties": _row(section)}


def _for_page(section: Section) -> dict[str, Any]:
    pictures = [
        [
            as_url(result_path("overlays", own.name, ".jpg")),
            as_url(f"{TOP_VIEWS_FOLDER}/{own.name}"),
        ]
        for own in section.top_views
    ]
    frames = {s.frame: as_url(s.picture) for own in section.top_views for s in own.strips}
    row = {column: value for column, value in _row(section).items() if value is not None}
    return row | {"line": _line(section), "top_views": pictures, "frames": list(frames.items())}
