"""Reading orthomosaics, and other pictures too large for memory, a window at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from PIL import ExifTags

from crackkit.errors import CrackkitError
from crackkit.imaging.sampling import shrunk
from crackkit.imaging.tiles import Window
from crackkit.io import jpeg2000
from crackkit.io.jpeg import decode_checked
from crackkit.io.read import MAX_MEGAPIXELS, opened_at_any_size
from crackkit.io.samples import is_opacity
from crackkit.io.sidecars import Sidecars, read_xml
from crackkit.io.tone import to_8_bit, white_level
from crackkit.io.vrt import is_vrt, tiles_of
from crackkit.structures.regions import find_regions

if TYPE_CHECKING:
    from crackkit.io.rasters import Raster

MAX_GIGAPIXELS = 20
MAX_SIDE_PX = 1_000_000

_GEO_KEYS, _TIE_POINTS, _TRANSFORMATION = 34735, 33922, 34264  # TIFF tags
_TILED_SUFFIXES = ".tif", ".tiff", ".jp2", ".jpf", ".jpx"
_STRIP_CACHE_BYTES = 320_000_000
_TILE_CACHE_BYTES = 32_000_000
_FRINGE_PX = 3  # resampling and compression darken the pixels beside no-data
_FILL_FACTOR = 16
_SPECK_PX = 100


def mosaic_pixels(path: Path) -> int | None:
    """The pixel count of a VRT, or of a picture that is on a map or too large to read whole.

    None for a photo, and for a picture that cannot be read: reading it as a photo will say why.
    """
    if is_vrt(path):
        with suppress(CrackkitError, ValueError):
            root = read_xml(path)
            return int(root.get("rasterXSize", 0)) * int(root.get("rasterYSize", 0))
        return 0
    beside, is_tiled = Sidecars(path), path.suffix.lower() in _TILED_SUFFIXES
    if not (is_tiled or beside.prj or beside.aux):
        return None
    with suppress(CrackkitError), opened_at_any_size(path) as image:
        tags, pixels = getattr(getattr(image, "page", None), "tags", ()), image.width * image.height
        aux = beside.aux.read_bytes() if beside.aux else b""
        has_system = beside.prj or b"<SRS" in aux or b"<WKT" in aux
        is_tied = _TIE_POINTS in tags or _TRANSFORMATION in tags
        if _GEO_KEYS in tags or (has_system and (beside.world or is_tied or b"<GeoTr" in aux)):
            return pixels
        if image.format == "JPEG2000" and image.fp and jpeg2000.is_georeferenced(image.fp):
            return pixels
        is_huge = is_tiled and pixels > MAX_MEGAPIXELS * 10**6
        if is_huge and image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return pixels
    return None


def sidecars(path: Path) -> list[Path]:
    """The other files that a mosaic is read from: its tiles, its georeference or its no-data."""
    if is_vrt(path):
        return tiles_of(path)
    beside = Sidecars(path)
    return list(filter(None, (beside.aux, beside.mask, beside.world, beside.prj)))


def check_jpegs(path: Path) -> None:
    """Raise a `CrackkitError` if a mosaic or its tile is a damaged JPEG. GDAL may not tell."""
    for file in tiles_of(path) if is_vrt(path) else [path]:
        with opened_at_any_size(file) as image:
            if image.format in ("JPEG", "MPO"):
                decode_checked(file.read_bytes(), image.mode, is_reduced=True)


@contextmanager
def opened_mosaic(path: Path) -> Iterator["Mosaic"]:
    """Whatever goes wrong with reading it inside the block becomes a `CrackkitError`."""
    try:
        import rasterio
    except ImportError as error:
        raise CrackkitError(
            f"{path} has a georeference or is very large. Install crackkit with its `geo` extra."
        ) from error
    from crackkit.io.rasters import open_raster

    try:
        with ExitStack() as stack:
            mosaic = Mosaic(path, open_raster(path, stack))
            cache_bytes = _STRIP_CACHE_BYTES if mosaic.rows_in_cache else _TILE_CACHE_BYTES
            with rasterio.Env(GDAL_CACHEMAX=cache_bytes):
                yield mosaic
    except rasterio.errors.RasterioIOError as error:
        raise CrackkitError(
            f"{path} cannot be read ({error.__cause__ or error}). Copy it again from its source."
        ) from error


class Mosaic:
    """An orthomosaic as a picture.

    Attributes:
        path: Its file.
        raster: Its bands and its georeference.
        shape: Its (height, width).
        rows_in_cache: If it is stored in strips, how many rows stay decoded.
    """

    def __init__(self, path: Path, raster: "Raster") -> None:
        dataset, kinds = raster.dataset, raster.kinds
        self.path, self.raster, self.shape = path, raster, (dataset.height, dataset.width)
        height, width = self.shape
        if height * width > MAX_GIGAPIXELS * 10**9 or max(self.shape) > MAX_SIDE_PX:
            raise CrackkitError(
                f"{path} is {width}x{height} px; the limit is {MAX_GIGAPIXELS} gigapixels, and "
                f"{MAX_SIDE_PX:,} px a side. Cut it into parts."
            )
        self._alpha = kinds.index("alpha") + 1 if "alpha" in kinds else None
        self._bands = [1, 2, 3] if dataset.count - bool(self._alpha) >= 3 else [1]
        if {"red", "green", "blue"} <= set(kinds):
            self._bands = [kinds.index(kind) + 1 for kind in ("red", "green", "blue")]
        self._type = np.dtype(dataset.dtypes[0])
        if self._type.kind != "u" and len(self._bands) == 1:
            raise CrackkitError(
                f"{path} holds one band of {self._type}, like an elevation model, and no picture. "
                "Give the orthophoto."
            )
        self._palette = None
        if kinds[0] == "palette":
            self._palette = np.array(list(dataset.colormap(1).values()), np.uint8)[:, :3]
        self._nodata = raster.nodata
        if self._alpha and not self._is_opacity(self._alpha):
            self._alpha, self._nodata = None, raster.nodata or 0  # as a GIS would show it
        self._white = 255.0
        if self._type != np.uint8 and self._palette is None:
            sample = raster.read(self._bands, out_shape=(min(height, 1024), min(width, 1024)))
            sample[sample == self._nodata] = 0
            self._white = white_level(sample.transpose(1, 2, 0), raster.curve)
        # A file stored in strips decodes whole rows, which windows side by side should share.
        self.rows_in_cache: int | None = None
        if dataset.block_shapes[0][1] == width:
            row_bytes = width * dataset.count * self._type.itemsize
            self.rows_in_cache = int(0.9 * _STRIP_CACHE_BYTES / row_bytes) + 1

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        """RGB, and where there is data: 255 on 0, or None if everywhere.

        No-data is filled in from around it, so that its edge does not look like a crack.
        """
        limits = tuple((part.start, part.stop) for part in window)
        height, width = (stop - start for start, stop in limits)
        bands = [*self._bands, self._alpha] if self._alpha else self._bands
        stored = np.empty((height, width, len(bands)), self._type)
        self.raster.read(bands, window=limits, out=stored.transpose(2, 0, 1))
        has_data = self._has_data(stored, limits)
        rgb = self._as_rgb(stored)
        if has_data is None or cv2.countNonZero(has_data) == has_data.size:
            return rgb, None
        has_data = cv2.erode(has_data, np.ones((2 * _FRINGE_PX + 1,) * 2, np.uint8))
        if cv2.countNonZero(has_data):
            _fill(rgb, has_data)
        return rgb, has_data

    def _is_opacity(self, band: int) -> bool:
        """One row that is plainly alpha settles it, since another may run along a soft edge."""
        height, width = self.shape
        tops = (height * sixteenths // 16 for sixteenths in (8, 4, 12, 2, 6, 10, 14))
        rows = (self.raster.read(band, window=((top, top + 1), (0, width))) for top in tops)
        verdicts = (is_opacity(row) for row in rows if row.any())
        return next(verdicts, True) or any(verdicts)

    def _has_data(self, stored: np.ndarray, limits: tuple[Any, ...]) -> np.ndarray | None:
        found = self.raster.masks(limits)
        if self._alpha:  # a pixel that is mostly clear has no colour to trust
            found.append(stored[..., -1] >= min(self._white / 2, 128))
        if self._nodata is not None and not self.raster.has_mask:
            differ = (stored[..., k] != self._nodata for k in range(len(self._bands)))
            found.append(is_data := reduce(np.logical_or, differ))
            # The bottom of a crack may be as black as no-data is.
            gaps = find_regions(~is_data)
            gaps.only(gaps.areas_px() <= _SPECK_PX).paint(is_data, True)
        if self._type.kind == "f":
            found.append(np.isfinite(stored[..., 0]))
        return reduce(np.logical_and, found).view(np.uint8) * np.uint8(255) if found else None

    def _as_rgb(self, stored: np.ndarray) -> np.ndarray:
        if self._palette is not None:
            return self._palette[stored[..., 0]]
        stored = to_8_bit(stored, self._white, self.raster.curve)
        if self.raster.is_negative:
            stored = ~stored
        if len(self._bands) == 1:
            return cv2.cvtColor(np.ascontiguousarray(stored[..., 0]), cv2.COLOR_GRAY2RGB)
        return cv2.cvtColor(stored, cv2.COLOR_RGBA2RGB) if self._alpha else stored


def _fill(rgb: np.ndarray, has_data: np.ndarray) -> None:
    """Give each pixel without data the mean colour round it, from ever wider the further out it
    lies. The nearest colour would draw streaks, which look like wide cracks."""
    gaps = ~has_data
    cv2.subtract(rgb, rgb, dst=rgb, mask=gaps)
    # Colours are held multiplied by the share of data, which is the fourth channel.
    levels = [np.dstack([shrunk(part, _FILL_FACTOR) for part in (rgb, has_data)]).astype("f4")]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels.pop()
    for level in reversed(levels):
        wider = cv2.resize(filled, level.shape[1::-1])
        filled = level + (1 - level[..., 3:] / 255) * wider
    colours = cv2.convertScaleAbs(filled[..., :3] * 255 / filled[..., 3:].clip(1e-6))
    cv2.copyTo(cv2.resize(colours, gaps.shape[::-1]), gaps, rgb)
