"""Finding the photo that labels are for, by the names of files and folders."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crackkit.formats.folder_names import pairing_key, split_of
from crackkit.formats.label_files import LabelledImage
from crackkit.io.names import pair_names


def photos_named_like(names: Sequence[str], photos: Mapping[str, Path]) -> dict[str, Path]:
    """The photo of each mask or YOLO file that has just one.

    Args:
        names: The label files' paths from the folder that the user gave.
        photos: By name.
    """
    by_key = defaultdict(list)
    for name, path in photos.items():
        by_key[pairing_key(name)].append(path)
    keys = {name: pairing_key(name) for name in names}
    loose = pair_names(
        [key for key in keys.values() if key not in by_key], by_key.keys() - keys.values()
    )
    paired = {}
    for name, key in keys.items():
        fits = by_key.get(loose.get(key, key), [])
        if len(fits) > 1:  # a.jpg.png is the mask of a.jpg, not of a.png
            stem = Path(name).stem.casefold()
            fits = [fit for fit in fits if stem in (fit.name.casefold(), fit.stem.casefold())]
        if len(fits) == 1:
            paired[name] = fits[0]
    return paired


def find_moved_photos(images: Sequence[LabelledImage], photos: Mapping[str, Path]) -> None:
    """Give each image without a photo the one best fit by name, if there is one.

    Args:
        images: They are changed in place.
        photos: By name. Those that labels already lead to are not taken.
    """
    if not (lost := [image for image in images if image.photo is None]):
        return
    taken = {os.path.abspath(image.photo) for image in images if image.photo}
    by_ending = defaultdict(list)
    for name, path in photos.items():
        if os.path.abspath(path) not in taken:
            # Label Studio puts underscores for the spaces in a name.
            for ending in {*_endings(name), *_endings(name.replace(" ", "_"))}:
                by_ending[ending].append((name, path))
    for image in lost:
        endings = [*_endings(image.photo_name), *_endings(image.original_name or image.photo_name)]
        fits = next((by_ending[end] for end in endings if end in by_ending), [])
        fits = [
            fit
            for fit in fits
            if None in (own := split_of(fit[0]), image.split) or own == image.split
        ]
        file_name = image.photo_name.rpartition("/")[2].casefold()
        if len(fits) > 1:
            fits = [fit for fit in fits if fit[1].name.casefold() == file_name]
        if len(fits) > 1:
            fits = [fit for fit in fits if fit[1].is_relative_to(image.label_file.parent)]
        if len(fits) == 1:
            image.photo = fits[0][1]
            if image.original_name:
                image.photo_name = fits[0][0]


def _endings(name: str) -> Iterable[str]:
    parts = pairing_key(name).split("/")
    return ("/".join(parts[first:]) for first in range(len(parts)))
