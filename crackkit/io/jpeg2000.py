"""JPEG 2000 files: their values at full depth, and what their boxes say."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO

import numpy as np

_GEOTIFF_UUID = bytes.fromhex("b14bf8bd083d4b43a5ae8cd7d5a6ce03")
_MAX_BOX_BYTES = 4_000_000


def decode(content: bytes) -> np.ndarray:
    """The stored values, with bands last."""
    from imagecodecs import jpeg2k_decode

    # It would apply a profile itself, and garble a deep grey picture. It ignores method 255.
    return jpeg2k_decode(content.replace(b"colr\2", b"colr\xff", 1))


def is_georeferenced(stream: IO[bytes]) -> bool:
    """Whether it has a GeoJP2 or a GML box."""
    return any(
        (kind == b"uuid" and content.startswith(_GEOTIFF_UUID))
        or (kind == b"asoc" and b"gml.data" in content)
        for kind, content in _boxes(stream)
    )


def icc_profile(stream: IO[bytes]) -> bytes | None:
    """Its colour profile, which neither Pillow nor GDAL reads."""
    header = next((content for kind, content in _boxes(stream) if kind == b"jp2h"), b"")
    colours = (content for kind, content in _boxes(BytesIO(header)) if kind == b"colr")
    return next((content[3:] for content in colours if content[:1] in (b"\2", b"\3")), None)


def _boxes(stream: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Each box's type, and its content or the start of that."""
    stream.seek(at := 0)
    while len(header := stream.read(8)) == 8:
        size = int.from_bytes(header[:4])
        if size == 1:  # the size follows, in 64 bits
            header += stream.read(8)
            size = int.from_bytes(header[8:])
        if not len(header) <= size < 2**48:  # 0 is the last box, which runs to the end
            return
        yield header[4:8], stream.read(min(size - len(header), _MAX_BOX_BYTES))
        stream.seek(at := at + size)
