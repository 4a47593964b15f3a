"""Sets of JSON, XML and CSV label files."""

from collections.abc import Mapping
from pathlib import Path

from crackkit.datasets.examples import LabelSet, Problem
from crackkit.errors import CrackkitError
from crackkit.formats.label_files import LabelFile, read_label_file
from crackkit.formats.photo_pairing import find_moved_photos


def file_set(files: Mapping[str, Path], photos: Mapping[str, Path]) -> LabelSet:
    """The images that label files list. A broken file becomes one of the set's problems.

    Args:
        files: By name. Those of no known format are passed over.
        photos: By name, where to look for photos that are not where their labels say.
    """
    found, formats = LabelSet(""), set()
    for name, path in files.items():
        try:
            if listed := read_label_file(name, path):
                add_listed(found, path, listed)
                formats.add(listed.listing.format)
        except CrackkitError as error:
            found.problems.append(Problem(str(error)))
            found.broken_files.add(path)
    found.layout = " and ".join(sorted(formats))
    find_moved_photos(found.examples, photos)
    return found


def add_listed(found: LabelSet, path: Path, listed: LabelFile) -> None:
    """Add one file's images, classes and problems to a set.

    Args:
        found: The set.
        path: Where the file is.
        listed: What it lists.
    """
    found.examples += listed.images
    found.class_names += listed.listing.class_names
    found.problems += [Problem(f"{path}: {fault}") for fault in listed.listing.faults]
    found.problems += [Problem(f"{path}: {text}", False) for text in listed.listing.remarks]
