"""A scale for each photo, from a spreadsheet saved as CSV."""

import copy
import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.files import read_text
from crackkit.measure.scale import Scale
from crackkit.names import pair_names
from crackkit.scales.source import Photo, ScaleSource


class ScaleTable(ScaleSource):
    """Columns `image` and `mm_per_px`, in any order, among any others."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._mm_per_px: dict[str, float] = {}
        self._row_of_image: dict[str, str] = {}
        for line, image, spelled in _rows(self.path):
            mm_per_px = _number(spelled, f"{path}, line {line}")
            if self._mm_per_px.setdefault(image, mm_per_px) != mm_per_px:
                raise CrackkitError(f"{path}, line {line}: {image} has a second scale. Keep one.")

    def described(self) -> dict[str, Any]:
        return {"kind": "ScaleTable", "file": self.path.name}

    def for_images(self, names: Sequence[str]) -> "ScaleTable":
        paired = copy.copy(self)
        paired._row_of_image = pair_names(names, self._mm_per_px)
        return paired

    def setting_of(self, name: str) -> str:
        return str(self._mm_per_px.get(self._row_of_image.get(name, "")))

    def covers_mosaic(self, name: str) -> bool:
        return name in self._row_of_image

    def scale(self, name: str, photo: Photo | None) -> Scale:
        if name not in self._row_of_image:
            raise CrackkitError(
                f"{self.path} gives no scale that is plainly for {name}. "
                "Add a row with that very name and its scale."
            )
        return Scale.uniform(self._mm_per_px[self._row_of_image[name]], "table")


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """Line number, image and scale of each row that gives a scale."""
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise CrackkitError(f"{path} is not a CSV table ({error}). Save it as CSV.") from error
        for number, (_, cells) in enumerate(rows):
            header = [re.sub(r"[\W_]+", "_", cell.casefold()) for cell in cells]
            if "image" in header and "mm_per_px" in header:
                yield from _body(path, header, rows[number + 1 :])
                return
    raise CrackkitError(f"{path} needs a header row with the columns image and mm_per_px.")


def _body(
    path: Path, header: list[str], rows: list[tuple[int, list[str]]]
) -> Iterator[tuple[int, str, str]]:
    named = max(index for index, name in enumerate(header) if name) + 1
    for line, cells in rows:
        if any(cells[named:]):
            raise CrackkitError(
                f"{path}, line {line}: there are more cells than columns. "
                "Put quotes round any name or number that holds the separator."
            )
        row = dict(zip(header, cells, strict=False))
        if row.get("image") and row.get("mm_per_px"):
            yield line, row["image"], row["mm_per_px"]


def _number(spelled: str, where: str) -> float:
    # No photo is a thousand millimetres to the pixel, so a comma can only be a decimal one.
    try:
        value = float(unicodedata.normalize("NFKC", spelled).replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise CrackkitError(f"{where}: {spelled!r} is not a scale. Write a number such as 0.25.")
    return value
