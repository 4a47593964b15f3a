"""A survey in, the frames and tiles to look at out. No photo is moved or changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crackkit.batch.inputs import Paths, find_inputs
from crackkit.batch.jobs import Job, Outcome, Work
from crackkit.batch.runner import Batch, run_batch
from crackkit.imaging.quality import photo_quality
from crackkit.io.csv_files import Table
from crackkit.io.read import read_photo
from crackkit.io.write import jpeg_bytes
from crackkit.outputs import page
from crackkit.outputs.page import write_page
from crackkit.outputs.tables import STATUS_COLUMNS, save_tables, status_cells
from crackkit.screening.cascade import KEPT, Cascade, Promise, pass_frame
from crackkit.screening.loading import compile_stage
from crackkit.screening.pictures import kept_picture
from crackkit.screening.stages import Frame, Stage
from crackkit.store.database import Entry
from crackkit.store.files import result_path
from crackkit.store.folder import ResultFolder
from crackkit.video.options import FOOTAGE_SUFFIXES, VideoOptions

UNCALIBRATED = (
    "This screen is uncalibrated, so nothing is known of the share of cracks that it misses. "
    "Label some frames and run `crackkit calibrate`."
)

_TEMPLATE = Path(page.__file__).with_name("screen.html.jinja")
_TILE_COLUMNS = ("row", "column", "left_px", "top_px", "width_px", "height_px", "margin")
_HEADERS = {
    "images": [*STATUS_COLUMNS, "look", "tiles", "kept_tiles", "quality"],
    "tiles": ["image", *_TILE_COLUMNS],
    "discarded": ["image", *_TILE_COLUMNS, "stage"],
    "look": ["image", "look", "kept_tiles", "path"],
}
_FRAMES_SHOWN = 500


@dataclass(frozen=True)
class ScreenedFrame:
    """One frame of a screen, with how many of its tiles were kept and by what margin."""

    image: str
    path: Path
    reason: str | None  # to look at it: cracks, unreadable, dark, blurred or overexposed
    error: str | None = None
    tiles: int = 0
    kept_tiles: int = 0
    best_margin: float = 0.0
    total_margin: float = 0.0  # of its kept tiles
    quality: str | None = None  # dark, blurred or overexposed, even if it has cracks


@dataclass(frozen=True)
class Screening:
    """What `screen` returns: its frames, each stage's discarded tiles, and the page to open."""

    frames: list[ScreenedFrame]
    discarded_by_stage: dict[str, int]
    promise: Promise | None  # None if the cascade is uncalibrated
    report: Path

    @property
    def kept(self) -> list[ScreenedFrame]:
        """The frames to look at."""
        return [frame for frame in self.frames if frame.reason]

    @property
    def failed(self) -> list[ScreenedFrame]:
        """The frames that could not be screened, which are kept too."""
        return [frame for frame in self.frames if frame.error]


def screen(
    photos: Paths,
    out: str | Path,
    *,
    cascade: str | Path | Cascade | None = None,
    video: VideoOptions | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
) -> Screening:
    """List the frames and tiles that may be cracked.

    Args:
        photos: Files or folders. Of a video, sharp frames are screened, and kept in `out`.
        out: The result folder. After an error or an interruption, the same call resumes.
        cascade: From `calibrate`. Without one, the shipped CrackNet screens, uncalibrated.
        video: The spacing of a video's frames, and where positions come from.
        overwrite: Whether to replace another run's results.
        scheduler: The address of a Dask cluster to work on.
        progress: Whether to show a bar on a terminal.
    """
    paths = find_inputs(photos, FOOTAGE_SUFFIXES)
    if not isinstance(cascade, Cascade):
        cascade = Cascade.shipped() if cascade is None else Cascade.load(cascade)
    batch = Batch(
        description={"command": "screen", "model": cascade.described(), "settings": {}},
        jobs=[Job(name, (path,), photo=path) for name, path in paths.items()],
        work=_work(cascade),
        reload=partial(_work, cascade),
        outputs=[*(f"{table}.csv" for table in _HEADERS), "previews", "report.html"],
        video=video or VideoOptions(),
    )
    return run_batch(
        batch,
        Path(out),
        write_screening,
        overwrite=overwrite,
        scheduler=scheduler,
        progress=progress,
    )


def _work(cascade: Cascade) -> Work:
    stages = [compile_stage(file) for file in cascade.files]
    return partial(_screen_frame, stages, cascade.offsets, cascade.tile_px)


def _screen_frame(
    stages: Sequence[Stage], offsets: Sequence[float], tile_px: int, job: Job
) -> Outcome:
    frame = Frame(read_photo(job.files[0]), tile_px)
    discarded_by, margins = pass_frame(frame, stages, offsets)
    kept, grid = np.flatnonzero(discarded_by == KEPT).tolist(), frame.grid
    # A frame in which no crack could be seen is not thereby sound.
    quality = photo_quality(frame.rgb)
    reason = "cracks" if kept else quality
    rows = [
        [*divmod(tile, grid.columns), *box, round(margins[tile].item(), 2)]
        for tile, box in enumerate(grid.boxes_xywh())
    ]
    discarded = [
        [*row, stages[place].name]
        for row, place in zip(rows, discarded_by, strict=True)
        if place != KEPT
    ]
    files = {}
    if reason:
        files[_preview_path(job.name)] = jpeg_bytes(kept_picture(frame.rgb, grid, set(kept)), 80)
    return Outcome(
        files=files,
        result={
            "rows": {"tiles": [rows[tile] for tile in kept], "discarded": discarded},
            "frame": [reason, None, len(grid), len(kept), margins.max().item()],
            "quality": quality,
            "discarded": [int((discarded_by == place).sum()) for place in range(len(stages))],
        },
    )


def write_screening(folder: ResultFolder) -> Screening:
    """Write a screen's tables and page from its store."""
    cascade, frames = folder.run["model"], []
    discarded = np.zeros(len(cascade["stages"]), int)
    tables = {name: Table(header) for name, header in _HEADERS.items()}
    for entry, stored in folder.database.results():
        frames.append(frame := _restored(entry, stored))
        counts = [None, None] if entry.error else [frame.tiles, frame.kept_tiles]
        tables["images"].add([[frame.reason, *counts, frame.quality]], *status_cells(entry))
        if not entry.error:
            discarded += stored["discarded"]
            for name, rows in stored["rows"].items():
                tables[name].add(rows, entry.name)
    names = (stage["name"] for stage in cascade["stages"])
    promise = cascade["promise"] and Promise(**cascade["promise"])
    by_stage = dict(zip(names, discarded.tolist(), strict=True))
    result = Screening(frames, by_stage, promise, folder.path / "report.html")
    # Any plain crack gives its tile the highest margin that there is.
    likeliest_first = sorted(
        result.kept, key=lambda f: (not f.error, -f.best_margin, -f.total_margin)
    )
    tables["look"].add([f.image, f.reason, f.kept_tiles, str(f.path)] for f in likeliest_first)
    if not any(frame.path.is_absolute() for frame in frames):
        del tables["look"]  # a migrated screen has its photos' paths only there
    save_tables(folder, tables)
    shown = [frame for frame in likeliest_first if not frame.error][:_FRAMES_SHOWN]
    with folder.files.writing("report.html") as scratch:
        write_page(
            scratch,
            _TEMPLATE,
            result=result,
            uncalibrated=UNCALIBRATED,
            shown=[(frame, _preview_path(frame.image)) for frame in shown],
        )
    return result


def _restored(entry: Entry, stored: Any) -> ScreenedFrame:
    path = Path(entry.source or entry.name)
    if entry.error:
        return ScreenedFrame(entry.name, path, "unreadable", entry.error)
    frame = ScreenedFrame(entry.name, path, *stored["frame"])
    # Earlier releases judged only the frames that kept no tile.
    quality = stored.get("quality", None if frame.kept_tiles else frame.reason)
    total_margin = sum(row[-1] for row in stored["rows"].get("tiles", ()))
    return replace(frame, total_margin=total_margin, quality=quality)


def _preview_path(name: str) -> str:
    return result_path("previews", name, ".jpg")
