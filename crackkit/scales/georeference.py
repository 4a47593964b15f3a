"""An orthomosaic's place on the map, and the scale that follows from it. Needs rasterio."""

import math
from typing import Any

import numpy as np
from rasterio import warp
from rasterio.crs import CRS

from crackkit.io.rasters import Raster
from crackkit.structures.scale import Scale

_WGS_84 = "EPSG:4326"
_BASELINE_PX = 1000


class Georeference:
    """Points count from the top left corner of the image, not from that pixel's centre."""

    def __init__(self, wkt: str, transform: list[float], shape: list[int]) -> None:
        """Takes what `described` holds: the coordinate system, six coefficients, and the size."""
        self.described = {"wkt": wkt, "transform": transform, "shape": shape}
        self._crs, self._affine = CRS.from_wkt(wkt), np.reshape(transform, (2, 3))
        self._middle_xy = np.array([shape[::-1]]) / 2
        self.is_on_earth = self._crs.is_geographic or self._crs.is_projected
        # CAD has no use for degrees.
        self.cad_crs = self._crs
        if self._crs.is_geographic:
            longitude, latitude = self.to_degrees(self._middle_xy)[0]
            zone = int((longitude + 180) % 360 // 6) + 1
            self.cad_crs = CRS.from_epsg((32600 if latitude >= 0 else 32700) + zone)

    @classmethod
    def of(cls, raster: Raster) -> "Georeference | None":
        """None without a coordinate system, since the unit is then unknown."""
        crs, transform = raster.crs, raster.transform
        if not crs or not transform or transform[0] * transform[4] == transform[1] * transform[3]:
            return None
        place = cls(crs.to_wkt(), transform, list(raster.dataset.shape))
        return place if place.is_on_earth or crs.units_factor[0] != "unknown" else None

    def scale(self) -> Scale:
        """True on the ground at the image's middle, whatever the map's unit and distortion."""
        if self.is_on_earth:
            longitude, latitude = self.to_degrees(self._middle_xy)[0]
            ground = f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +datum=WGS84 +units=m"
            steps_xy = np.array([(1, 0), (0, 1)]) * _BASELINE_PX / 2
            ahead, behind = (self._to(ground, self._middle_xy + s * steps_xy) for s in (1, -1))
            to_mm = 1000 * (ahead - behind).T / _BASELINE_PX
        else:
            to_mm = 1000 * self._crs.units_factor[1] * self._affine[:, :2]
        mm_per_px = math.sqrt(abs(np.linalg.det(to_mm)))
        homography = np.eye(3)
        homography[:2, :2] = to_mm
        return Scale(homography, "georeference", mm_per_px)

    def to_degrees(self, points_xy: np.ndarray) -> np.ndarray:
        """Longitude and latitude on WGS 84."""
        return self._to(_WGS_84, points_xy)

    def to_cad(self, points_xy: np.ndarray) -> np.ndarray:
        """Coordinates in `cad_crs`."""
        return self._to(self.cad_crs, points_xy)

    def _to(self, crs: Any, points_xy: np.ndarray) -> np.ndarray:
        own_xy = points_xy @ self._affine[:, :2].T + self._affine[:, 2]
        if crs is self._crs or not len(points_xy):
            return own_xy
        return np.column_stack(warp.transform(self._crs, crs, *own_xy.T))
