"""Reading a result folder of format 1, as releases 0.1.0 to 0.3.0 wrote it, into the database.

Those kept tables and masks, but no traces. Their sizes are taken as they were reported, and their
outlines from the masks. None of the folder's files is changed.
"""

import csv
import io
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crackkit.errors import CrackkitError
from crackkit.io.files import read_text
from crackkit.store.database import Entry
from crackkit.store.files import result_path
from crackkit.store.fingerprints import file_sha256
from crackkit.store.migrated_records import HEADERS, migrated_record
from crackkit.store.run_file import JOURNAL_FILE, RUN_FILE, is_survey, outputs_of
from crackkit.store.scratch import scratch_copy

if TYPE_CHECKING:
    from crackkit.store.folder import ResultFolder

_PICTURES = ("masks", ".png"), ("overlays", ".jpg"), ("close-ups", ".jpg")
_COPYING_S = 600  # files that were copied together may differ in time by this much


@dataclass
class _Image:
    name: str
    rows: dict[str, list[list[str]]] = field(default_factory=dict)  # by table, after the name
    data: Any = None
    file_sizes: dict[str, int] | None = None

    @property
    def error(self) -> str | None:
        return self.rows["images"][0][1] or None


def migrate(folder: "ResultFolder", *, with_results: bool) -> None:
    """Note which files are as crackkit wrote them and, `with_results`, store every image."""
    journal = folder.path / JOURNAL_FILE
    has_journal = journal.exists()
    texts: dict[str, list[str]] = defaultdict(list)
    images = _from_journal(folder, texts) if has_journal else _from_tables(folder, with_results)
    written_s = (folder.path / RUN_FILE).stat().st_mtime
    for position, image in enumerate(images):
        sizes = image.file_sizes
        for inner_path in sizes or (result_path(k, image.name, end) for k, end in _PICTURES):
            with suppress(OSError):
                found = (folder.path / inner_path).stat()
                if found.st_size == sizes[inner_path] if sizes else found.st_mtime <= written_s:
                    _adopt(folder, inner_path, image.name)
        if with_results:
            _store(folder, position, image)
    for name in outputs_of(folder.run):
        for path in _top_files(folder.path / name):
            if path.suffix == ".csv" and (not has_journal or path.stem in texts):
                is_ours = _is_our_table(path, texts[path.stem] if has_journal else None)
            else:
                is_ours = path.stat().st_mtime <= written_s + _COPYING_S
            if is_ours:
                _adopt(folder, path.relative_to(folder.path).as_posix(), None)
    if has_journal:
        _adopt(folder, JOURNAL_FILE, None)


def _store(folder: "ResultFolder", position: int, image: _Image) -> None:
    entry, database = Entry(name=image.name, error=image.error), folder.database
    record = None
    if is_survey(folder.run) and not entry.error:
        try:
            record = migrated_record(folder.path, folder.run, image.name, image.rows, image.data)
        except (ValueError, TypeError, LookupError) as error:
            raise CrackkitError(
                f"The tables in {folder.path} have been changed in the rows of {image.name} "
                f"({error}). Put back those that crackkit wrote."
            ) from error
    database.add(position, entry, record)
    if not is_survey(folder.run) and not entry.error:
        database.set_result(image.name, image.data | {"rows": _numbers(image.rows)}, None)


def _numbers(rows: dict[str, list[list[str]]]) -> dict[str, list[list[Any]]]:
    def cell(text: str) -> Any:
        with suppress(ValueError):
            return json.loads(text)
        return text

    return {k: [list(map(cell, row)) for row in own] for k, own in rows.items() if k != "images"}


def _from_journal(folder: "ResultFolder", texts: dict[str, list[str]]) -> Iterator[_Image]:
    """Also gathers the text of each table in `texts`."""
    own = folder.path / JOURNAL_FILE
    with (
        scratch_copy(own) if folder.is_read_only else nullcontext(own) as usable,
        closing(sqlite3.connect(usable, timeout=0.2)) as journal,
    ):
        for path, hashes in journal.execute("SELECT path, sha256 FROM editable"):
            earlier, *_, latest = ["", *hashes.split()][-2:]
            folder.files.note(json.loads(path), None, 0, latest, earlier)
        names = [json.loads(name) for (name,) in journal.execute("SELECT name FROM images")]
        order = {
            row[0]: k for k, row in enumerate(_table(folder.path / "images.csv", strict=False))
        }
        for name in sorted(names, key=lambda n: (order.get(n, order.get(f"'{n}", len(order))), n)):
            key = (json.dumps(name),)
            entry, data = journal.execute(
                "SELECT entry, data FROM images WHERE name = ?", key
            ).fetchone()
            image = _Image(name, {}, json.loads(data), json.loads(entry)["file_sizes"])
            for table, text in journal.execute("SELECT title, text FROM csv WHERE name = ?", key):
                image.rows[table] = [row[1:] for row in csv.reader(io.StringIO(text, newline=""))]
                texts[table].append(text)
            yield image


def _from_tables(folder: "ResultFolder", with_results: bool) -> Iterator[_Image]:
    if with_results and not is_survey(folder.run):
        raise CrackkitError(f"{folder.path} lacks its {JOURNAL_FILE}. Copy the whole folder.")
    images: dict[str, _Image] = {}
    for table in HEADERS if with_results else ["images"]:
        for name, *cells in _table(folder.path / f"{table}.csv", strict=with_results):
            # Names that a spreadsheet would run got an apostrophe.
            name = name[1:] if name[:1] == "'" and name[1:].lstrip(" ")[:1] in "=+-@" else name
            images.setdefault(name, _Image(name)).rows.setdefault(table, []).append(cells)
    yield from (image for image in images.values() if "images" in image.rows)


def _table(path: Path, *, strict: bool) -> list[list[str]]:
    """The rows below the header. Unless `strict`, a table that cannot be used has none."""
    if not path.exists() and not (strict and path.stem in ("images", "defects")):
        return []
    try:
        header, *rows = [*csv.reader(io.StringIO(read_text(path)))] or [[]]
        if strict and not _is_known(path.stem, header):
            raise CrackkitError(f"{path} has other columns than crackkit wrote. Put those back.")
    except (CrackkitError, csv.Error):
        if strict:
            raise
        return []
    return [row for row in rows if any(row)]


def _is_known(table: str, header: list[str]) -> bool:
    return len(header) > 1 and header == ["image", *HEADERS.get(table, ())][: len(header)]


def _is_our_table(path: Path, texts: list[str] | None) -> bool:
    """Without a journal, whatever its cells say is in the store, so only its columns matter."""
    first_line, _, body = path.read_bytes().removeprefix(b"\xef\xbb\xbf").partition(b"\r\n")
    if texts is None:
        return _is_known(path.stem, first_line.decode(errors="replace").split(","))
    return body == "".join(texts).encode()


def _top_files(path: Path) -> list[Path]:
    """Outputs that belong to no image: a file itself, or a triage's class maps."""
    if path.name == "classes":
        return list(path.rglob("*.*.png"))
    return [path] if path.is_file() else []


def _adopt(folder: "ResultFolder", inner_path: str, image: str | None) -> None:
    path = folder.path / inner_path
    folder.files.note(inner_path, image, path.stat().st_size, file_sha256(path))
