"""The GPS fixes that a GoPro embeds in its videos, in the format GPMF."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from crackkit.video.decoding import opened, read_only

_HEADER = struct.Struct(">4scBH")  # key, type, bytes in a sample, samples
_GPS5 = np.dtype([("place", ">i4", 2), ("others", ">i4", 3)])
_GPS9 = np.dtype([("place", ">i4", 2), ("others", ">i4", 5), ("dilution", ">u2"), ("fix", ">u2")])
_LEAST_FIX = 2  # in two dimensions
_WORST_DILUTION = 1000  # of precision, times 100; a good fix has under 500


def read_gpmf(path: Path) -> np.ndarray | None:
    """(n, 3) seconds of the video, latitude and longitude. None if it has no GPS stream."""
    parts = []
    with opened(path) as container, suppress(av.FFmpegError):  # a cut-off file keeps its fixes
        for stream in container.streams.data:
            # Editors rename the stream, but its payloads still start with their device.
            if stream.name != "bin_data":
                continue
            read_only(container, stream)
            for packet in container.demux(stream):
                if packet.pts is not None and (places := payload_places(bytes(packet))) is not None:
                    # A payload's samples are spread evenly over the time that it covers.
                    shares = np.arange(len(places)) / max(len(places), 1)
                    ticks = packet.pts + shares * (packet.duration or 0)
                    parts.append(np.column_stack([ticks * float(stream.time_base), places]))
            break
    return np.vstack(parts) if parts else None


def payload_places(payload: bytes) -> np.ndarray | None:
    """(n, 2) degrees, with NaN where the receiver had no fix. None if it holds no GPS samples."""
    devices = (content for key, content in _items(payload) if key == b"DEVC")
    streams = [dict(_items(item)) for d in devices for key, item in _items(d) if key == b"STRM"]
    for key, layout in ((b"GPS9", _GPS9), (b"GPS5", _GPS5)):
        for stream in streams:
            if key in stream and (scale := int.from_bytes(stream.get(b"SCAL", b"")[:4])):
                samples = np.frombuffer(stream[key], layout, len(stream[key]) // layout.itemsize)
                if layout is _GPS9:
                    fix, dilution = samples["fix"], samples["dilution"]
                else:
                    fix, dilution = (
                        np.full(len(samples), int.from_bytes(stream.get(name, usual)[:4]))
                        for name, usual in ((b"GPSF", b"\3"), (b"GPSP", b""))
                    )
                is_good = (fix >= _LEAST_FIX) & (dilution <= _WORST_DILUTION)
                return np.where(is_good[:, None], samples["place"] / scale, np.nan)
    return None


def _items(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key with its value, which may hold further items."""
    start = 0
    while start + _HEADER.size <= len(content):
        key, _, size, count = _HEADER.unpack_from(content, start)
        start += _HEADER.size
        yield key, content[start : start + size * count]
        start += (size * count + 3) // 4 * 4
