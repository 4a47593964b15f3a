"""A stage gives each tile of a frame a crack logit, less the logit for sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.imaging.grid import Grid
from crackkit.imaging.sampling import resized, shrunk
from crackkit.inference.guidance import without_clutter
from crackkit.inference.scene import CRACK
from crackkit.inference.segmenter import Segmenter
from crackkit.inference.tile_spec import ClassifierSpec, TileNetwork, grey_corrected
from crackkit.screening.tile_labels import class_of

TILE_PX = 320  # gives the paper's grids: 6x6 for a survey frame, 2x2 for a small image

_SCALES = 3  # full size, half and quarter: fine cracks show in one, wide ones in another
_BEST_PIXELS = 30


class Frame:
    """A photo cut into tiles.

    Args:
        rgb: (height, width, 3) uint8.
        tile_px: About how long a tile's side is.
    """

    def __init__(self, rgb: np.ndarray, tile_px: int) -> None:
        self.rgb, self.grid = rgb, Grid.of_frame(rgb.shape, tile_px)
        self._corrected: np.ndarray | None = None

    def corrected(self) -> np.ndarray:
        """The photo with its lighting evened out, made once."""
        if self._corrected is None:
            self._corrected = grey_corrected(self.rgb, self.grid)
        return self._corrected


class Stage(Protocol):
    """One step of a cascade."""

    @property
    def name(self) -> str:
        """Its model's file name."""

    def scores(self, frame: Frame, tiles: Sequence[int]) -> np.ndarray:
        """A tile's score must not depend on which other tiles are asked for."""


@dataclass(frozen=True)
class ClassifierStage:
    """Scores each tile by itself, with a tile classifier."""

    name: str
    network: TileNetwork
    spec: ClassifierSpec

    def __post_init__(self) -> None:
        _crack_classes(self.name, self.spec.class_names)

    def scores(self, frame: Frame, tiles: Sequence[int]) -> np.ndarray:
        rgb = frame.corrected() if self.spec.grey_correction else frame.rgb
        windows, side_px = frame.grid.windows(), self.spec.input_px
        logits = np.array([self.network(resized(rgb[windows[k]], side_px, side_px)) for k in tiles])
        cracks = logits[:, 1:][:, _crack_classes(self.name, self.spec.class_names)]
        return (cracks.max(axis=1) - logits[:, 0]).astype(float)


@dataclass(frozen=True)
class SegmenterStage:
    """Scores a tile by its most crack-like pixels. It reads the whole frame, for context."""

    name: str
    segmenter: Segmenter

    def __post_init__(self) -> None:
        _crack_classes(self.name, self.segmenter.spec.class_names)

    def scores(self, frame: Frame, tiles: Sequence[int]) -> np.ndarray:
        levels = []
        for plane in self._crack_scores(frame):
            windows = Grid(plane.shape, frame.grid.rows, frame.grid.columns).windows()
            levels.append([_mean_of_best(plane[windows[k]]) for k in tiles])
        chances = (np.mean(levels, axis=0) + 0.5) / 256
        return np.log(chances / (1 - chances))

    def _crack_scores(self, frame: Frame) -> list[np.ndarray]:
        """A map for each size of the frame, and one from any scene network."""
        segmenter = self.segmenter
        classes = _crack_classes(self.name, segmenter.spec.class_names)
        if segmenter.spec.resize_px:
            return [segmenter.find(frame.rgb).scores[classes].max(axis=0)]
        copies = [frame.rgb]
        for _ in range(1, _SCALES):
            copies.append(shrunk(copies[-1], 2))
        planes = [segmenter.at_one_size.score(copy)[classes].max(axis=0) for copy in copies]
        if segmenter.scene_network is None:
            return planes
        scene = segmenter.scene_network.look(frame.rgb)
        cleared = [without_clutter(plane, 2**k, scene) for k, plane in enumerate(planes)]
        return [*cleared, resized(scene.planes[CRACK], *planes[1].shape, average=False)]


def _mean_of_best(scores: np.ndarray) -> float:
    from_best = cv2.calcHist([scores], [0], None, [256], [0, 256]).ravel()[::-1]
    taken = np.diff(from_best.cumsum().clip(max=_BEST_PIXELS), prepend=0)
    return float(np.average(np.arange(255, -1, -1), weights=taken))


def _crack_classes(stage_name: str, class_names: Sequence[str]) -> list[int]:
    found = [k for k, name in enumerate(class_names) if class_of(name, ["crack"]) == 1]
    if not found:
        raise CrackkitError(
            f"{stage_name} finds {list(class_names)}, but a screening stage must find cracks."
        )
    return found
