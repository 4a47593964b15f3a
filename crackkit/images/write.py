"""Writing photos and masks."""

from pathlib import Path

import cv2
import numpy as np

from crackkit.files import replacing


def write_jpeg(path: Path, rgb: np.ndarray, quality: int = 88) -> None:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    _write(path, cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1])


def write_mask(path: Path, grey: np.ndarray) -> None:
    """Write an 8-bit PNG. Run-length coding without a filter is the quickest for masks."""
    options = [
        *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
        *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
    ]
    _write(path, cv2.imencode(".png", grey, options)[1])


def _write(path: Path, encoded: np.ndarray) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.data)
