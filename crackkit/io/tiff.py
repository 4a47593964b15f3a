"""TIFF files, read by tifffile. Pillow misreads or refuses much that scanners and GIS write."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageFile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from crackkit.io.samples import Samples, grey_or_rgb
from crackkit.io.tone import in_srgb, to_8_bit, white_level

_PLAIN = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE
_PILLOW_MODES = {
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.YCBCR: "YCbCr",
    PHOTOMETRIC.CIELAB: "LAB",
}
_JPEG = tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG
_MAX_BANDS = 16
_MAX_DIRECTORIES = 64

# What it complains of either does no harm or ends in an error that names the file.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@contextmanager
def _as_damage() -> Iterator[None]:
    """A damaged directory can make tifffile raise nearly anything."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"it is damaged or truncated; {error}") from error


class TiffImage(ImageFile.ImageFile):
    """A TIFF's picture, as a Pillow image. It is not turned upright.

    Attributes:
        page: The picture's directory. The others hold thumbnails, reduced copies and masks.
        refusal: What the file is, with the remedy, if it is not one finished picture.
    """

    format = "TIFF"

    @_as_damage()
    def _open(self) -> None:
        assert self.fp is not None
        self._stream = self.fp
        tiff: Any = tifffile.TiffFile(self._stream, name="the file")
        every = (page for top in tiff.pages for page in chain([top], top.pages or ()))
        # In a damaged file they may go round in a ring.
        by_offset = {page.offset: page for page in islice(every, _MAX_DIRECTORIES)}
        pages = [page for page in by_offset.values() if not page.is_mask]
        self.page = max(pages, key=_area_px)
        self.refusal = _refusal(self.page, pages)
        self._size, self._mode = (self.page.imagewidth, self.page.imagelength), "RGBA"
        self.info["icc_profile"] = self.page.iccprofile

    @_as_damage()
    def getexif(self) -> Image.Exif:
        """The first directory's tags, with the orientation of the picture's own, if it has one."""
        exif = Image.Exif()
        if not self.page.parent.is_bigtiff:  # which no camera writes
            self._stream.seek(0)
            exif.load_from_fp(self._stream)
        if orientation := self.page.tags.valueof(ExifTags.Base.Orientation):
            exif[ExifTags.Base.Orientation] = int(orientation)
        return exif

    def load(self) -> Any:
        """Decode it to 8 bits, for Pillow's own methods."""
        if self._im is None:
            samples = self.samples()
            self.im = samples.picture(white_level(samples.colours)).convert("RGBA").im
        return Image.Image.load(self)

    @_as_damage()
    def samples(self) -> Samples:
        """Decode it. Bands beyond grey or RGB and alpha are passed over."""
        page, bands = self.page, self._bands()
        extras = enumerate(page.extrasamples, bands.shape[2] - len(page.extrasamples))
        alphas = [(k, kind) for k, kind in extras if kind]
        if not alphas:
            return Samples(self._colours(bands))
        index, kind = alphas[-1]
        colours = self._colours(bands[..., :index])
        return Samples(colours, bands[..., index], kind == EXTRASAMPLE.ASSOCALPHA)

    def _bands(self) -> np.ndarray:
        page = self.page
        ends = [*map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))]
        # tifffile would fill in black.
        if len(ends) < math.prod(page.chunked) or max(ends) > page.parent.filehandle.size:
            raise ValueError("a part of the picture is missing")
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        return np.moveaxis(stored, 0, 2).reshape(self.height, self.width, -1)

    def _colours(self, bands: np.ndarray) -> np.ndarray:
        kind, bits = self.page.photometric, self.page.bitspersample
        top = 2**bits - 1 if isinstance(bits, int) else 255  # tifffile scales mixed depths itself
        if kind == PHOTOMETRIC.PALETTE:
            palette = self.page.colormap.T
            # Some programs write 8-bit colours into its 16-bit entries.
            palette = palette >> 8 if palette.max() > 255 else palette
            return palette.astype(np.uint8).take(bands[..., 0], axis=0)
        if top < 255:
            bands, top = to_8_bit(bands.view(np.uint8), top), 255
        if kind == PHOTOMETRIC.MINISWHITE:
            return (1 if bands.dtype.kind == "f" else top) - grey_or_rgb(bands)
        is_jpeg_colour = kind == PHOTOMETRIC.YCBCR and self.page.compression in _JPEG
        if kind in _PLAIN or is_jpeg_colour:
            return grey_or_rgb(bands)
        mode = _PILLOW_MODES[kind]
        top_bytes = bands[..., : Image.getmodebands(mode)] >> 8 * (bands.itemsize - 1)
        image = Image.frombytes(mode, self.size, top_bytes.astype(np.uint8).tobytes())
        return np.asarray(in_srgb(image, self.page.iccprofile if mode == "CMYK" else None))


def _refusal(page: Any, pages: list[Any]) -> str:
    if page.photometric not in (*_PLAIN, *_PILLOW_MODES):
        return (
            "holds a camera's raw data, or colours of a rare kind. Export it as JPEG or RGB TIFF."
        )
    if page.samplesperpixel > _MAX_BANDS:
        return f"has over {_MAX_BANDS} bands. Export its red, green and blue ones."
    # A reduced copy need not be tagged as one, but has about a quarter of the pixels at most.
    large = [p for p in pages if 3 * _area_px(p) > _area_px(page) and not p.is_reduced]
    if sum(p.imagedepth for p in large) > 1:
        return "holds several pictures. Save each page as a file of its own."
    return ""


def _area_px(page: Any) -> int:
    return int(page.imagewidth) * int(page.imagelength)
