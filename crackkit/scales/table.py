"""A scale for each photo, from a spreadsheet saved as CSV."""

import copy
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.io.files import read_spreadsheet_text
from crackkit.io.names import pair_names, row_folders_shared, stem_of
from crackkit.io.user_tables import table_rows
from crackkit.scales.source import Photo, ScaleSource
from crackkit.structures.scale import Scale

_ALL_OTHERS = "*"
_ERROR_COLUMN = "scale_error_percent"


@dataclass(frozen=True)
class _Row:
    mm_per_px: float
    error_percent: float


class ScaleTable(ScaleSource):
    """A scale for each image, from a table that a spreadsheet saved as text.

    The columns are `image`, `mm_per_px` and optionally `scale_error_percent`, in any order, among
    any others. A row whose image is `*` is for all images that have no row of their own.

    Args:
        path: The table, in UTF-8, UTF-16 or Windows-1252.

    Raises:
        CrackkitError: If it cannot be read, or a row is wrong. The message names the line.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._rows: dict[str, _Row] = {}
        self._blank_rows: list[str] = []
        self._row_of_image: dict[str, str] = {}
        self._doubt_of_image: dict[str, str] = {}  # the cause and the remedy
        text, is_unicode = read_spreadsheet_text(self.path)
        for line, cells in table_rows(self.path, text, ("image",), ("mm_per_px",)):
            if not cells.get("image"):
                continue
            if not cells.get("mm_per_px"):
                self._blank_rows.append(cells["image"])
                continue
            image, row = cells["image"], _parsed(cells, f"{path}, line {line}")
            if self._rows.setdefault(image, row) != row:
                raise CrackkitError(f"{path}, line {line}: {image} has a second scale. Keep one.")
        # Excel writes ? for a letter that its code page lacks.
        letters = "".join(self._rows)
        self._is_spelling_certain = "?" not in letters and (is_unicode or letters.isascii())

    def described(self) -> dict[str, Any]:
        return {"kind": "ScaleTable", "file": self.path.name}

    def for_images(
        self, names: Sequence[str], paths: Mapping[str, Path] | None = None
    ) -> "ScaleTable":
        named = [row for row in self._rows if row != _ALL_OTHERS]
        rows = pair_names(names, named, partial(row_folders_shared, paths or {}))
        doubts = self._doubts(names, rows)
        paired = copy.copy(self)
        paired._row_of_image = {name: row for name, row in rows.items() if name not in doubts}
        paired._doubt_of_image = doubts
        return paired

    def setting_of(self, name: str) -> str:
        return str(self._row(name))

    def covers_mosaic(self, name: str) -> bool:
        return name in self._row_of_image

    def scale(self, name: str, photo: Photo | None) -> Scale:
        if row := self._row(name):
            return Scale.uniform(row.mm_per_px, "table", row.error_percent / 100)
        remedy = self._doubt_of_image.get(name, "Add a row with that very name and its scale.")
        raise CrackkitError(f"{self.path} gives no scale that is plainly for {name}. {remedy}")

    def _doubts(self, names: Sequence[str], rows: Mapping[str, str]) -> dict[str, str]:
        """The images that may have neither their paired row nor the one for all others, and why."""
        taken, rowless = set(rows.values()), [name for name in names if name not in rows]
        spare = {stem_of(row): row for row in self._rows if row not in taken}
        doubts = {
            name: f"The row for {row} may be another image's. Add a row with this one's very name."
            for name in rowless
            if (row := spare.get(stem_of(name)))
        }
        blank = pair_names(rowless, self._blank_rows)
        doubts |= dict.fromkeys(blank, "Its row has no scale. Fill that in.")
        if not self._is_spelling_certain:
            # Read in the wrong code page, the row for one of these may spell another image's name.
            lost = {_ascii_outline(name) for name in rowless if not name.isascii()}
            doubts |= {
                name: 'The table may be misread. Save it as "CSV UTF-8", and check its names.'
                for name in names
                if not name.isascii() and _ascii_outline(name) in lost
            }
        return doubts

    def _row(self, name: str) -> _Row | None:
        if name in self._doubt_of_image:
            return None
        return self._rows.get(self._row_of_image.get(name, _ALL_OTHERS))


def _ascii_outline(name: str) -> str:
    """What a file's name looks like in any code page."""
    return stem_of(re.sub(r"[^ -~]+", "?", unicodedata.normalize("NFC", name)))


def _parsed(cells: dict[str, str], where: str) -> _Row:
    scale, error = cells["mm_per_px"], cells.get(_ERROR_COLUMN) or "0"
    row = _Row(_number(scale), _number(error.removesuffix("%")))
    if not 0 < row.mm_per_px < math.inf:
        raise CrackkitError(f"{where}: {scale!r} is not a scale. Write a number such as 0.25.")
    if not 0 <= row.error_percent <= 99:
        raise CrackkitError(f"{where}: {error!r} is not a percentage. Write a number such as 2.5.")
    return row


def _number(spelled: str) -> float:
    # No photo is a thousand millimetres to the pixel, so a comma can only be a decimal one.
    try:
        return float(unicodedata.normalize("NFKC", spelled).replace(",", "."))
    except ValueError:
        return math.nan
