"""An image's sizes as the database keeps them, so that tables and pages need no measuring."""

import json
from dataclasses import astuple, fields
from operator import attrgetter
from typing import Any

from crackkit.outputs.profiles import profile_sketches
from crackkit.outputs.sized import SizedImage
from crackkit.store.database import Entry
from crackkit.structures.defects import DEFECT_COLUMNS, BandLength, Defect, Sizes
from crackkit.structures.results import ImageResult, Verdict
from crackkit.structures.sharing import row_name

BAND_COLUMNS = [field.name for field in fields(BandLength)]
BRANCH_COLUMNS = ["defect_id", "branch_id", *(field.name for field in fields(Sizes)), "quality"]
IMAGE_COLUMNS = [
    *("width_px", "height_px", "mm_per_px", "scale_source", "overlay", "quality"),
    *("latitude", "longitude", "crs", "scale_uncertainty_percent", "taken"),
    *("checked", "excluded_percent"),
]
OVERLAP_COLUMNS = ["overlap_group", "scale_from"]

# An image, and what only its report needs of it: `profiles`, `close_ups` and `maps`.
Shown = tuple[ImageResult, dict[str, Any]]

defect_row = attrgetter(*DEFECT_COLUMNS)


def stored_result(image: SizedImage, links: dict[str, Any]) -> dict[str, Any]:
    """As JSON can hold it. `links` names the image's `close_ups` and `maps` for the page."""
    result = image.result
    profiles = profile_sketches(result.defects, image.branches, image.classes)
    if migrated := image.record.migrated:
        old = migrated["page"]["profiles"]
        ids = (str(f.defect_id) for f in image.findings if f.reported)
        profiles |= {defect_id: old[defect_id] for defect_id in ids if defect_id in old}
    return {
        "image": {name: getattr(result, name) for name in (*IMAGE_COLUMNS, *OVERLAP_COLUMNS)},
        "defects": list(map(defect_row, result.defects)),
        "possible": list(map(defect_row, result.possible)),
        # As text, since they are most of it and only one table reads them.
        "branches": json.dumps(list(map(attrgetter(*BRANCH_COLUMNS), image.branches))),
        "bands": list(map(attrgetter(*BAND_COLUMNS), result.bands)),
        "verdicts": list(map(astuple, result.verdicts)),
        "page": links | {"profiles": profiles},
    }


def restored(entry: Entry, stored: Any) -> Shown:
    """The reverse of `stored_result`, but for the branches: the image, and the page's extras."""
    if entry.error is not None:
        return ImageResult(entry.name, entry.error), {}
    image = ImageResult(
        entry.name,
        defects=_defects(stored["defects"]),
        possible=_defects(stored.get("possible", [])),
        verdicts=[Verdict(*row) for row in stored["verdicts"]],
        bands=[BandLength(*row[:4], *row[-2:]) for row in stored["bands"]],
        **stored["image"],
    )
    if "overlap_group" not in stored["image"]:  # up to release 0.5.0, every row counted whole
        for defect in (*image.defects, *image.possible):
            defect.unique_id = row_name(entry.name, defect.defect_id)
        for defect in image.defects:
            defect.count_part(1)
    return image, stored["page"]


def is_of_old_layout(stored: Any) -> bool:
    """Whether release 0.4.0 stored it. It can be read, but its width profiles are coarser."""
    return "possible" not in stored


def _defects(rows: list[list[Any]]) -> list[Defect]:
    # An earlier release's rows lack the last columns.
    return [Defect(**dict(zip(DEFECT_COLUMNS, row, strict=False))) for row in rows]
