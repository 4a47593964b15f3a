"""From a photo of any size to a label map. Validation and `inspect` both go through here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crackkit.images.pieces import find_pieces
from crackkit.images.sampling import shrunk
from crackkit.images.tiles import Tile, plan_tiles
from crackkit.segment.spec import SegmenterSpec

# (height, width, 3) uint8 RGB to (classes, height, width) uint8 scores, 255 being certain.
Network = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Segmenter:
    network: Network
    spec: SegmenterSpec
    map_tiles: Callable[..., Iterable[Any]] = map

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """Return (height, width) uint8: 0 for background, k for the k-th class."""
        scores = self.score(rgb)
        reduced, reduced_by = rgb, 1
        for factor in self.spec.coarse_factors:
            if min(rgb.shape[:2]) < factor * 2 * self.spec.stride_px:
                break
            reduced, reduced_by = shrunk(reduced, factor // reduced_by), factor
            for native, coarse in zip(scores, self.score(reduced), strict=True):
                self._add_wide_defects(native, coarse, factor)
        return self._labels(scores)

    def score(self, rgb: np.ndarray) -> np.ndarray:
        """Run the network over the photo at its own size, tile by tile."""
        spec, shape = self.spec, (rgb.shape[0], rgb.shape[1])
        scores = np.empty((len(spec.class_names), *shape), np.uint8)

        def score_tile(tile: Tile) -> None:
            seen = rgb[tile.seen]
            below, right = (-side % spec.stride_px for side in seen.shape[:2])
            padded = cv2.copyMakeBorder(seen, 0, below, 0, right, cv2.BORDER_REFLECT_101)
            scores[:, *tile.kept] = self.network(padded)[:, *tile.kept_in_tile]

        tiles = plan_tiles(shape, spec.tile_px, spec.margin_px, spec.stride_px)
        list(self.map_tiles(score_tile, tiles))
        return scores

    def _add_wide_defects(self, native: np.ndarray, coarse: np.ndarray, factor: int) -> None:
        """Raise `native` where a reduced copy shows a defect too wide to be seen up close.

        Narrow ones are left alone: enlarging them would make every crack too wide.
        """
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (self.spec.coarse_min_width_px,) * 2)
        wide = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, disc)
        left, top, width, height = cv2.boundingRect(self._found(wide).view(np.uint8))
        if width:
            part = wide[top : top + height, left : left + width]
            enlarged = cv2.resize(part, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
            target = native[top * factor :, left * factor :][: height * factor, : width * factor]
            np.maximum(target, enlarged[: target.shape[0], : target.shape[1]], out=target)

    def _found(self, scores: np.ndarray) -> np.ndarray:
        return scores > int(self.spec.threshold * 255)

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        """Keep the pieces that are long enough, and that the network is sure of somewhere."""
        labels = np.zeros(scores.shape[1:], np.uint8)
        best = scores.max(axis=0) if len(scores) > 1 else None
        for class_id, class_scores in enumerate(scores, start=1):
            found = self._found(class_scores)
            pieces = find_pieces(found if best is None else found & (class_scores == best))
            peaks = pieces.peaks(class_scores)
            spans_px = np.hypot(*pieces.boxes_xywh()[:, 2:].T)
            keep = (peaks >= self.spec.peak_threshold * 255) & (spans_px >= self.spec.min_span_px)
            pieces.only(keep).paint(labels, class_id)
        return labels
