"""An image's measurements as rows of the tables and as data in the journal, and back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from decimal import Decimal
from operator import attrgetter
from typing import Any

from crackkit.measure.results import DEFECT_COLUMNS, PROFILE_COLUMNS, Branch, Defect, Sizes
from crackkit.report.survey_page import Shown, profile_sketch
from crackkit.results import ImageResult, Verdict
from crackkit.survey.folder import Record
from crackkit.survey.jobs import Rows

_PLACE = ["latitude", "longitude"]
_SIZES = [field.name for field in fields(Sizes)]
_BRANCH = ["defect_id", "branch_id", *_SIZES]
_IMAGE = [
    "width_px",
    "height_px",
    "mm_per_px",
    "scale_source",
    "overlay",
    "quality",
    *_PLACE,
    "crs",
]


def table_columns(*, profiles: bool, verdicts: bool) -> dict[str, list[str]]:
    tables = {
        "images": ["defects", *ImageResult("").totals(), *_IMAGE],
        "defects": DEFECT_COLUMNS,
        "branches": _BRANCH,
    }
    if profiles:
        tables["profiles"] = ["defect_id", "branch_id", *PROFILE_COLUMNS]
    if verdicts:
        tables["verdicts"] = [field.name for field in fields(Verdict)]
    return tables


def table_rows(image: ImageResult, branches: Sequence[Branch], *, profiles: bool) -> Rows:
    stations = ([b.defect_id, b.branch_id, *row] for b in branches for row in b.profile.tolist())
    return {
        "images": [[len(image.defects), *image.totals().values(), *next(_cells([image], _IMAGE))]],
        "defects": _cells(image.defects, DEFECT_COLUMNS),
        "branches": map(attrgetter(*_BRANCH), branches),
        "profiles": stations if profiles else (),
        "verdicts": map(astuple, image.verdicts),
    }


def stored(image: ImageResult, branches: Sequence[Branch], extras: dict[str, Any]) -> Any:
    branches_of = defaultdict(list)
    for branch in branches:
        branches_of[branch.defect_id].append(branch)
    cracks = (defect for defect in image.defects if defect.defect_id in branches_of)
    profiles = {d.defect_id: profile_sketch(d, branches_of[d.defect_id]) for d in cracks}
    return {
        "image": {name: getattr(image, name) for name in _IMAGE},
        "defects": list(map(attrgetter(*DEFECT_COLUMNS), image.defects)),
        "verdicts": list(map(astuple, image.verdicts)),
        "page": extras | {"profiles": profiles},
    }


def restored(record: Record) -> Shown:
    if record.error is not None:
        return ImageResult(record.name, record.error), {}
    data = record.data
    defects = [Defect(**dict(zip(DEFECT_COLUMNS, row, strict=True))) for row in data["defects"]]
    verdicts = [Verdict(*row) for row in data["verdicts"]]
    image = ImageResult(record.name, defects=defects, verdicts=verdicts, **data["image"])
    return image, data["page"]


def _cells(things: Sequence[Any], names: list[str]) -> Iterator[list[Any]]:
    """Six digits, which other numbers get, would put a position metres off."""
    first = names.index(_PLACE[0])
    for row in map(list, map(attrgetter(*names), things)):
        if row[first] is not None:
            row[first : first + 2] = (Decimal(f"{at:.8f}") for at in row[first : first + 2])
        yield row
