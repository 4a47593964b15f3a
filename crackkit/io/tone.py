"""From the values that a file stores to 8-bit sRGB greys, which widths are measured on.

A tone curve is 256 numbers: the sRGB level of each 8-bit value. None stands for sRGB itself.
"""

from collections.abc import Mapping
from functools import lru_cache
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from PIL import Image

_LEVELS = np.arange(256)
_USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)  # sensors store 10 to 14 bits in 16
_GLINT_PERCENT = 0.1
_SAMPLE_SIDE_PX = 512
_LINEAR, _PQ, _HLG = 8, 16, 18  # transfer characteristics of ITU-T H.273


def tone_curve(info: Mapping[Any, Any]) -> np.ndarray | None:
    """The curve that a Pillow image's `info` declares, by a profile or in its format's own way."""
    if profile := info.get("icc_profile"):
        return profile_curve(profile)
    # Programs write a gamma of about 1 / 2.2 into a PNG when they mean sRGB.
    if (gamma := info.get("gamma")) and "srgb" not in info and abs(gamma - 0.45) > 0.01:
        return _as_srgb((_LEVELS / 255) ** (1 / gamma))
    return transfer_curve(info.get("nclx_profile", {}).get("transfer_characteristics"))


def transfer_curve(transfer: int | None) -> np.ndarray | None:
    """The curve of a photo or a video that states its transfer characteristics by ITU-T H.273.

    HDR is scaled so that the reference white of ITU-R BT.2408 is white.
    """
    stored = _LEVELS / 255
    if transfer == _PQ:
        root = stored ** (1 / 78.84375)
        share = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return _as_srgb(10_000 / 203 * share ** (1 / 0.1593017578125))
    if transfer == _HLG:
        bright = (np.exp((stored - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return _as_srgb(np.where(stored <= 0.5, stored**2 / 3, bright) / 0.265)
    return _as_srgb(stored) if transfer == _LINEAR else None


@lru_cache(maxsize=8)  # a camera puts the same one into every photo
def profile_curve(profile: bytes) -> np.ndarray | None:
    """An ICC profile's curve. Its primaries are left aside, since they change no width."""
    mode = {b"RGB ": "RGB", b"GRAY": "L"}.get(profile[16:20])
    if mode is None:
        return None
    ramp = Image.fromarray(_LEVELS.astype(np.uint8)[None]).convert(mode)
    curve = np.asarray(in_srgb(ramp, profile))[0, :, 1]
    return curve if abs(curve - _LEVELS).max() > 1 else None


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert to RGB through an ICC profile. As in a browser, a broken one counts as none."""
    from PIL import ImageCms

    try:
        source, srgb = BytesIO(profile or b""), ImageCms.createProfile("sRGB")
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        # Its table for speed is too coarse for the shadows of a grey profile.
        flags = ImageCms.Flags.NOOPTIMIZE if image.mode == "L" else ImageCms.Flags.NONE
        converted = ImageCms.profileToProfile(
            image, ImageCms.getOpenProfile(source), srgb, intent, "RGB", flags=flags
        )
    except ImageCms.PyCMSError:
        converted = None
    return converted or image.convert("RGB")


def white_level(values: np.ndarray, curve: np.ndarray | None = None) -> float:
    """The value that stands for white: the top of the smallest usual range that holds the picture.

    Hot pixels and glints do not count. Whole numbers under a `curve` use all their type's range.
    """
    if values.dtype == np.uint8 or (curve is not None and values.dtype.kind == "u"):
        return float(np.iinfo(values.dtype).max)
    step = min(values.shape[:2]) // _SAMPLE_SIDE_PX + 1
    sample = values[::step, ::step]
    if not (sample := sample[np.isfinite(sample) & (sample > 0)]).size:
        return 1.0
    brightest = float(np.percentile(sample, 100 - _GLINT_PERCENT, method="lower"))
    # Sharpening and resampling overshoot a little, where the type allows it.
    overshoot = 1.1 if values.dtype.kind == "f" else 1
    white = next((top for top in _USUAL_WHITES if brightest <= overshoot * top), brightest)
    return white if white == 1 or brightest > white / 16 else brightest


def to_8_bit(values: np.ndarray, white: float, curve: np.ndarray | None = None) -> np.ndarray:
    """Scale `values` so that `white` is 255, through a tone `curve`. What lies beyond is cut."""
    if values.dtype == np.uint8 and white == 255:
        return values if curve is None else cv2.LUT(values, curve).reshape(values.shape)
    if values.dtype not in (np.uint8, np.uint16):
        values = np.fmin(np.fmax(values, 0), np.float64(white), dtype=np.float32)
    if curve is None:
        return cv2.convertScaleAbs(values, alpha=255 / white).reshape(values.shape)
    # The curve goes first: 8 bits of a linear encoding hold next to nothing of a crack's depth.
    if values.dtype.kind == "f":
        values, white = (values * (65535 / white)).astype(np.uint16), 65535
    table = np.interp(np.arange(65536) * (255 / white), _LEVELS, curve)
    return np.rint(table).astype(np.uint8)[values]


def _as_srgb(light: np.ndarray) -> np.ndarray:
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded.clip(0, 1)).astype(np.uint8)
