"""The files beside a picture that place it on a map, or say where it has no data."""

import codecs
import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from crackkit.errors import CrackkitError
from crackkit.io.files import unreadable


@dataclass(frozen=True)
class Sidecars:
    """Those that a picture has.

    Attributes:
        world: Its world file, such as a.tfw, a.jgw or a.wld.
        prj: The coordinate system that goes with that.
        aux: The .aux.xml of GDAL or ArcGIS, which overrules the picture's own tags.
        mask: GDAL's .msk, a TIFF.
    """

    world: Path | None
    prj: Path | None
    aux: Path | None
    mask: Path | None

    @classmethod
    def of(cls, path: Path) -> "Sidecars":
        """Look beside a picture."""
        suffix = path.suffix.lower()
        return cls(
            _beside(path, path.stem, f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"),
            _beside(path, path.stem, ".prj"),
            _beside(path, path.name, ".aux.xml"),
            _beside(path, path.name, ".msk"),
        )


def _beside(path: Path, start: str, *endings: str) -> Path | None:
    names = (start + spelled for ending in endings for spelled in (ending, ending.upper()))
    return next(filter(os.path.isfile, map(path.with_name, names)), None)


def read_xml(path: Path) -> ElementTree.Element:
    """The root of a VRT or an .aux.xml."""
    try:
        return ElementTree.fromstring(_text(path).strip())
    except ElementTree.ParseError as error:
        raise CrackkitError(f"{path} is damaged ({error}). Export it again.") from error


def read_prj(path: Path) -> str:
    """A coordinate system, as well-known text."""
    return _text(path).strip()


def read_world_file(path: Path) -> list[float]:
    """The rows of the affine matrix from the picture's top left corner to the map."""
    a, d, b, e, x, y = _six_numbers(path, _text(path).replace(",", ".").split())
    return [a, b, x - (a + b) / 2, d, e, y - (d + e) / 2]  # it counts from that pixel's centre


def gdal_transform(path: Path, spelled: str) -> list[float]:
    """The same, from a GeoTransform element in the file `path`."""
    x, a, b, y, d, e = _six_numbers(path, spelled.split(","))
    return [a, b, x, d, e, y]


def _six_numbers(path: Path, words: list[str]) -> list[float]:
    with suppress(ValueError):
        if len(numbers := [*map(float, words)]) == 6 and all(map(math.isfinite, numbers)):
            return numbers
    raise CrackkitError(f"{path} lacks the six numbers that place a picture. Export it again.")


def _text(path: Path) -> str:
    """Names in it may be in any code page, and do not matter."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
