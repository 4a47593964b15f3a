"""What is kept of a photo to register it: a small picture of its texture, and keypoints in that."""

import math
import struct
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from crackkit.imaging.sampling import resized, shrunk
from crackkit.registration.keypoints import DESCRIPTOR_BYTES, find_keypoints
from crackkit.registration.mapping import are_within, projected, stretch

# The texture's area grows with the photo's side, so that a small photo costs little.
_AREA_PER_SIDE_PX = 150
_MOST_AREA_PX = 300_000
_AREA_PER_KEYPOINT_PX = 280
_FURTHER_KEYPOINTS = 100
_LEVEL_STEP = 1.3  # between the sizes at which keypoints are looked for
_LEVEL_SHARES = 0.34, 0.25, 0.18, 0.13, 0.10
_CONTRAST_PX = 17
_SHADING = np.bartlett(23)[1:-1] / 11  # what outlasts this blur is lighting
_NOISE_LEVELS = 0.7  # fainter texture is not raised to full contrast
_HEADER = struct.Struct("<3I")
_KEYPOINT_BYTES = 8

FULL_CONTRAST = 40  # grey levels in a texture, as a standard deviation


@dataclass(frozen=True)
class Features:
    """What `register` needs of one photo.

    Attributes:
        shape: The photo's (height, width).
        keypoints: (n, 4) float16: x and y in the texture's pixels, relative size, and angle.
        descriptors: (n, 32) uint8, from ORB.
        texture_jpeg: The reduced photo without its lighting, and with even contrast.
    """

    shape: tuple[int, int]
    keypoints: np.ndarray
    descriptors: np.ndarray
    texture_jpeg: bytes

    @cached_property
    def texture(self) -> np.ndarray:
        """As uint8 grey, in which 128 is the mean. What is not usable is black."""
        texture = cv2.imdecode(np.frombuffer(self.texture_jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
        return np.asarray(texture)

    def without(self, points_xy: np.ndarray, margin_px: float) -> "Features":
        """Without the keypoints that lie among these points of the photo, or that far outside."""
        to_photo = stretch(self.texture.shape, self.shape)
        places_xy = projected(to_photo, self.keypoints[:, :2])
        keep = ~are_within(places_xy, points_xy, margin_px)
        return replace(self, keypoints=self.keypoints[keep], descriptors=self.descriptors[keep])

    def to_bytes(self) -> bytes:
        """For storing."""
        header = _HEADER.pack(*self.shape, len(self.keypoints))
        keypoints = self.keypoints.astype("<f2").tobytes()
        return header + keypoints + self.descriptors.tobytes() + self.texture_jpeg

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Features":
        """The reverse of `to_bytes`."""
        height, width, count = _HEADER.unpack_from(stored)
        middle = _HEADER.size + count * _KEYPOINT_BYTES
        end = middle + count * DESCRIPTOR_BYTES
        keypoints = np.frombuffer(stored[_HEADER.size : middle], "<f2").reshape(-1, 4)
        descriptors = np.frombuffer(stored[middle:end], np.uint8).reshape(-1, DESCRIPTOR_BYTES)
        return cls((height, width), keypoints, descriptors, stored[end:])


def extract_features(pixels: np.ndarray, usable: np.ndarray | None = None) -> Features:
    """Take from a photo what is needed to register it.

    Args:
        pixels: uint8, grey or RGB.
        usable: False where the photo does not show the surface. It is stretched over the photo.
    """
    height, width = pixels.shape[:2]
    area_px = min(_AREA_PER_SIDE_PX * math.sqrt(height * width), _MOST_AREA_PX)
    grey = _reduced_grey(pixels, max(math.sqrt(height * width / area_px), 1))
    count = grey.size // _AREA_PER_KEYPOINT_PX + _FURTHER_KEYPOINTS
    textures, keypoints, descriptors = [], [], []
    for level, share in enumerate(_LEVEL_SHARES):
        if level:
            grey = resized(grey, *(math.ceil(side / _LEVEL_STEP) for side in grey.shape))
        textures.append(texture_of(grey))
        spots, described = find_keypoints(_masked(textures[-1], usable, 128), round(share * count))
        to_first = stretch(grey.shape, textures[0].shape)
        sizes = np.full(len(spots), to_first[0, 0])
        keypoints.append(np.column_stack([projected(to_first, spots[:, :2]), sizes, spots[:, 2]]))
        descriptors.append(described)
    kept = _masked(textures[0], usable, 0)
    jpeg = cv2.imencode(".jpg", kept, (cv2.IMWRITE_JPEG_QUALITY, 50))[1].tobytes()
    return Features(
        (height, width), np.vstack(keypoints).astype(np.float16), np.vstack(descriptors), jpeg
    )


def _masked(texture: np.ndarray, usable: np.ndarray | None, level: int) -> np.ndarray:
    """At that level where it is not usable, and as far round that as the edge has spread."""
    if usable is not None:
        kept = resized(np.uint8(255) * (usable > 0), *texture.shape)
        texture[cv2.erode(kept, np.ones((len(_SHADING),) * 2)) < 255] = level
    return texture


def texture_of(grey: np.ndarray) -> np.ndarray:
    """A grey picture without its lighting, in which plain paint shows as much as a joint does."""
    levels = cv2.GaussianBlur(np.asarray(grey, np.float32), (3, 3), 0.7)
    detail = levels - cv2.sepFilter2D(levels, -1, _SHADING, _SHADING)
    contrast = cv2.sqrt(cv2.blur(detail * detail, (_CONTRAST_PX,) * 2) + _NOISE_LEVELS**2)
    return cv2.convertScaleAbs(
        np.maximum(detail / contrast, -128 / FULL_CONTRAST), alpha=FULL_CONTRAST, beta=128
    )


def _reduced_grey(pixels: np.ndarray, factor: float) -> np.ndarray:
    height, width = (max(round(side / factor), 1) for side in pixels.shape[:2])
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    halved = shrunk(grey, 2 ** int(math.log2(factor)))
    return resized(halved.astype(np.float32), height, width, average=True)
