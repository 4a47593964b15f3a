"""Recognising how a folder of labels is laid out."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from crackkit.batch.inputs import find_inputs
from crackkit.datasets.checked_sets import checked_set
from crackkit.datasets.examples import LabelSet, Problem, Reading, some_of
from crackkit.datasets.folder_names import has_mask_ending, is_in_label_folder
from crackkit.datasets.folder_sets import (
    Files,
    class_folder_set,
    mask_set,
    plain_example,
    yolo_set,
)
from crackkit.datasets.json_sets import json_set
from crackkit.errors import CrackkitError
from crackkit.formats.label_files import read_json
from crackkit.formats.mask_images import JPEG_SUFFIXES, class_value, looks_like_photo
from crackkit.io.read import IMAGE_SUFFIXES
from crackkit.store.run_file import RUN_FILE, own_names

_TEXT_SUFFIXES = frozenset({".txt", ".names", ".yaml", ".yml"})
_SUFFIXES = IMAGE_SUFFIXES | _TEXT_SUFFIXES | {".json"}


def find_labels(source: Path, reading: Reading, out: Path | None = None) -> LabelSet:
    """List a source's images, without reading any photo.

    Args:
        source: A folder of labels, one label file, or a result folder.
        reading: How to read it.
        out: A folder whose files are no part of it.
    """
    for spelled in (reading.mask_classes or {}).values():
        class_value(spelled)
    if own_names(source):
        return _findings(source, reading)
    if source.suffix.lower() in (".yaml", ".yml") and source.is_file():
        source = source.parent  # YOLO users name a set by its data.yaml
    files = _files(source, out)
    images = _with_suffix(files, IMAGE_SUFFIXES)
    masks = _masks(images, source, reading)
    photos = {name: path for name, path in images.items() if name not in masks}
    if reading.photos is not None:
        places = {os.path.abspath(path) for path in masks.values()}
        given = find_inputs(reading.photos, IMAGE_SUFFIXES)
        photos = {n: path for n, path in given.items() if os.path.abspath(path) not in places}
    # Only to pair with: what is not labelled there is no part of this source.
    near = {} if photos else _photos_near(source)
    layouts: dict[str, Callable[[], LabelSet]] = {
        "json": lambda: json_set(_with_suffix(files, {".json"}), photos or {**images, **near}),
        "yolo": lambda: yolo_set(_with_suffix(files, _TEXT_SUFFIXES), photos or near, source),
        "masks": lambda: mask_set(masks, photos or near, reading.mask_classes),
        "classes": lambda: class_folder_set(images),
    }
    if reading.layout not in (None, *layouts):
        raise CrackkitError(f"The layout {reading.layout!r} is not one of {', '.join(layouts)}.")
    problems: list[Problem] = []
    found = LabelSet("photos without labels")
    for layout in [reading.layout] if reading.layout else layouts:
        # Broken label files are not a reason to take their photos for something else.
        if layout == "classes" and (reading.keep_unlabelled or any(p.is_error for p in problems)):
            continue
        tried = layouts[layout]()
        problems += tried.problems
        if tried.examples:
            found = tried
            break
    found.problems = problems
    _account_for_the_rest(found, photos, masks, reading)
    if not found.examples and not any(problem.is_error for problem in problems):
        raise CrackkitError(
            f"{source} holds no LabelMe, COCO or YOLO files, masks or class folders. If these are "
            "masks, name their photos with --photos; if they are photos without defects, add "
            "--keep-unlabelled."
        )
    return found


def inspected_masks(folder: Path, photos: Files) -> LabelSet:
    """The masks in a result folder."""
    if not (values := read_json(folder / RUN_FILE).get("mask_values")):
        raise CrackkitError(f"{folder} holds no masks. Name a result folder of `inspect`.")
    masks = find_inputs(folder / "masks", {".png"})
    return mask_set(masks, photos, {name: str(value) for name, value in values.items()})


def _findings(folder: Path, reading: Reading) -> LabelSet:
    """What a person has checked goes first. Label files may be corrected, so they come next."""
    photos = {} if reading.photos is None else find_inputs(reading.photos, IMAGE_SUFFIXES)
    if reading.layout is None and (checked := checked_set(folder, photos)):
        return checked
    editable = [folder / name for name in read_json(folder / RUN_FILE).get("editable_outputs", ())]
    written = [
        path for path in editable if path.is_dir() or (path.suffix == ".json" and path.exists())
    ]
    if not written or reading.layout == "masks":
        return inspected_masks(folder, photos)
    if len(written) > 1:
        raise CrackkitError(f"{folder} holds {some_of(written)}. Name the one that you corrected.")
    return json_set(find_inputs(written[0], {".json"}), photos)


def _files(source: Path, out: Path | None) -> Files:
    files = find_inputs(source, _SUFFIXES)
    if out is None or not out.exists() or source.resolve().is_relative_to(out.resolve()):
        return files
    if not out.resolve().is_relative_to(source.resolve()):
        return files
    own = f"{out.resolve().relative_to(source.resolve()).as_posix()}/"
    return {name: path for name, path in files.items() if not name.startswith(own)}


def _with_suffix(files: Files, suffixes: frozenset[str] | set[str]) -> Files:
    return {name: path for name, path in files.items() if path.suffix.lower() in suffixes}


def _masks(images: Files, source: Path, reading: Reading) -> Files:
    if reading.photos is not None:
        folder = os.path.abspath(reading.photos) + os.sep
        if apart := {n: p for n, p in images.items() if not os.path.abspath(p).startswith(folder)}:
            return _named_as_masks(apart) or apart
    if named := _named_as_masks(images):
        return named
    is_named_so = is_in_label_folder(f"{source.absolute().name}/")
    may_be_masks = is_named_so or reading.without_photos or reading.layout == "masks"
    if may_be_masks and images and not looks_like_photo(next(iter(images.values()))):
        return images
    return {}


def _named_as_masks(images: Files) -> Files:
    if named := {n: p for n, p in images.items() if is_in_label_folder(n) or has_mask_ending(n)}:
        return named
    # a.png beside a.jpg
    photos = {n.rpartition(".")[0] for n in images if n.lower().endswith(JPEG_SUFFIXES)}
    return {
        name: path
        for name, path in images.items()
        if not name.lower().endswith(JPEG_SUFFIXES) and name.rpartition(".")[0] in photos
    }


def _photos_near(source: Path) -> Mapping[str, Path]:
    """Exports keep their photos in `images`, beside the label file or beside its folder."""
    folder = source.absolute() if source.is_dir() else source.absolute().parent
    near = [folder / "images", folder.parent / "images"]
    try:
        return find_inputs(next(filter(Path.is_dir, near)), IMAGE_SUFFIXES)
    except (StopIteration, CrackkitError):
        return {}


def _account_for_the_rest(found: LabelSet, photos: Files, masks: Files, reading: Reading) -> None:
    used = {os.path.abspath(example.photo) for example in found.examples if example.photo}
    spare = [path for path in masks.values() if os.path.abspath(path) not in used]
    if spare and found.layout != "masks" and looks_like_photo(spare[0]):
        photos = {**photos, **masks}  # kept with their labels, in a folder named for those
    elif spare and found.layout != "masks":
        text = f"Passed over as masks: {some_of(spare)}. To read them instead, add --layout masks."
        found.problems.append(Problem(text, is_error=False))
    # The photo of a label file that is broken, or cannot be paired, is not a sound one.
    if any(p.is_error for p in found.problems) or not all(
        e.photo or e.embedded for e in found.examples
    ):
        keep = False
    else:
        keep = reading.keep_unlabelled or found.layout == "YOLO"
    rest = {name: path for name, path in photos.items() if os.path.abspath(path) not in used}
    listed = f"{len(rest)} photos have no labels ({some_of(list(rest.values()))})"
    if rest and keep:
        found.examples += [plain_example(name, path) for name, path in rest.items()]
        if not reading.keep_unlabelled:
            text = f"{listed}. As in YOLO, they count as free of defects; if not, label them."
            found.problems.append(Problem(text, is_error=False))
    elif rest and found.examples:
        remedy = "mend the errors and " * (reading.keep_unlabelled or found.layout == "YOLO")
        text = (
            f"{listed} and are left out. If they are free of defects, {remedy}add "
            "--keep-unlabelled."
        )
        found.problems.append(Problem(text, is_error=False))
