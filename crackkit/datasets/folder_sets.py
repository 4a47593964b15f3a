"""Sets that are laid out in folders: YOLO, masks, class folders, and `inspect`'s masks."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from crackkit.datasets.examples import LabelSet, Problem
from crackkit.formats.drawing import Drawing
from crackkit.formats.folder_names import mask_folder_class, pairing_key, split_of
from crackkit.formats.label_files import LabelledImage, mask_image
from crackkit.formats.labels import category_name
from crackkit.formats.listing import known
from crackkit.formats.mask_names import masks_named_by_class
from crackkit.formats.measured_files import Files
from crackkit.formats.photo_pairing import photos_named_like
from crackkit.formats.yolo import FORMAT as YOLO
from crackkit.formats.yolo_files import yolo_images


def yolo_set(texts: Files, photos: Files, root: Path) -> LabelSet:
    """The images of a YOLO set. It has none if this is not one.

    Args:
        texts: The source's text and YAML files, by name.
        photos: Its photos, by name.
        root: Its folder.
    """
    images, names = yolo_images(texts, photos)
    found = LabelSet(YOLO, images, list(names.values()))
    if images and not names:
        text = (
            f"{root} has no data.yaml or classes.txt with class names, so classes are named by "
            "number. Add one, or name them like --rename 0=crack."
        )
        found.problems.append(Problem(text, is_error=False))
    return found


def mask_set(masks: Files, photos: Files, classes: Mapping[str, str] | None) -> LabelSet:
    """The images of a set of masks.

    Args:
        masks: By name. Folders such as `masks_crack` and `masks_pothole` hold a class each, and so
            do files such as `a_crack.png` and `a_pothole.png`.
        photos: By name.
        classes: Each class's value in the masks: a grey level, or `#rrggbb`.
    """
    by_class = masks_named_by_class({**photos, **masks})
    folder_classes = {name: mask_folder_class(name) for name in masks}
    has_class_folders = len(set(folder_classes.values())) > 1
    layers: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    first_names: dict[str, str] = {}
    for name, path in masks.items():
        if name in by_class:
            first, category = by_class[name]
        elif has_class_folders:
            first, category = first_names.setdefault(pairing_key(name), name), folder_classes[name]
        else:
            first, category = name, ""
        layers[first].append((path, category or "crack"))
    paired = photos_named_like(list(layers), photos)
    examples = [
        replace(mask_image(name, of_photo, classes), photo=paired.get(name), split=split_of(name))
        for name, of_photo in layers.items()
    ]
    return LabelSet("masks", examples, list(classes or {}))


def class_folder_set(photos: Files) -> LabelSet:
    """The classes are the outermost folders, other than splits, that tell the photos apart."""
    folders = {
        name: [f for f in name.split("/")[:-1] if f.strip() and not split_of(f"{f}/")]
        for name in photos
    }
    for depth in range(max(map(len, folders.values()), default=0)):
        classes = {name: of[depth] for name, of in folders.items() if len(of) > depth}
        if len(set(classes.values())) > 1:
            examples = [plain_example(n, photos[n], category_name(c)) for n, c in classes.items()]
            return LabelSet("class folders", examples)
    return LabelSet("class folders")


def plain_example(name: str, photo: Path, class_name: str | None = None) -> LabelledImage:
    """A photo with nothing drawn on it.

    Args:
        name: Its path from the source's folder.
        photo: Where it is.
        class_name: The class of the whole photo, if it has one.
    """
    return LabelledImage(
        name=name,
        photo_name=name,
        label_file=photo,
        parse=lambda shape: Drawing(known(shape), class_name=class_name),
        photo=photo,
        split=split_of(name),
    )
