"""Opening a result folder of any release, under its lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.store.database import DATABASE_FILE, Database
from crackkit.store.files import ResultFiles
from crackkit.store.run_file import FORMAT_VERSION, RUN_FILE, read_run, write_run
from crackkit.store.scratch import log_of, scratch_copy
from crackkit.store.sources import follow_frames

# A file that could be opened only for reading takes no lock for writing.
_UNWRITABLE = "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR_LOCK"


@dataclass
class ResultFolder:
    """A result folder that this process holds.

    Attributes:
        path: Where it is.
        run: The content of its run.json; empty if it is new.
        database: Its images, defects and corrections.
        files: Its other files.
        is_read_only: Whether it cannot be written to, and so was opened without its lock.
    """

    path: Path
    run: dict[str, Any]
    database: Database
    files: ResultFiles
    is_read_only: bool = False

    def require_writable(self) -> None:
        """Raise a `CrackkitError` if it is read-only."""
        if self.is_read_only:
            raise CrackkitError(
                f"{self.path} cannot be written: it is read-only. Copy the folder to a place "
                "where you may write, and use the copy."
            )

    def write_run(self) -> None:
        """Commit the database, and write `run` to run.json."""
        self.database.commit()
        write_run(self.path, self.run)


@contextmanager
def opened_folder(
    path: Path, *, is_replaced: bool = False, may_be_read_only: bool = False
) -> Iterator[ResultFolder]:
    """Lock a folder. One that an earlier release wrote is first read into a database.

    Args:
        path: The folder.
        is_replaced: Whether a run is about to fill it. It need then not exist, and of an earlier
            release's results only the files are noted.
        may_be_read_only: Whether a folder that cannot be written to will do.

    Raises:
        CrackkitError: If it is no result folder, is in use, is damaged, or cannot be written.
    """
    try:
        run, is_new = read_run(path), not (path / DATABASE_FILE).exists()
        _require_readable(path, run, is_new, is_replaced)
        with ExitStack() as stack:
            database, is_read_only = _database(path, stack)
            files = ResultFiles(path, database)
            folder = ResultFolder(path, read_run(path), database, files, is_read_only)
            if not may_be_read_only:
                folder.require_writable()
            if not database.sql.execute("PRAGMA user_version").fetchone()[0]:
                if folder.run:
                    from crackkit.store.migration import migrate

                    migrate(folder, with_results=not is_replaced)
                # In the migration's transaction, so that a broken one starts again.
                database.sql.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                database.commit()
            if "frames" in folder.run.get("editable_outputs", ()) and not is_read_only:
                follow_frames(database, path)
            yield folder
    except (OSError, sqlite3.OperationalError) as error:
        raise CrackkitError(
            f"{path} cannot be written ({error}). Free some space, or close the program that has "
            "its files open. Then run the same command, which resumes."
        ) from error
    except sqlite3.DatabaseError as error:
        raise CrackkitError(
            f"{path / DATABASE_FILE} is damaged ({error}). Restore it from a backup, or move it "
            "away and inspect again with --overwrite, which loses its corrections."
        ) from error


def _database(folder: Path, stack: ExitStack) -> tuple[Database, bool]:
    """And whether the folder is read-only."""
    path = folder / DATABASE_FILE
    try:
        return stack.enter_context(closing(Database(path))), False
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(_UNWRITABLE):
            raise
    log = log_of(path)
    if path.exists() and not (log.exists() and log.stat().st_size):
        return stack.enter_context(closing(Database(path, is_frozen=True))), True
    # Migrating, and taking in the log that a killed program left, both need a place to write.
    return stack.enter_context(closing(Database(stack.enter_context(scratch_copy(path))))), True


def _require_readable(path: Path, run: dict[str, Any], is_new: bool, is_replaced: bool) -> None:
    if run.get("format_version", 1) > FORMAT_VERSION:
        raise CrackkitError(
            f"{path} was written by a newer crackkit. Install that, or a later one."
        )
    if is_replaced:
        return
    if not run:
        raise CrackkitError(f"{path} holds no {RUN_FILE} of crackkit's. Give a result folder.")
    if run.get("command") == "compare":
        raise CrackkitError(f"{path} is a comparison. Give a visit's own result folder.")
    if is_new and run.get("format_version") == FORMAT_VERSION:
        raise CrackkitError(f"{path} lacks its {DATABASE_FILE}. Copy the whole result folder.")
