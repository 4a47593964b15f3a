"""The GPS fixes in the subtitles that a DJI drone writes beside its videos, or into them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from crackkit.io.files import read_spreadsheet_text
from crackkit.video.decoding import opened, read_only

_CUE = re.compile(r"^[ \t]*(\d{1,3}):(\d\d):(\d\d[,.]\d{1,3})[ \t]*-->", re.MULTILINE)
_DEGREES = r"\s{0,9}(-?\d{1,3}\.\d{1,20})\s{0,9}"
# Some drones spell it "longtitude". The closing marks keep a cut-off number out.
_NAMED = re.compile(rf"latitude ?:{_DEGREES}\]\s{{0,9}}\[longt?itude ?:{_DEGREES}\]", re.IGNORECASE)
_PAIRED = re.compile(rf"(?:GPS|RTK) ?\({_DEGREES},{_DEGREES}(?:,[-\d. ]{{1,20}}(M?))?\)")


def read_srt(path: Path) -> np.ndarray:
    """(n, 3) seconds of the video, latitude and longitude, from a file of subtitles."""
    _, *parts = _CUE.split(read_spreadsheet_text(path)[0].replace("\r", "\n"))
    return _fixes(
        (3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), text)
        for hours, minutes, seconds, text in (parts[k : k + 4] for k in range(0, len(parts), 4))
    )


def read_embedded_subtitles(path: Path) -> np.ndarray:
    """The same from the subtitles inside a video."""
    cues = []
    with opened(path) as container, suppress(av.FFmpegError):
        for stream in container.streams.subtitles[:1]:
            read_only(container, stream)
            for packet in container.demux(stream):
                if packet.pts is not None:
                    text = bytes(packet).decode(errors="replace")
                    cues.append((packet.pts * float(stream.time_base), text))
    return _fixes(cues)


def _fixes(cues: Iterable[tuple[float, str]]) -> np.ndarray:
    fixes = []
    for time_s, text in cues:
        if found := _NAMED.search(text):
            fixes.append((time_s, float(found[1]), float(found[2])))
        elif found := _PAIRED.search(text):
            # The longitude comes first, except from the Matrice, which ends the height with M.
            first, second = float(found[1]), float(found[2])
            fixes.append((time_s, first, second) if found[3] else (time_s, second, first))
    table = np.array(fixes).reshape(-1, 3)
    # Some drones write radians. As degrees, these would all lie far out at sea.
    if (abs(table[:, 1:]) <= (np.pi / 2, np.pi)).all():
        table[:, 1:] = np.degrees(table[:, 1:])
    return table
