"""VRT files, which lay tiles side by side as one mosaic.

A VRT can also name servers, and code to run. So GDAL is never given the user's own file, but a
copy of those parts of it that `gdalbuildvrt` writes.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.io.sidecars import read_xml

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RECTANGLE = "xOff", "yOff", "xSize", "ySize"
# The elements that are copied, each with its attributes that are.
_KEPT: dict[str, tuple[str, ...]] = {
    "VRTDataset": ("rasterXSize", "rasterYSize"),
    "VRTRasterBand": ("dataType", "band"),
    "SrcRect": _RECTANGLE,
    "DstRect": _RECTANGLE,
    "Entry": ("c1", "c2", "c3", "c4"),
    **dict.fromkeys(("SimpleSource", "ComplexSource"), ("resampling",)),
    **dict.fromkeys(("MaskBand", "NoDataValue", "ColorInterp", "ColorTable"), ()),
    **dict.fromkeys(("SourceFilename", "SourceBand", "NODATA", "UseMaskBand"), ()),
    **dict.fromkeys(("ScaleOffset", "ScaleRatio", "ColorTableComponent"), ()),
}
# Those that say nothing of the pixels.
_LEFT_OUT = {
    *("SRS", "GeoTransform", "GCPList", "Metadata", "Description", "Histograms"),
    *("OverviewList", "Overview", "SourceProperties", "OpenOptions"),
    *("Offset", "Scale", "UnitType", "CategoryNames", "HideNoDataValue"),
}


def is_vrt(path: Path) -> bool:
    """By its name."""
    return path.suffix.lower() == ".vrt"


def tiles_of(path: Path) -> list[Path]:
    """The files that a VRT is made of. There are none if it is faulty, as opening it will say."""
    with suppress(CrackkitError):
        return Vrt(path).tiles
    return []


class Vrt:
    """A VRT whose tiles are all there.

    Attributes:
        root: The file's own XML.
        tiles: The files that it is made of.

    Raises:
        CrackkitError: If it is damaged, does more than lay out tiles, or lacks one.
    """

    def __init__(self, path: Path) -> None:
        self._path, self.root = path, read_xml(path)
        self._plain = self._copied(self.root)
        names = (element.text or "" for element in self._plain.iter("SourceFilename"))
        self._tile_by_name = {name: self._tile(name) for name in dict.fromkeys(names)}
        self.tiles = list(dict.fromkeys(self._tile_by_name.values()))
        if not self.tiles:
            raise CrackkitError(f"{path} names no tiles. Build it again.")

    def for_gdal(self, driver_by_tile: Mapping[Path, str]) -> bytes:
        """The copy, in which each tile can be opened by its own driver only."""
        from xml.etree import ElementTree

        root = deepcopy(self._plain)
        for element in root.iter("SourceFilename"):
            tile = self._tile_by_name[element.text or ""]
            element.text = f"vrt://{tile}?if={driver_by_tile[tile]}"
        return ElementTree.tostring(root, encoding="utf-8")

    def boxes_xyxy(self) -> np.ndarray | None:
        """The parts of the mosaic that its tiles cover, or None if it does not say."""
        rectangles = self.root.findall("VRTRasterBand[1]/*/DstRect")
        boxes = np.array([[float(r.get(name, 0)) for name in _RECTANGLE] for r in rectangles])
        if not len(boxes):
            return None
        boxes[:, 2:] += boxes[:, :2]
        return np.rint(boxes).astype(int)

    def _copied(self, element: "Element") -> "Element":
        kind = element.get("subClass", "VRTSourcedRasterBand")
        if element.tag not in _KEPT or kind != "VRTSourcedRasterBand":
            what = kind if element.tag in _KEPT else element.tag
            raise CrackkitError(
                f"{self._path} is no plain mosaic: it has a {what}. "
                "Make a GeoTIFF of it, with gdal_translate or QGIS."
            )
        kept = {name: value for name, value in element.items() if name in _KEPT[element.tag]}
        copy = element.makeelement(element.tag, kept)
        copy.text = (element.text or "").strip()
        copy.extend([self._copied(child) for child in element if child.tag not in _LEFT_OUT])
        return copy

    def _tile(self, name: str) -> Path:
        folder = os.path.dirname(os.path.abspath(self._path))
        tile = os.path.abspath(os.path.join(folder, name.replace("\\", "/")))
        # On Windows, merely looking at \\host\share calls that host.
        share, own_share = PureWindowsPath(tile).drive, PureWindowsPath(folder).drive
        is_elsewhere = share.startswith("\\\\") and share.lower() != own_share.lower()
        if is_elsewhere or "?" in tile or not os.path.isfile(tile):
            raise CrackkitError(
                f"{self._path} names {name}, which is no file on this machine. Put its tiles "
                "beside it, and build it again."
            )
        return Path(tile)
