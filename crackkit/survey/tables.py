"""The CSV files of a result folder."""

import csv
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from crackkit.files import replacing
from crackkit.measure.results import PROFILE_COLUMNS, Defect, Sizes
from crackkit.results import ImageResult
from crackkit.survey.image_work import Outcome

_SIZES = [field.name for field in fields(Sizes)]
_DEFECT = list(dict.fromkeys(["defect_id", "category", *(field.name for field in fields(Defect))]))
_BRANCH = ["defect_id", "branch_id", *_SIZES]
_IMAGE = ["width_px", "height_px", "mm_per_px", "scale_source", "overlay"]


class Tables:
    """Rows go to scratch files as they come, and `save` puts the whole tables in place."""

    def __init__(self, out: Path, *, profiles: bool) -> None:
        out.mkdir(parents=True, exist_ok=True)
        totals = list(ImageResult("").totals())
        headers = {
            "defects": _DEFECT,
            "branches": _BRANCH,
            "images": ["status", "error", "defects", *totals, *_IMAGE],
        }
        if profiles:
            headers["profiles"] = ["defect_id", "branch_id", *PROFILE_COLUMNS]
        self._tables = {
            name: _Table(out / f"{name}.csv", ["image", *h]) for name, h in headers.items()
        }

    def add(self, outcome: Outcome) -> None:
        result, tables = outcome.result, self._tables
        count = None if result.error else len(result.defects)
        summary = [result.status, result.error, count, *result.totals().values()]
        tables["images"].add(result.image, [[*summary, *attrgetter(*_IMAGE)(result)]])
        tables["defects"].add(result.image, map(attrgetter(*_DEFECT), result.defects))
        tables["branches"].add(result.image, map(attrgetter(*_BRANCH), outcome.branches))
        if "profiles" in tables:
            rows = (
                [b.defect_id, b.branch_id, *r] for b in outcome.branches for r in b.profile.tolist()
            )
            tables["profiles"].add(result.image, rows)

    def save(self) -> None:
        for table in self._tables.values():
            table.save()

    def close(self) -> None:
        for table in self._tables.values():
            table.rows.close()


class _Table:
    def __init__(self, path: Path, header: Sequence[str]) -> None:
        self._path, self._is_ascii = path, True
        self.rows = tempfile.TemporaryFile(  # noqa: SIM115 (closed by Tables)
            "w+", encoding="utf-8", errors="backslashreplace", newline="", dir=path.parent
        )
        self._writer = csv.writer(self.rows)
        self._writer.writerow(header)

    def add(self, image: str, rows: Iterable[Sequence[Any]]) -> None:
        name = self._cell(image)
        self._writer.writerows([name, *map(self._cell, row)] for row in rows)

    def save(self) -> None:
        self.rows.seek(0)
        # Excel needs the mark to read other scripts; without any, it would only trip programs.
        encoding = "utf-8" if self._is_ascii else "utf-8-sig"
        with (
            replacing(self._path) as scratch,
            scratch.open("w", encoding=encoding, newline="") as csv_file,
        ):
            shutil.copyfileobj(self.rows, csv_file)

    def _cell(self, value: Any) -> Any:
        if isinstance(value, float):
            return "" if value != value else repr(float(f"{value:.6g}"))
        if isinstance(value, str):
            self._is_ascii &= value.isascii()
            # A spreadsheet would run these as formulas.
            return (
                f"'{value}"
                if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
                else value
            )
        return value
