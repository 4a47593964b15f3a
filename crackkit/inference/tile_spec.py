"""What must travel with a network that judges whole tiles, and how it is shown a frame."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np

from crackkit.imaging.grey_correction import correct_grey
from crackkit.imaging.grid import Grid

TILE_METADATA_KEY = "crackkit_tiles"
_FORMAT_VERSION = 1

# One (side, side, 3) uint8 RGB tile to a classifier's logits, or a scorer's (height, width) map.
TileNetwork = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class ClassifierSpec:
    """The first logit is for a sound tile, and the others are for `class_names`."""

    class_names: tuple[str, ...]
    tile_px: int  # of the photo, as it was trained
    input_px: int
    grey_correction: bool

    def __post_init__(self) -> None:
        object.__setattr__(self, "class_names", tuple(self.class_names))


@dataclass(frozen=True)
class ScorerSpec:
    """`MODEL.ANOMALY` in `config/defaults.py` explains each field."""

    input_px: int
    margin_px: int
    global_threshold: float
    global_percentile: float
    local_percentile: float
    alpha: float
    local_may_raise: bool


TileSpec = ClassifierSpec | ScorerSpec
_KINDS: dict[str, type[TileSpec]] = {"classifier": ClassifierSpec, "scorer": ScorerSpec}


def spec_to_json(spec: TileSpec) -> str:
    """The text that an exported file stores for `spec`, with its kind and format's version."""
    kind = next(name for name, kind in _KINDS.items() if isinstance(spec, kind))
    return json.dumps({"format_version": _FORMAT_VERSION, "kind": kind, **asdict(spec)})


def spec_from_json(text: str) -> TileSpec:
    """Read what `spec_to_json` wrote. The `text` of another format raises ValueError."""
    fields = json.loads(text)
    if (version := fields.pop("format_version")) != _FORMAT_VERSION:
        raise ValueError(f"its format, version {version}, needs a newer crackkit")
    return _KINDS[fields.pop("kind")](**fields)


def grey_corrected(rgb: np.ndarray, grid: Grid) -> np.ndarray:
    """The frame `rgb` with its lighting evened out, unless its `grid` is one tile.

    A lone patch has no stripes to lose, and a wide crack in it would be taken for one.
    """
    return correct_grey(rgb) if len(grid) > 1 else rgb
