"""A photo with its defects drawn on, at a size that a page can hold."""

from collections.abc import Sequence

import cv2
import numpy as np

from crackkit.imaging.tiles import Window
from crackkit.measure import Branch, Scale
from crackkit.measure.stretches import station_bands
from crackkit.outputs.colours import WidthClasses, category_rgb
from crackkit.structures.regions import Regions, ranges

PHOTO_SIDE_PX = 2200
MOSAIC_SIDE_PX = 4400

_TARGET_RGB = (0, 200, 120)
_DASHES_RGB = np.array([(255, 255, 255), (20, 30, 70)], np.uint8)  # one shows on any surface
_DASH_PENS = 4
_TINT = 0.2
_COLOUR_CELL_PX = 4  # of the picture: an outline takes the colour of the station nearest its cell

_Pixels = tuple[np.ndarray, np.ndarray]  # rows and columns


class Overlay:
    """Outlines lie just outside each defect, so that the crack itself stays visible."""

    def __init__(
        self, picture: np.ndarray, factor: int, classes: WidthClasses, *, is_filled: bool = False
    ) -> None:
        """`picture` is the photo reduced by `factor`, and is drawn on."""
        self.picture, self.factor, self._classes = picture, factor, classes
        self._is_filled, self._pen_px = is_filled, 1 + max(picture.shape) // 1200

    def add_regions(self, regions: Regions, category: str, branches: Sequence[Branch]) -> None:
        """With branches, the colour follows the crack's width. Without, the area is tinted."""
        if not regions.count:
            return
        window, inside = self._inside(regions.rows, regions.lefts, regions.rights)
        drawn = self._pixels(window, inside if self._is_filled else self._rim(inside))
        if not branches:
            part = self.picture[window]
            tint = np.column_stack(
                [(1 - _TINT) * np.eye(3), _TINT * np.array(category_rgb(category))]
            )
            cv2.copyTo(cv2.transform(part, tint), inside, part)
        colours = self._width_colours(drawn, branches) if branches else category_rgb(category)
        self.picture[drawn] = colours

    def add_possible(self, regions: Regions) -> None:
        """Outline possible defects with light and dark dashes, in no band's colour."""
        if regions.count:
            window, inside = self._inside(regions.rows, regions.lefts, regions.rights)
            rows, columns = self._pixels(window, self._rim(inside))
            # Cells that are not square, so that a diagonal crack is dashed too.
            dash_px = _DASH_PENS * self._pen_px
            dashes = rows // dash_px + columns // (dash_px + self._pen_px)
            self.picture[rows, columns] = _DASHES_RGB[dashes % 2]

    def add_excluded(self, regions: Regions) -> None:
        """Dim and hatch the part that a person shut out."""
        is_shown = regions.rows % self.factor == 0
        if not is_shown.any():
            return
        window, inside = self._inside(
            *(runs[is_shown] for runs in (regions.rows, regions.lefts, regions.rights))
        )
        part, pen_px = self.picture[window], self._pen_px
        hatched, (height, width) = cv2.convertScaleAbs(part, alpha=0.45), inside.shape
        for left in range(-height, width, 16 * pen_px):
            cv2.line(hatched, (left, height), (left + height, 0), (200, 200, 200), 1)
        cv2.copyTo(hatched, inside, part)

    def add_line(self, points_xy: np.ndarray, category: str) -> None:
        """Draw a labeller's line through (n, 2) points of the full-size image."""
        line = np.rint(np.vstack([points_xy, points_xy[-1:]]) / self.factor).astype(np.int32)
        colour = category_rgb(category)
        cv2.polylines(self.picture, [line], False, colour, 2 * self._pen_px, cv2.LINE_AA)

    def add_target(self, scale: Scale | None) -> None:
        """Outline the printed target, if the scale has one."""
        if scale is not None and scale.covered_xy is not None:
            rim = (scale.covered_xy / self.factor).astype(np.int32)
            cv2.polylines(self.picture, [rim], True, _TARGET_RGB, self._pen_px)

    def _inside(
        self, rows: np.ndarray, lefts: np.ndarray, rights: np.ndarray
    ) -> tuple[Window, np.ndarray]:
        """The part of the picture round these runs, and a mask of them in it."""
        (height, width), margin_px = self.picture.shape[:2], self._pen_px
        rows = (rows // self.factor).clip(max=height - 1)
        lefts, lasts = ((x // self.factor).clip(max=width - 1) for x in (lefts, rights - 1))
        top, left = (max(int(at.min()) - margin_px, 0) for at in (rows, lefts))
        window = np.s_[top : rows.max() + margin_px + 1, left : lasts.max() + margin_px + 1]
        inside: np.ndarray = np.zeros(self.picture[window].shape[:2], np.uint8)
        inside.put(ranges((rows - top) * inside.shape[1] + lefts - left, lasts - lefts + 1), 1)
        return window, inside

    def _rim(self, inside: np.ndarray) -> np.ndarray:
        grown = cv2.dilate(inside, np.ones((2 * self._pen_px + 1,) * 2, np.uint8))
        return np.subtract(grown, inside, out=grown)

    def _pixels(self, window: Window, mask: np.ndarray) -> _Pixels:
        rows, columns = np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])
        return rows + window[0].start, columns + window[1].start

    def _width_colours(self, pixels: _Pixels, branches: Sequence[Branch]) -> np.ndarray:
        stations = np.concatenate([branch.profile for branch in branches])
        grid = [side // _COLOUR_CELL_PX + 1 for side in self.picture.shape[:2]]
        x, y = (stations[:, :2] / (self.factor * _COLOUR_CELL_PX)).astype(int).T
        numbers = np.zeros(grid, np.uint8)
        cells = y.clip(0, grid[0] - 1) * grid[1] + x.clip(0, grid[1] - 1)
        steps = 1 + station_bands(branches, self._classes.limits, self._classes.unit).astype(
            np.uint8
        )
        np.maximum.at(numbers.ravel(), cells, steps)
        _, nearest = cv2.distanceTransformWithLabels(
            (numbers == 0).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        rows, columns = pixels
        station = nearest[rows // _COLOUR_CELL_PX, columns // _COLOUR_CELL_PX] - 1
        return self._classes.stretch_colours.take(numbers[numbers > 0].take(station) - 1, axis=0)
