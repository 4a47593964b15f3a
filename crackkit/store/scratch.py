"""Working on a copy of an SQLite file that lies where nothing can be written."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def log_of(path: Path) -> Path:
    """The file that holds a database's latest changes until it is closed."""
    return path.with_name(f"{path.name}-wal")


@contextmanager
def scratch_copy(path: Path) -> Iterator[Path]:
    """Yield the path of a copy of a database with its log. Neither need exist."""
    with tempfile.TemporaryDirectory() as scratch:
        for part in filter(Path.exists, (path, log_of(path))):
            shutil.copyfile(part, Path(scratch, part.name))
        yield Path(scratch, path.name)
