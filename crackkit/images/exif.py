"""What a photo's EXIF tags say of the camera and its place."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags

from crackkit.images.read import opened


def read_camera_tags(path: Path) -> dict[int, Any]:
    """The photo's EXIF tags on lens and sensor, keyed by `PIL.ExifTags.Base`."""
    with opened(path) as image:
        return dict(image.getexif().get_ifd(ExifTags.IFD.Exif))


def read_position(path: Path) -> tuple[float, float] | None:
    """The camera's latitude and longitude in degrees, if it had a GPS fix."""
    with opened(path) as image:
        gps, tag = image.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
    try:
        latitude, longitude = (
            signs[gps[side].strip("\0 ").upper()]
            * sum(float(part) / 60**k for k, part in enumerate(np.atleast_1d(gps[angle])))
            for angle, side, signs in (
                (tag.GPSLatitude, tag.GPSLatitudeRef, {"N": 1, "S": -1}),
                (tag.GPSLongitude, tag.GPSLongitudeRef, {"E": 1, "W": -1}),
            )
        )
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
    # Without a fix, cameras write zeros or 0/0.
    has_fix = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if has_fix and gps.get(tag.GPSStatus) != "V" else None
