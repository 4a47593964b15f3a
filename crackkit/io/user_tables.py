"""The rows of a table that somebody saved from a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from crackkit.errors import CrackkitError


def table_rows(
    path: Path, text: str, *needed: tuple[str, ...]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, as its line number and its cells by column.

    Any usual separator will do, and titles may stand above the header. Columns are named in lower
    case with underscores, so `Chainage (m)` is `chainage_m`.

    Args:
        path: The file, for messages.
        text: Its content, from `read_spreadsheet_text`.
        needed: For each column that the header must have, the names that it may go by.

    Raises:
        CrackkitError: If it has no such header, or a row has more cells than that has columns.
    """
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise CrackkitError(f"{path} is not a CSV table ({error}). Save it as CSV.") from error
        for number, (_, cells) in enumerate(rows):
            header = [_column_name(cell) for cell in cells]
            if all(set(names) & set(header) for names in needed):
                yield from _body(path, header, rows[number + 1 :])
                return
    columns = " and ".join(" or ".join(names) for names in needed)
    raise CrackkitError(f"{path} needs a header row with the columns {columns}.")


def _column_name(cell: str) -> str:
    words = re.findall(r"[^\W_]+", cell.casefold().replace("%", " percent"))
    return "_".join(words)


def _body(
    path: Path, header: list[str], rows: list[tuple[int, list[str]]]
) -> Iterator[tuple[int, dict[str, str]]]:
    named = max(index for index, name in enumerate(header) if name) + 1
    for line, cells in rows:
        if any(cells[named:]):
            raise CrackkitError(
                f"{path}, line {line}: there are more cells than columns. "
                "Put quotes round any name or number that holds the separator."
            )
        yield line, dict(zip(header, cells, strict=False))
