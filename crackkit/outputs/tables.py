"""The CSV tables of `inspect` and `measure`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from decimal import Decimal
from operator import attrgetter
from typing import Any

from crackkit.io.csv_files import Table
from crackkit.outputs.results import (
    BAND_COLUMNS,
    BRANCH_COLUMNS,
    IMAGE_COLUMNS,
    OVERLAP_COLUMNS,
    defect_row,
    restored,
)
from crackkit.outputs.settings import OutputSettings
from crackkit.outputs.sized import size_image
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder
from crackkit.structures.defects import DEFECT_COLUMNS, PROFILE_COLUMNS, WidthBasis
from crackkit.structures.records import ImageRecord
from crackkit.structures.results import ImageResult, Verdict

STATUS_COLUMNS = ["image", "status", "error"]  # with which every command's images.csv starts

_READINGS = [basis.name.lower() for basis in WidthBasis]
_TOTALS = ["defects", *ImageResult("").totals()]
_OF_OVERLAPS = [*ImageResult("").unique_totals(), *OVERLAP_COLUMNS]
_HEADERS = {
    "images": [*STATUS_COLUMNS, *_TOTALS, *IMAGE_COLUMNS, "possible", *_OF_OVERLAPS],
    "defects": ["image", *DEFECT_COLUMNS],
    "possible": ["image", *DEFECT_COLUMNS],
    "branches": ["image", *BRANCH_COLUMNS],
    "bands": ["image", *BAND_COLUMNS],
    "profiles": ["image", "defect_id", "branch_id", *PROFILE_COLUMNS, "reading"],
    "verdicts": ["image", *(field.name for field in fields(Verdict))],
}


def write_tables(folder: ResultFolder, settings: OutputSettings) -> None:
    """Write them from the stored results, which must be up to date."""
    tables = {k: Table(header) for k, header in _HEADERS.items() if f"{k}.csv" in settings.names()}
    for entry, stored in folder.database.results():
        rows: dict[str, Iterable[Sequence[Any]]]
        if entry.error is not None:
            rows = {
                "images": [[None] * (len(_HEADERS["images"]) - len(STATUS_COLUMNS))],
                "verdicts": [[name, None, None, None] for name in settings.mask_values or ()],
            }
        else:
            image, _ = restored(entry, stored)
            (facts,) = _with_positions([[getattr(image, k) for k in IMAGE_COLUMNS]], IMAGE_COLUMNS)
            rows = {"bands": map(attrgetter(*BAND_COLUMNS), image.bands)}
            rows["verdicts"] = stored["verdicts"]
            rows["branches"] = json.loads(stored["branches"])
            cells = [len(image.defects), *image.totals().values(), *facts, len(image.possible)]
            cells += [*image.unique_totals().values(), *attrgetter(*OVERLAP_COLUMNS)(image)]
            rows["images"] = [cells]
            for name, defects in (("defects", image.defects), ("possible", image.possible)):
                rows[name] = _with_positions([list(defect_row(d)) for d in defects], DEFECT_COLUMNS)
            if settings.profiles and (record := folder.database.record(entry.name)):
                rows["profiles"] = _stations(record, settings)
        for name, table in tables.items():
            table.add(
                rows.get(name, ()), *(status_cells(entry) if name == "images" else [entry.name])
            )
    save_tables(folder, tables)


def status_cells(entry: Entry) -> list[str | None]:
    """An image's cells of `STATUS_COLUMNS`."""
    return [entry.name, "ok" if entry.error is None else "error", entry.error]


def save_tables(folder: ResultFolder, tables: Mapping[str, Table]) -> None:
    """Write each as NAME.csv, unless the user has changed the file that is there."""
    for name, table in tables.items():
        with folder.files.writing(f"{name}.csv") as scratch:
            table.save(scratch)


def _stations(record: ImageRecord, settings: OutputSettings) -> Iterator[list[Any]]:
    for branch in size_image(record, settings).branches:
        for row, basis in zip(branch.profile.tolist(), branch.readings.tolist(), strict=True):
            yield [branch.defect_id, branch.branch_id, *row, _READINGS[basis]]


def _with_positions(rows: list[list[Any]], columns: list[str]) -> list[list[Any]]:
    """Six digits, which other numbers get, would put a position metres off."""
    first = columns.index("latitude")
    for row in rows:
        if row[first] is not None:
            row[first : first + 2] = (Decimal(f"{at:.8f}") for at in row[first : first + 2])
    return rows
