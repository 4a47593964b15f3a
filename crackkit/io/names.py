"""Names as people write them: which of them are the same file's."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from crackkit.io.read import INSPECTED_SUFFIXES
from crackkit.io.unread import REFUSAL_BY_SUFFIX
from crackkit.structures.category import folded

_EXTENSIONS = INSPECTED_SUFFIXES | {*REFUSAL_BY_SUFFIX, ".json", ".txt"}


def stem_of(name: str) -> str:
    """The folded file name without its extensions: `a` for `masks/A.jpg.png`."""
    return _stem(_tidy(name))


def some_of(names: Sequence[object], most: int = 3) -> str:
    """The first few for a message, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def pair_names(
    names: Sequence[str],
    candidates: Iterable[str],
    folders_shared: Callable[[str, str], int | None] = lambda name, candidate: 0,
) -> dict[str, str]:
    """Give each name its candidate, leaving out those with none or with any doubt.

    Letter case, the kind of slash, extensions and leading folders may differ.

    Args:
        names: Paths from the folder that the user gave.
        candidates: The same for the other side, or names as a table writes them.
        folders_shared: A name lacks the folders above the given one, which may be just those that
            tell north/1.jpg from south/1.jpg. For a name and a candidate, this says how many
            folders they really share, or None if they belong in different ones.
    """
    # Two names fit if the folders of one end those of the other.
    by_folders, by_ending = defaultdict(list), defaultdict(list)
    for candidate in candidates:
        path = _tidy(candidate)
        stem, folders = _stem(path), path.parent.parts
        by_folders[stem, folders].append(entry := (candidate, folders, path.name))
        for ending in _endings(folders)[1:]:
            by_ending[stem, ending].append(entry)
    best: dict[str, tuple[tuple[int, int], str]] = {}
    for name in names:
        path = _tidy(name)
        stem, folders, file_names = _stem(path), path.parent.parts, (path.name, path.stem)
        shorter = [entry for ending in _endings(folders) for entry in by_folders[stem, ending]]
        fits = [
            ((shared, 8 * (name == other) + 2 * (folders == its) + (file in file_names)), other)
            for other, its, file in shorter + by_ending[stem, folders]
            if (shared := folders_shared(name, other)) is not None
        ]
        top = max((fit for fit, _ in fits), default=None)
        if len(closest := [pair for pair in fits if pair[0] == top]) == 1:
            best[name] = closest[0]
    # Of several names that want one candidate, only a single best fit may have it.
    claims = Counter(best.values())
    strongest = {other: fit for fit, other in sorted(claims)}
    return {
        n: other
        for n, (fit, other) in best.items()
        if fit == strongest[other] and claims[fit, other] == 1
    }


def row_folders_shared(paths: Mapping[str, Path], name: str, row: str) -> int | None:
    """For `pair_names` on a table: every folder that a row names must be the image's own.

    `paths` says where each name lies. For a name that it lacks, further folders are passed over.
    """
    folders, named = _folders(row), _folders(name)
    if len(folders) <= len(named) or name not in paths:
        return min(len(folders), len(named))
    shared = _shared_ending(folders, _folders(os.path.abspath(paths[name])))
    return shared if shared == len(folders) else None


def label_folders_shared(
    places: Mapping[str, Path], photos: Mapping[str, Path], name: str, photo_name: str
) -> int | None:
    """For `pair_names` on labels and photos, whose folders have different names as a rule.

    Where only one name goes on to a further folder, and the other file lies in one of another
    name, they do not pair if the right folder exists beside it.

    Args:
        places: By a label's name, where its photo would be if it lay with the labels.
        photos: By a photo's name, where it is.
        name: The label's.
        photo_name: The photo's.
    """
    label_depth, photo_depth = len(_folders(name)), len(_folders(photo_name))
    depth = min(label_depth, photo_depth)
    if label_depth == photo_depth:
        return depth + 1
    label, photo = (
        Path(os.path.abspath(path.joinpath(*[os.pardir] * (depth + 1))))
        for path in (places[name], photos[photo_name])
    )
    if folded(label.name) == folded(photo.name):
        return depth + 1
    if label.parent == photo.parent and label_depth < photo_depth:
        return depth  # such as masks beside images
    has_own = os.path.isdir(photo.parent / label.name) or os.path.isdir(label.parent / photo.name)
    return None if has_own else depth


def _tidy(name: str) -> PurePosixPath:
    return PurePosixPath(folded(name).replace("\\", "/"))


def _stem(path: PurePosixPath) -> str:
    while path.suffix in _EXTENSIONS:
        path = path.with_suffix("")
    return path.name


def _folders(name: str) -> tuple[str, ...]:
    """Without a drive or a way up, which differ with the machine and with where a table lies."""
    parts = folded(name).replace("\\", "/").split("/")[:-1]
    return tuple(part for part in parts if part.strip(".") and not part.endswith(":"))


def _endings(folders: tuple[str, ...]) -> list[tuple[str, ...]]:
    """From all the folders down to none."""
    return [folders[start:] for start in range(len(folders) + 1)]


def _shared_ending(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    count = 0
    while count < min(len(one), len(other)) and one[-1 - count] == other[-1 - count]:
        count += 1
    return count
