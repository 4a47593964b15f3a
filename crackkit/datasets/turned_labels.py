"""Noticing labels that were drawn on a photo's stored pixels, without its EXIF rotation."""

import cv2
import numpy as np
from PIL import ExifTags

from crackkit.formats import rle
from crackkit.formats.drawing import IGNORE, Drawing
from crackkit.formats.label_files import LabelledImage
from crackkit.io.previews import read_preview
from crackkit.io.read import opened, upright

_SIDE_PX = 384
_SURROUND_PX = 31
_LEAST_CONTRAST = 0.5  # in standard deviations of the surface's grain
_LEAST_GAIN = 3


def fits_unturned_photo(image: LabelledImage, drawing: Drawing) -> bool:
    """Whether the labelled pixels stand out far better if they are turned as the photo is.

    Args:
        image: One whose photo can be read.
        drawing: Its labels, which have the upright photo's size.
    """
    parts = [instance.pixels for instance in drawing.instances if instance.category != IGNORE]
    if not parts or image.photo is None:
        return False
    # Where the labels state a size, that tells of a quarter turn.
    is_sized = bool(image.shape or image.mask_files) and drawing.shape[0] != drawing.shape[1]
    with opened(image.photo) as photo:
        # Pillow would decode a whole PNG to look for a tag that cameras never put there.
        turn = photo.format != "PNG" and photo.getexif().get(ExifTags.Base.Orientation)
        if turn not in range(2, 5 if is_sized else 9):
            return False
        mask = rle.to_mask(rle.union(parts, drawing.shape)).view(np.uint8) * np.uint8(255)
        masks = mask, upright(mask, photo)
    rgb = read_preview(image.photo, _SIDE_PX)[1]
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    detail = grey.astype(np.float32) - cv2.medianBlur(grey, _SURROUND_PX)
    as_read, turned = (
        abs((detail * weights).sum()) / max(weights.sum(), 1)
        for weights in (
            cv2.resize(m, grey.shape[::-1], interpolation=cv2.INTER_AREA) for m in masks
        )
    )
    return bool(turned > max(_LEAST_GAIN * as_read, _LEAST_CONTRAST * detail.std()))
