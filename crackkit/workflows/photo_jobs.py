"""What `inspect` needs before it starts: a job and a size for each photo, and the model."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from crackkit.batch.jobs import Job
from crackkit.errors import CrackkitError
from crackkit.inference.runtime import load_exported
from crackkit.inference.segmenter import Model
from crackkit.io.mosaic import mosaic_pixels, opened_mosaic, sidecars
from crackkit.io.read import read_header_shape
from crackkit.io.vrt import is_vrt
from crackkit.outputs import page, survey_page
from crackkit.store import fingerprints
from crackkit.video.options import is_video

_SHARED_MOSAIC_PX = 50_000_000  # a larger one has the machine to itself


def photo_job(name: str, path: Path, setting: str) -> Job:
    """Its `detail` says whether it is a mosaic."""
    if is_video(path) or (pixels := mosaic_pixels(path)) is None:
        return Job(name, (path,), False, path, setting=setting)
    is_huge = pixels > _SHARED_MOSAIC_PX or is_vrt(path)  # whose tiles no worker is sent
    return Job(name, (path, *sidecars(path)), True, path, setting=setting, alone=is_huge)


def photo_shapes(paths: Mapping[str, Path]) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each name with its (height, width). A file that cannot be read is left to its error row."""
    for name, path in paths.items():
        with suppress(CrackkitError):
            if is_video(path):
                from crackkit.video.decoding import read_facts

                shape = read_facts(path).shape
            elif mosaic_pixels(path) is None:
                shape = read_header_shape(path)
            else:
                with opened_mosaic(path) as mosaic:
                    shape = mosaic.shape
            yield name, shape


def loaded_model(path: Path) -> Model:
    """Loading takes longer than a small photo does, so a second call finds the model ready."""
    return _load(path, fingerprints.stamp([path]), os.getpid())


@lru_cache(maxsize=1)
def _load(path: Path, stamp: str, process_id: int) -> Model:
    with ThreadPoolExecutor(1) as pool:  # OpenVINO compiles without the interpreter lock
        pool.submit(page.prepare, survey_page.TEMPLATE)
        return load_exported(path)
