"""Finding input files, and naming them in the results."""

import glob
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from crackkit.errors import CrackkitError
from crackkit.io.files import long_path
from crackkit.io.names import some_of
from crackkit.io.read import IMAGE_SUFFIXES
from crackkit.io.unread import REFUSAL_BY_SUFFIX
from crackkit.io.vrt import is_vrt, tiles_of
from crackkit.store.run_file import own_names

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# Recycle bins, snapshots and caches of Windows, macOS, Linux and network drives, in lower case.
_SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "recycler", "recycled", "system volume information", "__macosx", "lost+found"}
    | {"#recycle", "#snapshot", "@eadir", "@recycle", "@recently-snapshot", "network trash folder"}
)
_THUMBNAIL_FOLDERS = frozenset({"thumbnails", "thumbnail", "thumbs", "thumb", "thmbnl", "thm"})

_log = logging.getLogger(__name__)


def find_inputs(paths: Paths, suffixes: Collection[str]) -> dict[str, Path]:
    """Find the files to work on.

    Where photos are looked for, so are pictures that cannot be read, such as camera raw files:
    reading one then gives the error with its remedy. Those with a readable copy beside them, and
    folders of thumbnails, are only named in a logged warning. The tiles of a VRT are left to it.

    Args:
        paths: Files, folders, and patterns with * or ?, which Windows' shells leave as they are.
        suffixes: The endings to look for in folders, in lower case, such as ".jpg".

    Returns:
        Files by name: the path from the given folder or, if names would clash, from higher up.

    Raises:
        CrackkitError: If a path does not exist, or no file is found.
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    search = _Search({*suffixes, *(REFUSAL_BY_SUFFIX if ".jpg" in suffixes else ())})
    found: dict[str, tuple[str, Path]] = {}
    for root in (root for path in given for root in search.roots(path)):
        is_folder = long_path(root).is_dir()
        for path in search.walk(root, set()) if is_folder else [root]:
            name = path.relative_to(root).as_posix() if is_folder else path.name
            found.setdefault(os.path.abspath(path), (name, long_path(path)))
    for tile in [tile for _, path in found.values() if is_vrt(path) for tile in tiles_of(path)]:
        found.pop(str(tile), None)
    search.drop_twins(found, but=suffixes)
    search.warn()
    if not found:
        raise CrackkitError(
            f"There is nothing to read in {', '.join(map(str, given))}. "
            f"Looked for {' '.join(sorted(suffixes))}."
        )
    if len({name.casefold() for name, _ in found.values()}) == len(found):
        return dict(found.values())
    names = names_from_above([Path(whole) for whole in found])
    return {name: path for name, (_, path) in zip(names, found.values(), strict=True)}


def names_from_above(wholes: Sequence[PurePath]) -> list[str]:
    """Name absolute paths from the lowest folder above them all, or else from their drives."""
    shared = 0
    for folders in zip(*(whole.parent.parts for whole in wholes), strict=False):
        if len({type(wholes[0])(folder) for folder in set(folders)}) > 1:
            break
        shared += 1
    names = (type(whole)(*whole.parts[shared:]).as_posix() for whole in wholes)
    return [name if shared else name.replace(":", "").lstrip("/") for name in names]


def _starred_folders(match: Path, pattern: Path) -> list[Path]:
    """Those above a match that the pattern does not spell out."""
    return [folder for folder in match.parents if folder.name and folder.name not in pattern.parts]


class _Search:
    """Looks through folders, and keeps what it passes over for one warning."""

    def __init__(self, suffixes: Collection[str]) -> None:
        self._suffixes = suffixes
        self._thumbnails: list[Path] = []
        self._twins: list[Path] = []

    def roots(self, path: Path) -> list[Path]:
        if os.path.exists(long_path(path)):
            return [path]
        matches = map(Path, sorted(glob.glob(str(path).replace("[", "[[]"))))
        roots = [
            match
            for match in matches
            if all(map(self._is_wanted, [match, *_starred_folders(match, path)]))
        ]
        if not roots:
            fault = "matches no input" if {"*", "?"} & set(str(path)) else "does not exist"
            raise CrackkitError(f"{path} {fault}. Check the path.")
        return roots

    def walk(self, folder: Path, above: set[Path]) -> Iterator[Path]:
        """Passes over hidden files, crackkit's own output, and links that lead back up."""
        if (real := long_path(folder).resolve()) in above:
            return
        own = own_names(folder)
        for path in sorted(folder / name for name in os.listdir(long_path(folder))):
            if path.name.startswith(".") or path.name in own or not self._is_wanted(path):
                continue
            yield from self.walk(path, above | {real}) if long_path(path).is_dir() else [path]

    def drop_twins(self, found: dict[str, tuple[str, Path]], but: Collection[str]) -> None:
        """A camera set to RAW+JPEG saves each photo twice."""
        parts = {whole: os.path.splitext(whole.lower()) for whole in found}
        read = {stem for stem, suffix in parts.values() if suffix in IMAGE_SUFFIXES}
        for whole, (stem, suffix) in parts.items():
            if suffix in REFUSAL_BY_SUFFIX and suffix not in but and stem in read:
                self._twins.append(found.pop(whole)[1])

    def warn(self) -> None:
        if some := some_of(self._thumbnails):
            _log.warning("Passed over as thumbnails: %s. To read such a folder, name it.", some)
        if some := some_of(self._twins):
            _log.warning(
                "Not read: %s. A picture of the same name lies beside each, and is read instead. "
                "If they differ, export these as JPEG or TIFF.",
                some,
            )

    def _is_wanted(self, path: Path) -> bool:
        if (name := path.name.lower()) in _SYSTEM_FOLDERS:
            return False
        if not long_path(path).is_dir():
            return path.suffix.lower() in self._suffixes
        self._thumbnails += [path] * (name in _THUMBNAIL_FOLDERS)
        return name not in _THUMBNAIL_FOLDERS
