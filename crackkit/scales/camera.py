"""Scale from the camera's distance and the lens data in the photo."""

import math
from dataclasses import dataclass
from typing import Any

from PIL.ExifTags import Base as Tag

from crackkit.errors import CrackkitError
from crackkit.images.exif import read_camera_tags
from crackkit.measure.scale import Scale, require_positive
from crackkit.scales.source import Photo, ScaleSource

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_RESOLUTION_UNIT_MM = {2: 25.4, 3: 10.0, 4: 1.0}


@dataclass(frozen=True)
class CameraDistance(ScaleSource):
    """For photos taken square on, with the lens `distance_mm` from the surface."""

    distance_mm: float
    needs_photo = True

    def __post_init__(self) -> None:
        require_positive(self.distance_mm, "--distance-mm")

    def scale(self, name: str, photo: Photo | None) -> Scale:
        assert photo is not None
        tags = read_camera_tags(photo.path)
        focal_mm = _number(tags, Tag.FocalLength)
        try:
            focal_px = _focal_length_px(tags, sorted(photo.rgb.shape[:2]))
            if self.distance_mm <= 2 * focal_mm:
                raise ValueError(
                    f"was taken with a {focal_mm:g} mm lens, too long for that distance"
                )
        except ValueError as error:
            raise CrackkitError(f"{photo.path} {error}. Give its scale another way.") from error
        # A thin lens that focuses closer moves away from the sensor, which enlarges the image.
        return Scale.uniform((self.distance_mm - focal_mm) / focal_px, "camera")


def _focal_length_px(tags: dict[int, Any], sides_px: list[int]) -> float:
    if _number(tags, Tag.DigitalZoomRatio) > 1.01:
        raise ValueError("was zoomed digitally, which cameras record in different ways")
    recorded_px = sorted(_number(tags, tag) for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight))
    resized_by = 1.0
    if recorded_px[0]:
        resized_by = sides_px[1] / recorded_px[1]
        if not math.isclose(sides_px[0] / recorded_px[0], resized_by, rel_tol=0.01):
            raise ValueError("has been cropped since it was taken")
    by_equivalent = (
        _number(tags, Tag.FocalLengthIn35mmFilm) * math.hypot(*sides_px) / _FULL_FRAME_DIAGONAL_MM
    )
    unit_mm = _RESOLUTION_UNIT_MM.get(tags.get(Tag.FocalPlaneResolutionUnit, 2), math.inf)
    px_per_mm = _number(tags, Tag.FocalPlaneXResolution) / unit_mm * resized_by
    by_sensor = _number(tags, Tag.FocalLength) * px_per_mm
    # The sensor's figure is finer, but an editor that resizes may leave it stale.
    if by_sensor and (not by_equivalent or math.isclose(by_sensor, by_equivalent, rel_tol=0.05)):
        return by_sensor
    if not by_equivalent:
        raise ValueError("has no 35 mm focal length or sensor resolution in its EXIF data")
    return by_equivalent


def _number(tags: dict[int, Any], tag: Tag) -> float:
    """0 if unknown, which cameras write as nothing, as 0, or as 0/0."""
    value = float(tags.get(tag) or 0)
    return value if math.isfinite(value) else 0.0
