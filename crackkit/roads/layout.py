"""Where a result folder's top views lie along the road. It is stored beside them."""

import base64
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.roads.indices import CELL_M
from crackkit.video.frames import Position

TOP_VIEWS_FOLDER = "top-views"
LAYOUT_FILE = f"{TOP_VIEWS_FOLDER}/layout.json"

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Strip:
    """The part of a top view that one frame gave.

    Attributes:
        frame: Its name.
        picture: Its path in the result folder.
        ways_m: Where the part starts and ends.
        across_mm: How much road a pixel of the frame covers at those two places, across the lane.
        along_mm: The same along it.
    """

    frame: str
    picture: str
    ways_m: list[float]
    across_mm: list[float]
    along_mm: list[float]


@dataclass(frozen=True)
class TopView:
    """A picture of up to 10 m of the lane, with the way ahead at its top.

    Attributes:
        name: As an image of the survey.
        first_cell: The way to its near end, in cells of 0.1 m.
        shape: Its rows and columns of cells.
        seen: Which of those it shows, packed.
        strips: From near to far.
    """

    name: str
    first_cell: int
    shape: list[int]
    seen: str
    strips: list[Strip]

    def seen_cells(self) -> np.ndarray:
        """As in the picture, so with the far end first."""
        bits = np.unpackbits(np.frombuffer(base64.b64decode(self.seen), np.uint8))
        return bits[: self.shape[0] * self.shape[1]].reshape(self.shape).astype(bool)

    def frame_pixel_mm(self) -> list[list[float]]:
        """As in `ImageRecord`, for each row of cells."""
        rows = []
        for way_m in (self.first_cell + np.arange(self.shape[0])[::-1] + 0.5) * CELL_M:
            strip = next((own for own in self.strips if way_m <= own.ways_m[1]), self.strips[-1])
            sizes_mm = strip.across_mm, strip.along_mm
            rows.append([round(float(np.interp(way_m, strip.ways_m, own)), 2) for own in sizes_mm])
        return rows


def packed(cells: np.ndarray) -> str:
    """For `TopView.seen`."""
    return base64.b64encode(np.packbits(cells)).decode()


@dataclass(frozen=True)
class Layout:
    """A drive. A way is a chainage times `direction`, so that it grows along the drive.

    Attributes:
        key: Differs if the frames or the settings do.
        direction: -1 if chainages fall along the drive, else 1.
        start_cell: The way to the first frame's camera, or to the road that it shows behind it.
        section_cells: The length of a section.
        lane_width_m: Of the top views.
        covered: The runs of cells that frames reach, whether or not something hides them.
        top_views: In the order of the drive.
        route: The way, latitude and longitude of each frame; None for both where unknown.
        method: How the road was measured, in sentences.
        notes: What the user should know of the footage.
        doubts: Why its lengths may be off.
        errors: By name, why each unused frame cannot be used.
    """

    key: str
    direction: int
    start_cell: int
    section_cells: int
    lane_width_m: float
    covered: list[list[int]]
    top_views: list[TopView]
    route: list[list[float | None]]
    method: str
    notes: list[str]
    doubts: list[str]
    errors: dict[str, str]

    def chainages_m(self, first_cell: int, stop_cell: int) -> tuple[float, float]:
        """Of a run of cells, the lower first."""
        low, high = sorted(round(self.direction * k * CELL_M, 1) for k in (first_cell, stop_cell))
        return low, high

    def to_bytes(self) -> bytes:
        """For `LAYOUT_FILE`."""
        return json.dumps({"format_version": _FORMAT_VERSION} | asdict(self)).encode()

    @classmethod
    def read(cls, folder: Path) -> "Layout":
        """That of a result folder. Raises `CrackkitError` if it is lost or damaged."""
        try:
            facts = json.loads((folder / LAYOUT_FILE).read_bytes())
            if facts.pop("format_version") > _FORMAT_VERSION:
                raise CrackkitError(f"{folder} was written by a newer crackkit. Install that.")
            top_views = [
                TopView(**own | {"strips": [Strip(**strip) for strip in own["strips"]]})
                for own in facts["top_views"]
            ]
            return cls(**facts | {"top_views": top_views})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise CrackkitError(
                f"{folder / LAYOUT_FILE} is missing or damaged. Run `crackkit road` again with "
                "the same options, which keeps the corrections."
            ) from error


class RouteLine:
    """The positions along a drive, from `Layout.route`."""

    _HEADING_M = 8.0  # of the route, from which the road ahead of its last frame is reckoned

    def __init__(self, route: list[list[float | None]]) -> None:
        rows = np.array(route, float).reshape(-1, 3)
        self._ways_m, self._degrees = rows[:, 0], rows[:, 1:]
        is_known = ~np.isnan(rows[:, 1])
        self._degrees[is_known, 1] = np.unwrap(rows[is_known, 2], period=360)

    def at(self, way_m: float) -> Position | None:
        """None in a gap of the positions."""
        ways_m, last = self._ways_m, len(self._ways_m) - 1
        after = int(np.searchsorted(ways_m, way_m, "right"))
        if after > last:
            pair = [max(int(np.searchsorted(ways_m, ways_m[-1] - self._HEADING_M)) - 1, 0), last]
        elif after == 0:
            pair = [0, min(int(np.searchsorted(ways_m, ways_m[0] + self._HEADING_M)), last)]
        else:
            pair = [after - 1, after]
        (start_m, end_m), (start, end) = ways_m[pair], self._degrees[pair]
        share = (way_m - start_m) / (end_m - start_m) if end_m > start_m else 0
        latitude, longitude = (start + share * (end - start)).tolist()
        return None if np.isnan(latitude) else (latitude, (longitude + 180) % 360 - 180)
