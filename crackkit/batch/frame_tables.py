"""The lists of a run's frames and videos, in its result folder."""

import json
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from crackkit.batch.jobs import FRAMES_FOLDER
from crackkit.io.csv_files import Table
from crackkit.store.folder import ResultFolder
from crackkit.video.frames import Frame

_STORED = f"{FRAMES_FOLDER}/.frames.json"
_FRAME_COLUMNS = (
    *("image", "video", "time_s", "taken", "latitude", "longitude"),
    *("chainage_m", "distance_source", "after_gap"),
)


def stored_frames(folder: ResultFolder) -> list[Frame]:
    """The places of a run's frames and photos, in the order of its jobs.

    Empty if it had only photos, and no `VideoOptions` but the usual.
    """
    if not (path := folder.path / _STORED).exists():
        return []
    return [Frame(**facts) for facts in json.loads(path.read_bytes(), object_hook=_with_tuples)]


def write_frame_tables(folder: ResultFolder, frames: list[Frame], videos: Table) -> None:
    """Write frames.csv and videos.csv, and keep the frames for `stored_frames`."""
    folder.files.write({_STORED: json.dumps([asdict(frame) for frame in frames]).encode()})
    table = Table(_FRAME_COLUMNS)
    for frame in frames:
        latitude, longitude = frame.position or (None, None)
        when = [frame.name, frame.video, _fixed(frame.time_s, 3), frame.taken]
        where = [_fixed(latitude, 8), _fixed(longitude, 8), _fixed(frame.distance_m, 2)]
        table.add([[*when, *where, frame.distance_source, frame.after_gap]])
    for name, own in (("frames", table), ("videos", videos)):
        with folder.files.writing(f"{FRAMES_FOLDER}/{name}.csv") as scratch:
            own.save(scratch)


def _fixed(value: float | None, decimals: int) -> Any:
    """A table gives a float six digits, which are too few for these."""
    return None if value is None else Decimal(f"{value:.{decimals}f}")


def _with_tuples(facts: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in facts.items()}
