"""A result folder's files. Only what crackkit wrote, and nobody changed, is replaced or deleted."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path, PurePosixPath

from crackkit.io.files import despite_locks, long_path, write_bytes
from crackkit.store.database import Database
from crackkit.store.encoding import as_text
from crackkit.store.fingerprints import file_sha256

_LOST_SECTOR = bytes(512)
_ENDING_BY_START = {b"\x89P": b"IEND", b"\xff\xd8": b"\xff\xd9"}  # of PNG and JPEG files


class _State(Enum):
    WHOLE = auto()
    SPOILT = auto()  # missing, outdated or damaged
    USERS = auto()


class ResultFiles:
    """Files are named by their path inside the folder.

    Attributes:
        kept: The files that were left as they are, because the user made or changed them.
    """

    def __init__(self, folder: Path, database: Database) -> None:
        self._folder, self._database, self._sql = folder, database, database.sql
        self.kept: list[str] = []

    def write(self, contents: Mapping[str, bytes], image: str | None = None) -> None:
        """Write files, which belong to an image if one is named. Commits the database first."""
        due = {
            path: content
            for path, content in contents.items()
            if self._claim(path, image, len(content), hashlib.sha256(content).hexdigest())
        }
        # The hashes go first, or after a kill the files would pass for the user's.
        self._database.commit()
        for path, content in due.items():
            write_bytes(self._folder / path, content)

    @contextmanager
    def writing(self, inner_path: str) -> Iterator[Path]:
        """For a file too large for memory: yield a scratch path, whose content then goes there."""
        path = long_path(self._folder / inner_path)
        scratch = path.with_name(f".{path.name}.new")
        try:
            yield scratch
            sha256 = despite_locks(lambda: file_sha256(scratch))
            if self._claim(inner_path, None, scratch.stat().st_size, sha256):
                self._database.commit()
                despite_locks(lambda: scratch.replace(path))
        finally:
            despite_locks(lambda: scratch.unlink(missing_ok=True))

    def keeps(self, inner_path: str) -> bool:
        """Whether the file that is there is the user's. If so, it is noted in `kept`."""
        if is_users := self._state(inner_path)[0] is _State.USERS:
            self.kept += [inner_path] * (inner_path not in self.kept)
        return is_users

    def are_whole(self, image: str) -> bool:
        """Whether none of an image's files is missing or damaged, as after a power cut."""
        return all(self._state(path)[0] is not _State.SPOILT for path in self.of(image))

    def of(self, image: str) -> list[str]:
        """An image's files."""
        rows = self._sql.execute("SELECT path FROM files WHERE image = ?", (as_text(image),))
        return [json.loads(path) for (path,) in rows]

    def under(self, top_names: Iterable[str]) -> list[str]:
        """All that crackkit wrote with these names, or inside folders of these names."""
        tops = set(top_names)
        paths = (json.loads(path) for (path,) in self._sql.execute("SELECT path FROM files"))
        return [path for path in paths if path.partition("/")[0] in tops]

    def remove(self, inner_paths: Iterable[str]) -> None:
        """Delete those that are still crackkit's, and the folders that this empties."""
        for inner_path in inner_paths:
            path = self._folder / inner_path
            if self.keeps(inner_path) or not _is_inside(path, self._folder):
                continue
            if os.path.lexists(path := long_path(path)):
                despite_locks(path.unlink)
                with suppress(OSError):  # stops at the first folder that holds anything
                    os.removedirs(path.parent)
            self._sql.execute("DELETE FROM files WHERE path = ?", (json.dumps(inner_path),))

    def note(
        self, inner_path: str, image: str | None, size: int, sha256: str, earlier_sha256: str = ""
    ) -> None:
        """Record that crackkit wrote this content there.

        Args:
            inner_path: The file's.
            image: The image that it belongs to, if any.
            size: In bytes.
            sha256: Of the content.
            earlier_sha256: Of what it replaces, which a kill may leave in its place.
        """
        cells = json.dumps(inner_path), image and as_text(image), size, sha256, earlier_sha256
        self._sql.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", cells)

    def _claim(self, inner_path: str, image: str | None, size: int, sha256: str) -> bool:
        """Note the content that is due there, and return whether it is to be written."""
        state, present = self._state(inner_path)
        is_users = state is _State.USERS and present != sha256
        self.note(inner_path, image, size, sha256, "" if is_users else present)
        self.kept += [inner_path] * (is_users and inner_path not in self.kept)
        return not is_users and present != sha256

    def _state(self, inner_path: str) -> tuple[_State, str]:
        """And the hash of what is there."""
        path = long_path(self._folder / inner_path)
        if not os.path.lexists(path):
            return _State.SPOILT, ""
        if not path.is_file():
            return _State.USERS, ""
        query = "SELECT size, sha256, earlier_sha256 FROM files WHERE path = ?"
        noted = self._sql.execute(query, (json.dumps(inner_path),)).fetchone()
        size, sha256, earlier = noted or (None, None, None)
        if (present := despite_locks(lambda: file_sha256(path))) == sha256:
            return _State.WHOLE, present
        is_spoilt = present == earlier or _is_damaged(path, size)
        return _State.SPOILT if is_spoilt else _State.USERS, present


def result_path(folder: str, name: str, suffix: str) -> str:
    """An image's file inside `folder`. A name from a label file may hold any path."""
    parts = PurePosixPath(name).parts
    if name.startswith("/") or ".." in parts or "\\" in name or name[1:3] == ":/":
        parts = PurePosixPath(name.replace("\\", "/").replace(":", "")).parts
    return "/".join([folder, *(part for part in parts if part.strip("./"))]) + suffix


def _is_damaged(path: Path, written_size: int | None) -> bool:
    """A power cut leaves a file empty, cut short, or at its length with sectors of zeros."""
    if (size := path.stat().st_size) > (written_size or 10**8):
        return False
    content = path.read_bytes()
    if not content.strip(b"\0"):
        return True
    if size == written_size and (_LOST_SECTOR in content or content.endswith(bytes(8))):
        return True
    return written_size is not None and _ENDING_BY_START.get(content[:2], b"") not in content[-64:]


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
