"""The track in a GPX file."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.video.track import Track


def read_gpx(path: Path) -> tuple[Track, bool]:
    """The track, in seconds since 1970, and whether the file is whole.

    A logger that lost power leaves its file unfinished; the points before the break still count.

    Raises:
        CrackkitError: If it cannot be read, or has no track point with a time.
    """
    fixes, is_whole = [], True
    try:
        with path.open("rb") as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.rpartition("}")[2] == "trkpt":
                    with suppress(KeyError, ValueError):
                        fixes.append(_fix(element))
                    element.clear()
    except OSError as error:
        raise CrackkitError(f"{path} cannot be read ({error.strerror}). Check the path.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if not fixes:
            raise CrackkitError(f"{path} is not a GPX file ({error}). Export it again.") from error
        is_whole = False
    if not (track := Track(np.array(fixes))):
        raise CrackkitError(
            f"{path} has no track point with a time. Export the recorded track, not a route."
        )
    return track, is_whole


def _fix(point: ElementTree.Element) -> tuple[float, float, float]:
    if point.findtext("{*}fix", "").strip() == "none":
        raise ValueError("no fix")
    time = datetime.fromisoformat(point.findtext("{*}time", "").strip())
    seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return seconds, float(point.attrib["lat"]), float(point.attrib["lon"])
