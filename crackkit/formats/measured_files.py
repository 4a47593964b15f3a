"""Sorting the files that `measure` is given into labels, masks and photos."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from crackkit.errors import CrackkitError
from crackkit.formats import supervisely, voc, yolo
from crackkit.formats.folder_names import is_in_label_folder, pairing_key
from crackkit.formats.label_files import (
    FORMAT_NAMES,
    LABEL_FILE_SUFFIXES,
    LabelledImage,
    broken_image,
    is_companion,
    mask_image,
    read_label_file,
)
from crackkit.formats.mask_images import looks_like_photo
from crackkit.formats.mask_names import is_photo, masks_named_by_class
from crackkit.formats.photo_pairing import find_moved_photos
from crackkit.formats.yolo_files import TEXT_SUFFIXES, yolo_images
from crackkit.io.read import IMAGE_SUFFIXES

MEASURED_SUFFIXES = IMAGE_SUFFIXES | LABEL_FILE_SUFFIXES | TEXT_SUFFIXES

Files = Mapping[str, Path]


def list_labelled(
    files: Files, mask_classes: Mapping[str, str] | None, photos: Files
) -> list[LabelledImage]:
    """List what there is to measure. An image file is a mask unless something labels it.

    Args:
        files: Masks and label files by name, and maybe their photos.
        mask_classes: Each category's value in the masks: a grey level, or `#rrggbb`.
        photos: Further photos by name, which give their size to labels that state none.

    Returns:
        Images with different names. A broken file is listed as one whose `read` raises.
    """
    pictures = with_suffix(files, IMAGE_SUFFIXES)
    listed, stated = {}, set()
    for name, path in with_suffix(files, LABEL_FILE_SUFFIXES).items():
        listed[name], stated_photos = _in_label_file(name, path)
        for photo in stated_photos:
            stated |= {_place(path.parent / photo), _place(path.parent / photo.stem)}
    labelled = [image for own in listed.values() for image in own]
    if any(image.format == supervisely.FORMAT for image in labelled):
        pictures = supervisely.without_drawn_labels(pictures)
    # Exports often keep their photos in another folder than the one that they state.
    beside = {name: path for name, path in pictures.items() if not is_in_label_folder(name)}
    find_moved_photos([image for image in labelled if image.format], beside)
    in_yolo, _ = yolo_images(with_suffix(files, TEXT_SUFFIXES), beside or photos)
    listed |= {image.name: [image] for image in in_yolo}
    for image in labelled + in_yolo:
        if image.photo and _place(image.photo) not in stated and not is_photo(image.photo):
            image.photo = None
    found = {_place(image.photo) for image in labelled + in_yolo if image.photo}
    unplaced = {PurePosixPath(i.photo_name).name.casefold() for i in labelled if not i.photo}
    by_class = masks_named_by_class(pictures)
    found |= {_place(pictures[photo]) for photo, _ in by_class.values()}
    find_moved_photos([image for image in labelled if image.original_name], photos)

    for name, path in pictures.items():
        if not stated.isdisjoint({_place(path), _place(path.with_suffix(""))}):
            if not is_photo(path):
                error = CrackkitError(
                    f"{path} is named as a photo by a label file, but does not look like one. "
                    "If it is a mask, measure it in a run without that file."
                )
                listed[name] = [broken_image(name, path, error)]
        elif _place(path) not in found and not (
            path.name.casefold() in unplaced and looks_like_photo(path)
        ):
            photo_name, category = by_class.get(name, (name, "crack"))
            mask = mask_image(name, [(path, category)], mask_classes)
            listed[name] = [replace(mask, photo_name=photo_name)]
    images = _without_twins([image for name in files for image in listed.get(name, [])])
    if len({image.name for image in images}) == len(images):
        return images
    return [replace(i, name=f"{i.listed_in}/{i.name}") if i.listed_in else i for i in images]


def with_suffix(files: Files, suffixes: frozenset[str] | set[str]) -> dict[str, Path]:
    """Those of the `files` that have one of the `suffixes`, in any letter case."""
    return {name: path for name, path in files.items() if path.suffix.lower() in suffixes}


def _in_label_file(name: str, path: Path) -> tuple[list[LabelledImage], list[PurePosixPath]]:
    """Also returns where the file says that their photos are."""
    try:
        if (found := read_label_file(name, path)) is None:
            if path.suffix.lower() != ".json" or is_companion(path):
                return [], []
            raise CrackkitError(f"{path} is no {FORMAT_NAMES} file. Move it out of the input.")
        if found.listing.faults:
            raise CrackkitError(f"{path}: {found.listing.faults[0]}")
    except CrackkitError as error:
        return [broken_image(name, path, error)], []
    return found.images, [PurePosixPath(photo.path) for photo in found.listing.photos]


def _without_twins(images: list[LabelledImage]) -> list[LabelledImage]:
    """Sets often come with boxes or YOLO rows that were made from their exact labels."""
    derived = (yolo.FORMAT, voc.FORMAT)
    exact = {pairing_key(image.photo_name) for image in images if image.format not in derived}
    return [i for i in images if i.format not in derived or pairing_key(i.photo_name) not in exact]


def _place(path: Path) -> str:
    return os.path.abspath(path).casefold()
