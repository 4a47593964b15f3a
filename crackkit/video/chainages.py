"""A table that gives the chainage of photos, or of moments in videos."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crackkit.errors import CrackkitError
from crackkit.io.files import read_spreadsheet_text
from crackkit.io.names import pair_names, row_folders_shared
from crackkit.io.user_tables import table_rows
from crackkit.video.frames import Position

_DECIMAL = r"\d{1,12}(?:[.,]\d{1,20})?"


@dataclass(frozen=True)
class Station:
    """A row of the table. `time_s` is None in a photo's."""

    chainage_m: float
    position: Position | None
    time_s: float | None


class ChainageTable:
    """The column `chainage_m`, with `image` for photos, or `time_s` and `video` for videos.

    `video` may be left out if there is only one. `latitude` and `longitude` are optional.

    Args:
        path: The table, as a spreadsheet saves it.

    Raises:
        CrackkitError: If it cannot be read, or a row is wrong. The message names the line.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._photos: dict[str, Station] = {}
        self._videos: dict[str, dict[float, Station]] = {}
        text, _ = read_spreadsheet_text(path)
        rows = list(table_rows(path, text, ("chainage_m",), ("image", "time_s")))
        marks = {_decimal_mark(cells.get("chainage_m", "")) for _, cells in rows}
        for line, cells in rows:
            image, time = cells.get("image"), cells.get("time_s")
            if not cells.get("chainage_m") or not (image or time):
                continue
            try:
                time_s = _seconds(time) if time and (cells.get("video") or not image) else None
                chainage_m = _chainage_m(cells["chainage_m"], marks)
                station = Station(chainage_m, _position(cells), time_s)
            except ValueError as error:
                raise CrackkitError(f"{path}, line {line}: {error}") from None
            if time_s is None:
                first = self._photos.setdefault(cells["image"], station)
            else:
                moments = self._videos.setdefault(cells.get("video", ""), {})
                first = moments.setdefault(time_s, station)
            if first != station:
                raise CrackkitError(
                    f"{path}, line {line}: {image or time} has a second chainage. Keep one."
                )

    def of_photos(self, paths: Mapping[str, Path]) -> dict[str, Station]:
        """By name, for those of the photos that plainly have a row."""
        rows = pair_names(list(paths), self._photos, partial(row_folders_shared, paths))
        return {name: self._photos[row] for name, row in rows.items()}

    def of_videos(self, paths: Mapping[str, Path]) -> dict[str, list[Station]]:
        """By name and in the order of their times, for those of the videos that have rows."""
        if "" in self._videos and len(paths) > 1:
            raise CrackkitError(
                f"{self.path} does not say which of the {len(paths)} videos each row is for. "
                "Add the column video."
            )
        # A row may name its video with or without the extension.
        stems = {name: name.rpartition(".")[0] for name in paths}
        rows = dict.fromkeys(paths if "" in self._videos else (), "")
        by_stem = pair_names(list(stems.values()), self._videos)
        rows |= {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem}
        rows |= pair_names(list(paths), self._videos, partial(row_folders_shared, paths))
        return {
            name: [station for _, station in sorted(self._videos[row].items())]
            for name, row in rows.items()
        }


def _plain(spelled: str) -> str:
    return "".join(unicodedata.normalize("NFKC", spelled).replace("\u2212", "-").split())


def _decimal_mark(spelled: str) -> str | None:
    """The number's point or comma, if that cannot be one between thousands."""
    found = re.search(r"(\d+)([.,])(\d+)\D*$", spelled[-40:])
    is_sure = found and (len(found[3]) != 3 or len(found[1]) > 3 or found[1] == "0")
    return found[2] if found and is_sure else None


def _chainage_m(spelled: str, decimal_marks: set[str | None]) -> float:
    """Metres, or kilometres and metres as in `K12+345.6`. The marks are those of its column."""
    text = _plain(spelled).replace("'", "").removesuffix("m")
    if found := re.fullmatch(r"[A-Za-z]{0,3}(\d{1,6})\+(\d{3}(?:[.,]\d{1,20})?)", text):
        return 1000 * int(found[1]) + float(found[2].replace(",", "."))
    if found := re.fullmatch(r"-?[1-9]\d{0,2}([.,])\d{3}", text):
        if found[1] not in decimal_marks:
            raise ValueError(
                f"{spelled!r} may be thousands or decimals. Write metres without a thousands "
                "separator, and with no more than two decimals."
            )
    elif found := re.fullmatch(r"-?\d{1,3}([.,])\d{3}(?:\1\d{3})?(?:(?!\1)[.,]\d{1,20})?", text):
        text = text if text.lstrip("-").startswith("0") else text.replace(found[1], "")
    if not re.fullmatch(f"-?{_DECIMAL}", text):
        raise ValueError(f"{spelled!r} is not a chainage. Write metres, as 12345.6 or 12+345.6.")
    return float(text.replace(",", "."))


def _seconds(spelled: str) -> float:
    if not re.fullmatch(
        rf"(\d{{1,4}}:){{0,2}}{_DECIMAL}", text := _plain(spelled).removesuffix("s")
    ):
        raise ValueError(f"{spelled!r} is not a time in the video. Write it as 65.2 or 1:05.2.")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**k for k, part in enumerate(parts))


def _position(cells: dict[str, str]) -> Position | None:
    spelled = [cells.get(name, "") for name in ("latitude", "longitude")]
    if not any(spelled):
        return None
    texts = [_plain(text).replace(",", ".") for text in spelled]
    if all(re.fullmatch(f"[-+]?{_DECIMAL}", text) for text in texts):
        latitude, longitude = map(float, texts)
        if abs(latitude) <= 90 and abs(longitude) <= 180:
            return latitude, longitude
    raise ValueError(
        f"{spelled} is not a position. Write degrees, such as 33.12677 and -117.32734."
    )
