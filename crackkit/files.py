"""Reading users' text files, and writing files so that a crash never leaves half of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crackkit.errors import CrackkitError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CrackkitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise CrackkitError(f"{path} cannot be read ({error.strerror}). Check the path.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{path.name}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
