"""Which of an image's defects are singled out, with their numbers, rings and close-ups."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import cv2
import numpy as np

from crackkit.imaging.tiles import Window
from crackkit.structures.defects import Defect
from crackkit.structures.regions import Regions
from crackkit.structures.results import ImageResult

CLOSE_UP_PX = 160
NUMBERED_DEFECTS, NUMBERED_POSSIBLE = 15, 8

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_NAME = 16
_MOST_STEPS_AWAY = 4

_Box = tuple[int, int, int, int]  # left, top, right and bottom


def largest(defects: Sequence[Defect], count: int) -> list[Defect]:
    """The widest crack, and then the largest defects."""
    widest = heapq.nlargest(1, defects, key=lambda d: d.max_width_px or 0)
    return heapq.nlargest(
        count,
        defects,
        key=lambda d: (d is widest[0] and bool(d.max_width_px), d.area_px or d.length_px or 0),
    )


def close_ups(
    defects: Sequence[Defect], shape: tuple[int, int], read: Callable[[Window], np.ndarray]
) -> np.ndarray:
    """A column of squares of the unreduced photo, each centred on a defect's marked point."""
    column = np.full((len(defects), CLOSE_UP_PX, CLOSE_UP_PX, 3), 240, np.uint8)
    for square, defect in zip(column, defects, strict=True):
        left, top = (round(at) - CLOSE_UP_PX // 2 for at in defect.marked_xy())
        rows, columns = (
            slice(max(start, 0), min(start + CLOSE_UP_PX, side))
            for start, side in zip((top, left), shape, strict=True)
        )
        part = read((rows, columns))
        square[rows.start - top :, columns.start - left :][: len(part), : part.shape[1]] = part
    return column.reshape(-1, CLOSE_UP_PX, 3)


class Marks:
    """Draws numbers that can be read when the picture fills the width of a sheet of paper.

    Args:
        picture: The photo, reduced. It is drawn on.
        factor: By how much it is reduced.
    """

    def __init__(self, picture: np.ndarray, factor: int) -> None:
        self._picture, self._factor = picture, factor
        self._size = max(max(picture.shape) / 1300, 0.4)
        self._pen_px = round(2 * self._size)
        self._inks = ((0, 0, 0), 2 * self._pen_px + 1), ((255, 255, 255), self._pen_px)
        self._taken: list[_Box] = []
        self._named: set[str] = set()

    def add(self, image: ImageResult, outlines: Mapping[int, Regions]) -> None:
        """Number the largest defects, given their outlines by id. A possible one gets a `?`."""
        for defect in largest(image.defects, NUMBERED_DEFECTS):
            self._box_break_out(defect)
            centre, radius_px = self._place(defect, outlines[defect.defect_id]), 0
            if defect.max_width_x_px is not None:
                radius_px = round(9 * self._size + (defect.max_width_px or 0) / self._factor / 2)
                for colour, pen_px in self._inks:
                    cv2.circle(self._picture, centre, radius_px, colour, pen_px, cv2.LINE_AA)
            self.write(self._label(defect, ""), centre, radius_px)
        for defect in largest(image.possible, NUMBERED_POSSIBLE):
            centre = self._place(defect, outlines[defect.defect_id])
            self.write(self._label(defect, "?"), centre, 2 * self._pen_px)

    def _place(self, defect: Defect, outline: Regions) -> tuple[int, int]:
        x, y = defect.marked_xy()
        if defect.max_width_x_px is None and outline.count:  # its box's middle may lie off it
            x, y = outline.run_middles_xy()[len(outline.rows) // 2]
        return round(x / self._factor), round(y / self._factor)

    def _box_break_out(self, defect: Defect) -> None:
        """Mark a crack's widest break-out, if it is wider than the crack."""
        x, y, width_px = defect.break_out_x_px, defect.break_out_y_px, defect.break_out_width_px
        if x is None or y is None or (width_px or 0) <= (defect.max_width_px or 0):
            return
        centre = round(x / self._factor), round(y / self._factor)
        side_px = round(16 * self._size + (width_px or 0) / self._factor)
        for colour, pen_px in self._inks:
            cv2.drawMarker(self._picture, centre, colour, cv2.MARKER_SQUARE, side_px, pen_px)

    def _label(self, defect: Defect, ending: str) -> str:
        """The largest area of each kind is named too, if OpenCV's font has the letters."""
        name = defect.category
        is_named = defect.perimeter_px is not None and name.isascii() and len(name) <= _LONGEST_NAME
        if not is_named or name + ending in self._named:
            return f"{defect.defect_id}{ending}"
        self._named.add(name + ending)
        return f"{defect.defect_id} {name}{ending}"

    def write(self, text: str, centre: tuple[int, int], gap_px: int) -> None:
        """At a corner of the point or, where those are taken, further off with a line to it."""
        (width, height), _ = cv2.getTextSize(text, _FONT, self._size, self._inks[0][1])
        (x, y), (rows, columns) = centre, self._picture.shape[:2]

        def places() -> Iterator[tuple[int, _Box]]:
            for steps, way_y, way_x in product(range(_MOST_STEPS_AWAY + 1), (-1, 1), (1, -1)):
                away_px = gap_px + steps * height
                left = max(min(x + way_x * away_px - width * (way_x < 0), columns - width - 2), 0)
                top = max(min(y + way_y * away_px - height * (way_y < 0), rows - height - 4), 2)
                yield steps, (left, top, left + width, top + height + self._pen_px)

        free = (p for p in places() if not any(_overlap(p[1], box) for box in self._taken))
        steps, (left, top, right, bottom) = next(free, None) or next(places())
        self._taken.append((left, top, right, bottom))
        corner, origin = (min(max(x, left), right), min(max(y, top), bottom)), (left, top + height)
        for colour, pen_px in self._inks:
            if steps:
                cv2.line(self._picture, centre, corner, colour, (pen_px + 1) // 2, cv2.LINE_AA)
            cv2.putText(self._picture, text, origin, _FONT, self._size, colour, pen_px, cv2.LINE_AA)


def _overlap(a: _Box, b: _Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
