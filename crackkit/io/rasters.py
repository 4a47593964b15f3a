"""Opening a mosaic with GDAL, which is shown that one file and so can reach no server.

Left to itself, GDAL follows references from a file and its neighbours to anywhere. So the
neighbours are read here.
"""

import warnings
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import rasterio
from rasterio.crs import CRS

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.io.files import long_path
from crackkit.io.read import opened_at_any_size
from crackkit.io.sidecars import Sidecars, gdal_transform, read_prj, read_world_file, read_xml
from crackkit.io.tone import tone_curve
from crackkit.io.vrt import Vrt, is_vrt

# Where GDAL's name for a format is not Pillow's.
_DRIVERS = {"TIFF": "GTiff", "JPEG2000": "JP2OpenJPEG", "MPO": "JPEG"}


@dataclass
class Raster:
    """An open mosaic, with what its neighbours add.

    Attributes:
        dataset: rasterio's. Its pixels are for `read` alone.
        curve: Its tone curve.
        kinds: What each band holds, such as "red" or "alpha".
        nodata: The value that stands for no data.
        crs: Its coordinate system.
        transform: The rows of the affine matrix from its top left corner to the map.
        has_mask: Whether it has a mask, in it or beside it, which goes before `nodata`.
        is_negative: Whether 0 is white.
        mask_file: The dataset of the mask beside it.
        boxes_xyxy: The parts of a VRT that its tiles cover.
    """

    dataset: Any
    curve: np.ndarray | None
    kinds: list[str]
    nodata: float | None
    crs: Any
    transform: list[float] | None
    has_mask: bool
    is_negative: bool
    mask_file: Any = None
    boxes_xyxy: np.ndarray | None = None

    def read(self, bands: int | list[int], **options: Any) -> np.ndarray:
        """As rasterio's `read`, in any thread."""
        with _confined():
            return self.dataset.read(bands, **options)

    def masks(self, limits: tuple[tuple[int, int], ...]) -> list[np.ndarray]:
        """Where its mask, and its tiles, give it data within these limits of rows and columns."""
        found = []
        if self.has_mask:
            read = self.mask_file.read if self.mask_file else self.dataset.read_masks
            with _confined():
                found.append(read(1, window=limits) > 0)
        if self.boxes_xyxy is not None:
            (top, bottom), (left, right) = limits
            found.append(covered := np.zeros((bottom - top, right - left), bool))
            for x0, y0, x1, y1 in (self.boxes_xyxy - (left, top, left, top)).clip(0).tolist():
                covered[y0:y1, x0:x1] = True
        return found


def open_raster(path: Path, stack: ExitStack) -> Raster:
    """Open a picture or a VRT until `stack` closes."""
    with _confined(), warnings.catch_warnings(action="ignore"):  # that it has no georeference
        return _open_vrt(path, stack) if is_vrt(path) else _open_with_sidecars(path, stack)


def _confined() -> Any:
    """GDAL's settings hold for one thread, and it opens a VRT's tiles only as it reads them."""
    return rasterio.Env(
        GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR",
        GDAL_PAM_ENABLED=False,
        VRT_NUM_THREADS=1,
        GDAL_ERROR_ON_LIBJPEG_WARNING=False,  # `check_jpegs` tells damage from a lost end marker
    )


def _open_with_sidecars(path: Path, stack: ExitStack) -> Raster:
    raster, beside = _open_picture(path, stack), Sidecars(path)
    if beside.mask:
        raster.has_mask, raster.mask_file = True, _open_picture(beside.mask, stack).dataset
    if beside.aux:
        _overrule(raster, beside.aux, read_xml(beside.aux))
    if beside.world and not raster.transform:
        raster.transform = read_world_file(beside.world)
    if beside.prj and not raster.crs:
        raster.crs = _crs(beside.prj, read_prj(beside.prj))
    return raster


def _open_picture(path: Path, stack: ExitStack) -> Raster:
    name = str(long_path(path.absolute()))
    with opened_at_any_size(path) as image:
        driver, curve = _DRIVERS.get(str(image.format), image.format), tone_curve(image.info)
        if (page := getattr(image, "page", None)) and page.offset != page.parent.pages[0].offset:
            name = f"GTIFF_DIR:off:{page.offset}:{name}"
    threads = {"num_threads": core_count()} if driver == "GTiff" else {}
    dataset = stack.enter_context(closing(rasterio.open(name, driver=driver, **threads)))
    if dataset.tags(ns="OVERVIEWS"):
        raise CrackkitError(
            f"{path} refers to reduced copies in another place. Export it again without them."
        )
    return _raster(dataset, curve)


def _open_vrt(path: Path, stack: ExitStack) -> Raster:
    vrt, drivers, curve = Vrt(path), {}, None
    for tile in vrt.tiles:
        if mask := Sidecars(tile).mask:
            raise CrackkitError(f"{path} has a tile with a {mask.name}. Make a GeoTIFF of it.")
        with ExitStack() as briefly:
            own = _open_picture(tile, briefly)
            drivers[tile], curve = own.dataset.driver, own.curve
    copy = stack.enter_context(closing(rasterio.MemoryFile(vrt.for_gdal(drivers))))
    raster = _raster(stack.enter_context(closing(copy.open(driver="VRT"))), curve)
    _overrule(raster, path, vrt.root)
    raster.boxes_xyxy = vrt.boxes_xyxy()
    return raster


def _raster(dataset: Any, curve: np.ndarray | None) -> Raster:
    kinds = [kind.name for kind in dataset.colorinterp]
    return Raster(
        dataset,
        curve,
        kinds,
        dataset.nodata,
        dataset.crs,
        transform=None if dataset.transform.is_identity else list(dataset.transform[:6]),
        has_mask=[flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"],
        is_negative="MINISWHITE" in dataset.tags(ns="IMAGE_STRUCTURE"),
    )


def _overrule(raster: Raster, path: Path, root: Element) -> None:
    """Take what a VRT or an .aux.xml says."""
    if wkt := root.findtext("SRS") or root.findtext(".//SpatialReference/WKT"):
        raster.crs = _crs(path, wkt)
    if spelled := root.findtext("GeoTransform"):
        raster.transform = gdal_transform(path, spelled)
    if nodata := root.findtext("PAMRasterBand/NoDataValue"):
        raster.nodata = float(nodata)
    raster.kinds = [
        root.findtext(f"PAMRasterBand[@band='{band}']/ColorInterp", kind).lower()
        for band, kind in enumerate(raster.kinds, 1)
    ]


def _crs(path: Path, spelled: str) -> Any:
    """Not `CRS.from_user_input`, which takes an address too."""
    authority, _, code = spelled.strip().partition(":")
    try:
        return CRS.from_epsg(int(code)) if authority.upper() == "EPSG" else CRS.from_wkt(spelled)
    except ValueError as error:
        raise CrackkitError(
            f"{path} holds no coordinate system that can be read. Export it again, as WKT."
        ) from error
