"""Telling mask images, COCO and LabelMe files apart, and listing the images that they label."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.files import read_text
from crackkit.formats.coco import read_coco
from crackkit.formats.labelme import read_labelme
from crackkit.formats.labels import Labels
from crackkit.formats.mask_images import read_mask_image


@dataclass(frozen=True)
class LabelledImage:
    name: str
    photo_name: str
    read: Callable[[], Labels]  # raises CrackkitError if the labels are broken
    mask_file: Path | None = None


def list_labelled(
    files: Mapping[str, Path], mask_classes: Mapping[str, str] | None
) -> list[LabelledImage]:
    """An image that a JSON file names, or that lies beside it under its stem, is no mask."""
    listed: dict[str, list[LabelledImage]] = {}
    photos: set[str] = set()
    for name, path in files.items():
        if path.suffix.lower() == ".json":
            listed[name] = _in_json(name, path)
            for image in listed[name]:
                photo = PureWindowsPath(image.photo_name)
                photos |= {photo.name.casefold(), str(path.parent / photo.stem)}
    images = []
    for name, path in files.items():
        if name in listed:
            images += [(name, image) for image in listed[name]]
        elif photos.isdisjoint({path.name.casefold(), str(path.with_suffix(""))}):
            images.append(
                (
                    name,
                    LabelledImage(name, name, partial(read_mask_image, path, mask_classes), path),
                )
            )
    if len({image.name for _, image in images}) == len(images):
        return [image for _, image in images]
    return [i if i.name == file else replace(i, name=f"{file}/{i.name}") for file, i in images]


def _in_json(name: str, path: Path) -> list[LabelledImage]:
    try:
        document = _document(path)
        with _blaming(path):
            if "shapes" not in document:
                return [
                    LabelledImage(image, image, _blaming(path)(read))
                    for image, read in read_coco(document)
                ]
            photo = PureWindowsPath(document.get("imagePath") or path.name).name
        photo = (Path(name).parent / photo).as_posix()
    except CrackkitError as error:
        return [LabelledImage(name, name, partial(_fail, error))]
    # Read again when wanted: with photos embedded, all of them would not fit in memory.
    return [LabelledImage(name, photo, _blaming(path)(lambda: read_labelme(_document(path))))]


def _document(path: Path) -> dict[str, Any]:
    with _blaming(path):
        document = json.loads(read_text(path))
    if not isinstance(document, dict) or not {"shapes", "images"} & document.keys():
        raise CrackkitError(
            f"{path} is neither a COCO nor a LabelMe file. Move it out of the input."
        )
    return document


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        KeyError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise CrackkitError(f"{path} is broken: {cause}. Mend it, or export it again.") from error


def _fail(error: CrackkitError) -> Labels:
    raise error
