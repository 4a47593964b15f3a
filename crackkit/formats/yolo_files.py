"""Which text files are YOLO labels, and what their classes are called."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from crackkit.errors import CrackkitError
from crackkit.formats.drawing import Drawing
from crackkit.formats.folder_names import is_in_label_folder, split_of
from crackkit.formats.label_files import LabelledImage, broken_image
from crackkit.formats.listing import Shape, known
from crackkit.formats.photo_pairing import photos_named_like
from crackkit.formats.yolo import FORMAT, are_oriented_boxes, read_class_names, read_yolo
from crackkit.io.files import read_text

TEXT_SUFFIXES = frozenset({".txt", ".names", ".yaml", ".yml"})

_CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "labels.txt")


def yolo_images(
    texts: Mapping[str, Path], photos: Mapping[str, Path]
) -> tuple[list[LabelledImage], dict[int, str]]:
    """The images of a YOLO set. There are none if this is not one.

    Args:
        texts: The text and YAML files, by name.
        photos: By name.

    Returns:
        The images, and the classes' names by number, if a file gives them.
    """
    rows = {name: path for name, path in texts.items() if not is_class_list(path)}
    lists = [path for name, path in texts.items() if name not in rows]
    paired = photos_named_like(list(rows), photos)
    roots = {name: path.absolute().parents[name.count("/")] for name, path in rows.items()}
    rows = {
        name: path
        for name, path in rows.items()
        if name in paired
        or (is_in_label_folder(f"{roots[name].name}/{name}") and _may_be_rows(path))
    }
    if not rows:
        return [], {}
    # One split may be given alone, with the class names a folder or two above it.
    root = roots[next(iter(rows))]
    lists += [p for folder in (root, *root.parents[:2]) for p in folder.glob("data*.yaml")]
    lists += [p for f in (root, root.parent) for n in _CLASS_LISTS if (p := f / n).is_file()]
    names = next(filter(None, map(read_class_names, lists)), {})
    images = _images(rows, names)
    for image in images:
        image.photo, image.split = paired.get(image.name), split_of(image.name)
    return images, names


def is_class_list(path: Path) -> bool:
    """Whether the file at `path` is one that may name a YOLO set's classes."""
    return path.name.lower() in _CLASS_LISTS or path.suffix.lower() in TEXT_SUFFIXES - {".txt"}


def _may_be_rows(path: Path) -> bool:
    """Notes and lists of names also lie among labels."""
    try:
        return bool(re.match(r"\s*($|\d[\d.]*[ \t]+[-\d.])", read_text(path)))
    except CrackkitError:
        return True  # it gets its error as a label file


def _images(rows: Mapping[str, Path], names: Mapping[int, str]) -> list[LabelledImage]:
    texts, images = {}, {}
    for name, path in rows.items():
        try:
            texts[name] = read_text(path)
        except CrackkitError as error:
            images[name] = broken_image(name, path, error)
    are_boxes = are_oriented_boxes(texts.values())
    for name, text in texts.items():
        parse = partial(_drawing, text, names, are_boxes)
        images[name] = LabelledImage(name, name, rows[name], parse, format=FORMAT)
    return [images[name] for name in rows]


def _drawing(
    text: str, names: Mapping[int, str], are_boxes: bool, photo_shape: Shape | None
) -> Drawing:
    return read_yolo(text, known(photo_shape), names, are_boxes=are_boxes)
