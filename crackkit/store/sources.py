"""Finding the photos that a survey was made from."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from crackkit.store import fingerprints
from crackkit.store.database import Database, Entry


def source_of(entry: Entry) -> Path | None:
    """An image's photo, if it is still where it was, and unchanged."""
    if entry.source is None:
        return None
    path = Path(entry.source)
    is_untouched = fingerprints.stamp([path]) == entry.source_stamp
    return path if is_untouched or fingerprints.content_sha256(path) == entry.sha256 else None


def relocate(database: Database, photos: Mapping[str, Path]) -> None:
    """Note the new place of each lost photo that is among these."""
    lost = [entry for entry in database.entries() if entry.error is None and not source_of(entry)]
    for entry, path in found_among(lost, photos):
        stamp = fingerprints.stamp([path])
        database.set_entry(replace(entry, source=os.path.abspath(path), source_stamp=stamp))


def follow_frames(database: Database, folder: Path) -> None:
    """A video's frames lie in the result folder, and move with it."""
    for entry in database.entries():
        own = os.path.abspath(folder / "frames" / entry.name)
        is_frame = Path(entry.source or "").as_posix().endswith(f"/frames/{entry.name}")
        if is_frame and entry.source != own and os.path.isfile(own):
            database.set_entry(replace(entry, source=own, source_stamp=""))
    database.commit()


def found_among(lost: Iterable[Entry], photos: Mapping[str, Path]) -> Iterator[tuple[Entry, Path]]:
    """Each of the images whose photo is among these, with that photo.

    Photos are known by their content. A migrated survey has no hashes, so its go by their names.
    """
    by_content: dict[str, Path] = {}
    for entry in lost:
        path = photos.get(entry.name)
        if entry.sha256 and (path is None or fingerprints.content_sha256(path) != entry.sha256):
            by_content = by_content or {fingerprints.content_sha256(p): p for p in photos.values()}
            path = by_content.get(entry.sha256)
        if path is not None:
            yield entry, path
