"""Pictures in the PDF. They wait on disk as JPEG files, which ReportLab embeds as they are."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from reportlab.platypus import Flowable

from crackkit.io.write import write_jpeg
from crackkit.outputs.pdf.fonts import BOLD

Label = tuple[str, float, float]  # its text, and its x and y as shares of the picture

_MOST_PT_PER_PX = 1.0  # a small photo is not blown up to fill the page
_LABEL_PT = 9


class Picture(Flowable):
    """A JPEG file, with numbers written over it."""

    def __init__(
        self, path: Path, width_pt: float, height_pt: float, labels: Sequence[Label]
    ) -> None:
        super().__init__()
        self._path, self.width, self.height, self._labels = path, width_pt, height_pt, labels

    def draw(self) -> None:
        """Called by ReportLab."""
        canvas = self.canv
        canvas.drawImage(str(self._path), 0, 0, self.width, self.height)
        canvas.setFont(BOLD, _LABEL_PT)
        canvas.setFillColor("white")
        canvas.setLineWidth(1.6)
        canvas.setLineJoin(1)
        for text, x, y in self._labels:
            left = min(x * self.width + 2, self.width - canvas.stringWidth(text) - 1)
            bottom = min((1 - y) * self.height + 2, self.height - _LABEL_PT)
            for mode in (1, 0):  # a black stroke, then the white letters
                canvas.saveState()
                canvas.drawString(left, bottom, text, mode=mode)
                canvas.restoreState()


class Pictures:
    """Makes the pictures of one document.

    Args:
        scratch: A folder that lasts until the document is written.
        px_per_pt: The finest resolution that is kept.
        quality: Of the JPEG files, up to 100.
    """

    def __init__(self, scratch: Path, px_per_pt: float, quality: int) -> None:
        self._paths = (scratch / f"{number}.jpg" for number in count())
        self._px_per_pt, self._quality = px_per_pt, quality

    def fitted(
        self, rgb: np.ndarray, width_pt: float, height_pt: float, labels: Sequence[Label] = ()
    ) -> Picture:
        """The picture, as large as fits into that box."""
        height_px, width_px = rgb.shape[:2]
        pt_per_px = min(width_pt / width_px, height_pt / height_px, _MOST_PT_PER_PX)
        if (share := pt_per_px * self._px_per_pt) < 1:
            size = [max(round(side * share), 1) for side in (width_px, height_px)]
            way = cv2.INTER_AREA if share < 0.5 else cv2.INTER_LINEAR
            rgb = cv2.resize(rgb, size, interpolation=way)
        write_jpeg(path := next(self._paths), rgb, self._quality)
        return Picture(path, width_px * pt_per_px, height_px * pt_per_px, labels)
