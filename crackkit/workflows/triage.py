"""A survey in; heat maps, a class for each tile and totals for each section out."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from crackkit.anomalies.models import compile_ensemble, compile_scorer, read_classifiers
from crackkit.anomalies.outputs import OUTPUTS, write_outputs
from crackkit.anomalies.photo_work import PhotoWork
from crackkit.anomalies.results import ANOMALOUS, Triage, settle
from crackkit.batch.inputs import Paths, find_inputs
from crackkit.batch.jobs import Job
from crackkit.batch.runner import Batch, run_batch
from crackkit.errors import CrackkitError
from crackkit.inference.model_file import ModelFile
from crackkit.inference.tile_spec import ScorerSpec
from crackkit.store.folder import ResultFolder
from crackkit.structures.category import mask_values
from crackkit.video.options import FOOTAGE_SUFFIXES, VideoOptions


def triage(
    photos: Paths,
    out: str | Path,
    *,
    scorer: str | Path,
    classifiers: Sequence[str | Path] | str | Path = (),
    tile_px: int | None = None,
    threshold: float | None = None,
    video: VideoOptions | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
) -> Triage:
    """Find the tiles that are unlike a sound surface.

    Args:
        photos: Files or folders. Each folder is a section, and so is each video.
        out: The result folder. After an error or an interruption, the same call resumes.
        scorer: An exported anomaly scorer.
        classifiers: Exported classifiers that vote on those tiles, or a folder of them.
        tile_px: The tiles' size in the photo, if not the scorer's own.
        threshold: Where the global threshold starts, if not where the scorer says.
        video: The spacing of a video's frames, and where positions come from.
        overwrite: Whether to replace another run's results.
        scheduler: The address of a Dask cluster to work on.
        progress: Whether to show a bar on a terminal.
    """
    if threshold is not None and not 0 < threshold < float("inf"):
        raise CrackkitError(f"--threshold is {threshold:g}; use a number above 0, such as 0.5.")
    paths, scorer_file = find_inputs(photos, FOOTAGE_SUFFIXES), ModelFile.read(scorer)
    files = read_classifiers([classifiers] if isinstance(classifiers, str | Path) else classifiers)
    reload = partial(_work, scorer_file, files, tile_px, threshold)
    work = reload()
    class_names = work.ensemble.spec.class_names if work.ensemble else (ANOMALOUS,)
    description: dict[str, Any] = {
        "command": "triage",
        "model": {
            "scorer": {"name": scorer_file.name, "sha256": scorer_file.sha256},
            "classifiers": [{"name": file.name, "sha256": file.sha256} for file in files],
        },
        "class_values": mask_values(class_names),
        "settings": {"tile_px": work.tile_px, **asdict(work.spec)},
    }

    batch = Batch(
        description=description,
        jobs=[Job(name, (path,), photo=path) for name, path in paths.items()],
        work=work,
        reload=reload,
        outputs=["images.csv", "heat", *OUTPUTS],
        video=video or VideoOptions(),
    )
    return run_batch(
        batch, Path(out), write_triage, overwrite=overwrite, scheduler=scheduler, progress=progress
    )


def write_triage(folder: ResultFolder) -> Triage:
    """Settle a triage's thresholds, and write its tables, class maps and page from its store."""
    spec = ScorerSpec(**{k: v for k, v in folder.run["settings"].items() if k != "tile_px"})
    class_names = tuple(folder.run["class_values"])
    photos, threshold = settle(folder.database.results, spec, class_names)
    result = Triage(photos, class_names, threshold, folder.path / "report.html")
    write_outputs(folder, result)
    return result


def _work(
    scorer: ModelFile, classifiers: list[ModelFile], tile_px: int | None, threshold: float | None
) -> PhotoWork:
    network, spec = compile_scorer(scorer)
    # Enlarged tiles show nothing new, and the enlarged photo could fill the memory.
    if tile_px is not None and tile_px < spec.input_px // 2:
        raise CrackkitError(f"--tile-px is {tile_px}; use {spec.input_px // 2} or more.")
    spec = replace(spec, global_threshold=threshold or spec.global_threshold)
    return PhotoWork(network, spec, compile_ensemble(classifiers), tile_px or spec.input_px)
