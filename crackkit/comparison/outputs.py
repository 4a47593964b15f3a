"""A comparison's folder: its tables, its page, and the record of what was written."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crackkit import __version__
from crackkit.comparison.pictures import PICTURES_FOLDER
from crackkit.comparison.results import Comparison, CrackAtVisit, CrackChange
from crackkit.errors import CrackkitError
from crackkit.io.csv_files import Table
from crackkit.store.fingerprints import file_sha256
from crackkit.store.run_file import FORMAT_VERSION, RUN_FILE, read_run, write_run

_FILES = "changes.csv", "history.csv", "report.html"


@contextmanager
def filling(out: Path, surveys: Sequence[Path], *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, whose files replace those of `out` if the block succeeds.

    Raises:
        CrackkitError: If that would replace a survey or, without `overwrite`, a user's own work.
    """
    _require_replaceable(out, overwrite)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".comparing-", dir=out) as name:
            (Path(name) / PICTURES_FOLDER).mkdir()
            yield Path(name)
            _take_over(Path(name), out, surveys)
    except OSError as error:
        raise CrackkitError(
            f"{out} cannot be written ({error}). Free some space, close the program that has its "
            "files open, or choose another --out."
        ) from error


def write_tables(folder: Path, comparison: Comparison) -> None:
    """Write changes.csv and history.csv."""
    tables: list[tuple[str, Any, Sequence[Any]]] = [
        ("changes.csv", CrackChange, comparison.changes),
        ("history.csv", CrackAtVisit, comparison.history),
    ]
    for name, kind, rows in tables:
        columns = [column.name for column in fields(kind)]
        table = Table(columns)
        table.add([getattr(row, column) for column in columns] for row in rows)
        table.save(folder / name)


def _require_replaceable(out: Path, overwrite: bool) -> None:
    run = read_run(out)
    if run and run["command"] != "compare":
        raise CrackkitError(f"{out} holds the results of `{run['command']}`. Choose another --out.")
    for name in () if run else (RUN_FILE, PICTURES_FOLDER):
        if (out / name).exists():
            raise CrackkitError(f"{out / name} is not from a comparison. Choose another --out.")
    for name in () if overwrite else _FILES:
        if (out / name).exists() and file_sha256(out / name) != run.get("sha256", {}).get(name):
            raise CrackkitError(
                f"{out / name} is not as a comparison left it. Choose another --out, or give "
                "--overwrite to replace it."
            )


def _take_over(scratch: Path, out: Path, surveys: Sequence[Path]) -> None:
    run = {
        "crackkit_version": __version__,
        "format_version": FORMAT_VERSION,
        "command": "compare",
        "surveys": [str(survey.resolve()) for survey in surveys],
        "outputs": [*_FILES, PICTURES_FOLDER],
        "sha256": {name: file_sha256(scratch / name) for name in _FILES},
    }
    # A table that a spreadsheet holds open fails first, before anything has changed.
    for name in _FILES:
        (scratch / name).replace(out / name)
    write_run(out, run)
    if (out / PICTURES_FOLDER).exists():
        shutil.rmtree(out / PICTURES_FOLDER)
    (scratch / PICTURES_FOLDER).replace(out / PICTURES_FOLDER)
