"""Photos in, a result folder out."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from crackkit.formats.labels import Labels
from crackkit.images.read import IMAGE_SUFFIXES, read_photo
from crackkit.images.write import write_mask
from crackkit.results import Survey
from crackkit.scales.source import Photo
from crackkit.segment.runtime import TILES_AT_ONCE, Model, load_exported
from crackkit.survey.batch import run_batch
from crackkit.survey.folder import claim_folder
from crackkit.survey.image_work import Outcome, clear_target, measure_image
from crackkit.survey.inputs import Paths, find_inputs
from crackkit.survey.options import Options
from crackkit.weights import SHIPPED_MODEL


def inspect(
    photos: Paths,
    out: str | Path,
    *,
    mm_per_px: float | None = None,
    model: str | Path | Model = SHIPPED_MODEL,
    options: Options | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Survey:
    """Find and measure the defects in photos (files or folders), and write the folder `out`.

    A photo that fails gets an error in its result. `CrackkitError` means nothing was started.
    """
    options, out = (options or Options()).settled(mm_per_px), Path(out)
    paths = find_inputs(photos, IMAGE_SUFFIXES)
    scales = options.scale and options.scale.for_images(list(paths))
    model = model if isinstance(model, Model) else load_exported(Path(model))
    spec = model.segmenter.spec
    count = len(spec.class_names)
    mask_values = {name: 255 * (count - k) // count for k, name in enumerate(spec.class_names)}
    description = {
        "command": "inspect",
        "model": {"name": model.name, "sha256": model.sha256, **asdict(spec)},
        "mask_values": mask_values,
        "settings": options.described(),
    }
    run = claim_folder(out, description, [*paths.values(), *options.files()], overwrite)

    # Tiles have their own pool, so that a single large photo uses every core too.
    with ThreadPoolExecutor(TILES_AT_ONCE) as tile_pool:
        segment = replace(model.segmenter, map_tiles=tile_pool.map)

        def inspect_photo(name: str) -> Outcome:
            photo = Photo(paths[name], read_photo(paths[name]))
            scale = scales.scale(name, photo) if scales else None
            label_map = clear_target(segment(photo.rgb), scale)
            masks = {category: label_map == k for k, category in enumerate(mask_values, start=1)}
            outcome = measure_image(
                name, Labels(label_map.shape, masks), photo, scale, options, out
            )
            write_mask(
                out / "masks" / f"{name}.png", _as_grey(label_map, list(mask_values.values()))
            )
            return outcome

        jobs = [(name, partial(inspect_photo, name)) for name in paths]
        return run_batch(jobs, out, run, progress=progress)


def _as_grey(label_map: np.ndarray, values: list[int]) -> np.ndarray:
    if len(values) == 1:
        return label_map * np.uint8(values[0])  # several times quicker than the look-up
    return cv2.LUT(label_map, np.pad(np.array(values, np.uint8), (1, 255 - len(values))))
