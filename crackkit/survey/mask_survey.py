"""Masks and label files in, a result folder out."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from crackkit.errors import CrackkitError
from crackkit.formats.label_files import LabelledImage, list_labelled
from crackkit.formats.mask_images import class_value
from crackkit.images.read import IMAGE_SUFFIXES, read_photo
from crackkit.names import pair_names
from crackkit.results import Survey
from crackkit.scales.source import Photo
from crackkit.survey.batch import run_batch
from crackkit.survey.folder import claim_folder
from crackkit.survey.image_work import Outcome, clear_target, measure_image
from crackkit.survey.inputs import Paths, find_inputs
from crackkit.survey.options import Options


def measure_masks(
    masks: Paths,
    out: str | Path,
    *,
    mm_per_px: float | None = None,
    photos: Paths | None = None,
    mask_classes: Mapping[str, str] | None = None,
    options: Options | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Survey:
    """Measure mask images, COCO and LabelMe files (or folders of them), and write the folder `out`.

    With `photos`, crack widths come from the photos. `mask_classes` says which grey level or
    `#rrggbb` colour of a mask image is which category.
    """
    options, out = (options or Options()).settled(mm_per_px), Path(out)
    if options.scale and options.scale.needs_photo and photos is None:
        raise CrackkitError("That scale is read from each photo. Name their folder with --photos.")
    for spelled in (mask_classes or {}).values():
        class_value(spelled)
    files = find_inputs(masks, IMAGE_SUFFIXES | {".json"})
    images = list_labelled(files, mask_classes)
    if not images:
        raise CrackkitError(f"{', '.join(files)} lists no images. Export it again.")
    photo_paths = {} if photos is None else find_inputs(photos, IMAGE_SUFFIXES)
    # A mask is never its own photo, though both folders may lie under the one given.
    mask_paths = {image.mask_file.resolve() for image in images if image.mask_file}
    photo_paths = {
        name: path for name, path in photo_paths.items() if path.resolve() not in mask_paths
    }
    photo_names = list(dict.fromkeys(image.photo_name for image in images))
    paired = pair_names(photo_names, photo_paths)
    scales = options.scale and options.scale.for_images(photo_names)
    settings = {**options.described(), "mask_classes": mask_classes and dict(mask_classes)}
    inputs = [*files.values(), *photo_paths.values(), *options.files()]
    run = claim_folder(
        out, {"command": "measure", "model": None, "settings": settings}, inputs, overwrite
    )

    def measure(image: LabelledImage) -> Outcome:
        labels, photo = image.read(), None
        if photos is not None:
            if image.photo_name not in paired:
                raise CrackkitError(
                    f"No photo, or more than one, is named like {image.photo_name}. "
                    "Give the photo and its labels the same name and subfolder."
                )
            path = photo_paths[paired[image.photo_name]]
            photo = Photo(path, read_photo(path))
            if photo.rgb.shape[:2] != labels.shape:
                raise CrackkitError(
                    f"{path} is {photo.rgb.shape[1]}x{photo.rgb.shape[0]} px when upright, but "
                    f"{image.name} is {labels.shape[1]}x{labels.shape[0]}. Use the photo that "
                    "was labelled or, if this is it, correct the size in the label file."
                )
        scale = scales.scale(image.photo_name, photo) if scales else None
        labels.masks = {name: clear_target(mask, scale) for name, mask in labels.masks.items()}
        return measure_image(image.name, labels, photo, scale, options, out)

    return run_batch([(i.name, partial(measure, i)) for i in images], out, run, progress=progress)
