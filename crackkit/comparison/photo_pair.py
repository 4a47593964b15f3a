"""Two registered photos, read at the same places of the surface."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from crackkit.imaging.sampling import sample_rays, shrunk
from crackkit.registration import Registration
from crackkit.registration.mapping import are_inside, projected
from crackkit.structures.regions import Regions


@dataclass
class Picture:
    """A photo, or a window of a mosaic.

    Attributes:
        rgb: Its uint8 pixels.
        grey: The same in grey.
        origin_xy: Where its top left pixel lies in the whole image.
        has_data: Zero where a mosaic has none.
        excluded: What a person shut out of the whole image.
    """

    rgb: np.ndarray
    grey: np.ndarray
    origin_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    has_data: np.ndarray | None = None
    excluded: Regions | None = None
    _reduced: dict[int, np.ndarray] = field(default_factory=dict, repr=False)

    def shows(self, points_xy: np.ndarray) -> np.ndarray:
        """Whether the surface is in view at each of (n, 2) points."""
        shown = are_inside(points_xy, self.grey.shape)
        if self.has_data is not None:
            x, y = points_xy[shown].clip(0, np.array(self.grey.shape[::-1]) - 1).astype(int).T
            shown[shown] = self.has_data[y, x] > 0
        return shown & ~self.lies_on(self.excluded, points_xy)

    def lies_on(self, regions: Regions | None, points_xy: np.ndarray) -> np.ndarray:
        """Whether each point lies on regions of the whole image."""
        if regions is None or not regions.count:
            return np.zeros(len(points_xy), bool)
        x, y = np.rint(points_xy + self.origin_xy).astype(np.int64).T
        starts = (regions.rows.astype(np.int64) << 32) + regions.lefts
        run = np.searchsorted(starts, (y << 32) + x, "right") - 1
        return (regions.rows[run] == y) & (regions.lefts[run] <= x) & (x < regions.rights[run])

    def grids(
        self,
        middles_xy: np.ndarray,
        downs_xy: np.ndarray,
        acrosses_xy: np.ndarray,
        shape: tuple[int, int],
    ) -> np.ndarray:
        """(n, *shape) grey levels about each middle, a step apart down and across."""
        rows, columns = (np.arange(side) - (side - 1) / 2 for side in shape)
        # Long steps are taken in a reduced copy, or they would miss what lies between them.
        factors = 2 ** np.log2(1.2 * np.hypot(*acrosses_xy.T)).clip(0, 5).astype(int)
        grids = np.empty((len(middles_xy), *shape), np.float32)
        for factor in np.unique(factors).tolist():
            if factor not in self._reduced:
                self._reduced[factor] = shrunk(self.grey, factor)
            own = factors == factor
            starts_xy = middles_xy[own, None] + rows[:, None] * downs_xy[own, None]
            rays = (starts_xy + 0.5) / factor - 0.5, acrosses_xy[own, None] / factor
            grids[own] = sample_rays(self._reduced[factor], *rays, columns, cv2.BORDER_REPLICATE)
        return grids


@dataclass(frozen=True)
class PhotoPair:
    """Places are always given in the later picture's pixels.

    Attributes:
        earlier: The picture of the earlier visit.
        later: That of the later one.
        registration: From the later to the earlier.
    """

    earlier: Picture
    later: Picture
    registration: Registration

    def pixel_px(self, points_xy: np.ndarray) -> np.ndarray:
        """The size of the coarser photo's pixels at each place."""
        return np.maximum(1 / self.registration.zoom(points_xy).clip(1e-3), 1)

    def shows(self, points_xy: np.ndarray) -> np.ndarray:
        """Whether both photos have each place in view."""
        in_earlier = self.earlier.shows(self.registration.to_second(points_xy))
        return self.later.shows(points_xy) & in_earlier & (self.registration.zoom(points_xy) > 0)

    def grids(
        self,
        middles_xy: np.ndarray,
        downs_xy: np.ndarray,
        acrosses_xy: np.ndarray,
        shape: tuple[int, int],
        *,
        shifts_xy: np.ndarray | float = 0,
        asides_xy: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same grids of the surface in the earlier photo and in the later, as grey levels.

        Args:
            middles_xy: (n, 2).
            downs_xy: (n, 2) steps from row to row.
            acrosses_xy: (n, 2) steps from column to column.
            shape: Each grid's rows and columns.
            shifts_xy: How far off the registration is known to be at each middle.
            asides_xy: How far from its middle each grid lies. The registration's own local
                corrections are left out of that way, since they follow a crack's opening.
        """

        def earlier(steps_xy: np.ndarray) -> np.ndarray:
            ahead, behind = (middles_xy + half * steps_xy for half in (0.5, -0.5))
            return projected(homography, ahead) - projected(homography, behind)

        homography = self.registration.homography
        there_xy = self.registration.to_second(middles_xy + shifts_xy)
        if asides_xy is not None:
            there_xy += projected(homography, middles_xy + asides_xy) - projected(
                homography, middles_xy
            )
            middles_xy = middles_xy + asides_xy
        return (
            self.earlier.grids(there_xy, earlier(downs_xy), earlier(acrosses_xy), shape),
            self.later.grids(middles_xy, downs_xy, acrosses_xy, shape),
        )


def log_levels(grey: np.ndarray) -> np.ndarray:
    """In these, brighter light only adds, and another tone curve only multiplies."""
    return np.log(grey + np.float32(8))


def normals_of(tangents_xy: np.ndarray) -> np.ndarray:
    """(n, 2) vectors, turned by a quarter."""
    return tangents_xy[:, ::-1] * (-1, 1)
