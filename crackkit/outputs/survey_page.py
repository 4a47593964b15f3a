"""report.html of `inspect` and `measure`. Its script draws a screenful at a time."""

import base64
import bisect
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crackkit.outputs import wording
from crackkit.outputs.colours import WidthClasses, category_rgb, css, widthless_kind
from crackkit.outputs.details import ReportDetails, logo_png
from crackkit.outputs.marks import CLOSE_UP_PX, largest
from crackkit.outputs.overlap_maps import MOST_MAPS_SHOWN, overlap_maps
from crackkit.outputs.overview import Overview
from crackkit.outputs.page import as_url, write_page
from crackkit.outputs.results import restored
from crackkit.store.folder import ResultFolder
from crackkit.structures.defects import Defect

TEMPLATE = Path(__file__).with_name("report.html.jinja")

_SCRIPTS = "data", "cells", "profile", "viewer", "lists", "filters"  # each uses those before it
# In the page, shared among the images; the tables hold them all.
_MOST_DEFECTS, _MOST_POSSIBLE = 150_000, 50_000


def write_report(folder: ResultFolder, overview: Overview, details: ReportDetails) -> None:
    """Write it from the stored results, which must be up to date."""
    paths = (Path(__file__).with_name("scripts") / f"{name}.js" for name in _SCRIPTS)
    script = '"use strict";\n' + "\n".join(path.read_text(encoding="utf-8") for path in paths)
    logo = details.logo and base64.b64encode(logo_png(folder.path / details.logo)).decode()
    with folder.files.writing("report.html") as scratch:
        write_page(
            scratch,
            TEMPLATE,
            overview=overview,
            details=details,
            logo=logo,
            wording=wording,
            maps=overlap_maps(folder),
            most_maps=MOST_MAPS_SHOWN,
            set_up=_set_up(overview),
            images=_page_data(folder, overview),
            script=script,
            script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def _set_up(overview: Overview) -> dict[str, Any]:
    widths, widest = overview.greatest_widths, overview.totals.widest
    return {
        "unit": overview.totals.unit,
        "closeUpPx": CLOSE_UP_PX,
        "widest": widest and [widest[0].image, widest[1].defect_id],
        "greatestWidths": {unit: _short(width) for unit, width in widths.items()},
        "classes": {unit: _legend(overview.classes[unit]) for unit in sorted(widths)},
        "stretchColours": {u: list(map(css, overview.classes[u].stretch_colours)) for u in widths},
        "categories": [[name, css(category_rgb(name))] for name in sorted(overview.widthless)],
    }


def _legend(classes: WidthClasses) -> list[dict[str, Any]]:
    columns = classes.names, classes.bands, classes.colours, [*classes.limits, None]
    return [
        {"name": name, "brief": brief, "colour": css(rgb), "upTo": limit}
        for name, brief, rgb, limit in zip(*columns, strict=True)
    ]


def _most_per_image(counts: Counter[int], most_in_all: int) -> int:
    def listed(most: int) -> int:
        return sum(min(count, most) * images for count, images in counts.items())

    return max(bisect.bisect_right(range(most_in_all + 1), most_in_all, key=listed) - 1, 3)


def _page_data(folder: ResultFolder, overview: Overview) -> Iterator[dict[str, Any]]:
    most = _most_per_image(overview.defect_counts, _MOST_DEFECTS)
    most_possible = _most_per_image(overview.possible_counts, _MOST_POSSIBLE)
    old_pictures = set(overview.totals.old_pictures)
    for row in folder.database.results():
        image, extras = restored(*row)
        if image.error is not None or image.overlay is None:
            continue
        classes, close_ups = overview.classes[image.unit], extras["close_ups"]
        yield {
            "name": image.image,
            "caption": wording.image_caption(image, has_old_picture=image.image in old_pictures),
            "overlay": as_url(image.overlay),
            "closeUps": close_ups and [as_url(close_ups[0]), close_ups[1]],
            "maps": [[as_url(path), title] for path, title in extras["maps"]],
            "size": [image.width_px, image.height_px],
            "unit": image.unit,
            "quality": image.quality,
            "isChecked": image.checked,
            "counts": {"defects": len(image.defects), "possible": len(image.possible)},
            "defects": [
                _cells(defect, classes, extras["profiles"].get(str(defect.defect_id)))
                for defect in largest(image.defects, most)
            ],
            "possible": [_cells(d, classes, None) for d in largest(image.possible, most_possible)],
        }


def _cells(defect: Defect, classes: WidthClasses, sketch: Any) -> list[Any]:
    """In the order of DEFECT_FIELDS in data.js."""
    unit, is_shared = classes.unit, defect.photo_count > 1
    sizes = (
        *(f"length_{unit}", f"mean_width_{unit}", f"max_width_{unit}"),
        *(f"{which}_width_uncertainty_{unit}" for which in ("mean", "max")),
        *(f"break_out_width_{unit}", f"max_caliper_{unit}", f"min_caliper_{unit}"),
        *("confidence", "gauge_mm"),
    )
    return [
        defect.defect_id,
        wording.kind_of(defect),
        widthless_kind(defect),
        classes.number_of(defect),
        _short(defect.area(unit)),
        *(_short(getattr(defect, name)) for name in sizes),
        int(bool(defect.width_is_upper_bound)),
        int(defect.cut_by_edge),
        int(defect.origin == "person"),
        defect.width_source,
        defect.quality,
        defect.note,
        defect.unique_id if is_shared else None,
        _short(getattr(defect, f"unique_length_{unit}")) if is_shared else None,
        wording.repeat_note(defect, unit),
        *(round(at) for at in defect.marked_xy()),
        sketch,
    ]


def _short(value: float | None) -> float | None:
    return None if value is None or value != value else float(f"{value:.5g}")
