"""Pictures of any depth, as the decoders other than Pillow's give them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from crackkit.io.tone import to_8_bit


@dataclass(frozen=True)
class Samples:
    """A picture's values as they are stored.

    Attributes:
        colours: (height, width) if it is grey, else with RGB last. Of any type of number.
        alpha: (height, width), whose highest value is opaque.
        is_premultiplied: Whether the colours fade to black with the alpha.
    """

    colours: np.ndarray
    alpha: np.ndarray | None = None
    is_premultiplied: bool = False

    @classmethod
    def of(cls, bands: np.ndarray) -> "Samples":
        """Of grey or RGB, where a second or a fourth band is alpha."""
        bands = np.atleast_3d(bands)
        return cls(grey_or_rgb(bands), bands[..., -1] if bands.shape[2] in (2, 4) else None)

    def picture(self, white: float, curve: np.ndarray | None = None) -> Image.Image:
        """In 8 bits, as `to_8_bit` makes them. Where a value is no number, it is clear."""
        image, alpha = Image.fromarray(to_8_bit(self.colours, white, curve)), self.alpha
        if alpha is None and self.colours.dtype.kind == "f" and np.isnan(self.colours).any():
            alpha = ~np.isnan(np.atleast_3d(self.colours)).any(axis=2) * np.uint8(255)
        if alpha is None:
            return image
        opacity = Image.fromarray(to_8_bit(alpha, float(alpha.max()) or 1))
        mode = "RGBa" if self.is_premultiplied else "RGBA"
        return Image.merge(mode, (*image.convert("RGB").split(), opacity)).convert("RGBA")


def grey_or_rgb(bands: np.ndarray) -> np.ndarray:
    """The first three of (height, width, bands), or the first if there are fewer."""
    return bands[..., :3] if bands.shape[2] >= 3 else bands[..., 0]


def is_opacity(band: np.ndarray) -> bool:
    """Whether a band that is tagged as alpha is that. GDAL tags any fourth band so, infrared too.

    Most of what alpha shows, it shows in full.
    """
    return bool(2 * np.count_nonzero(band >= 0.98 * band.max()) >= np.count_nonzero(band))
