"""What must travel with a network for its output to mean the same everywhere."""

import json
from dataclasses import asdict, dataclass
from typing import Any

METADATA_KEY = "crackkit"
FORMAT_VERSION = 5  # earlier versions lack fields that have defaults, and a scene network
# A further output of the graph, which is the bytes of a scene network's own ONNX file.
SCENE_OUTPUT = "scene_network"

_SMALLEST_COPY_PX = 32


@dataclass(frozen=True)
class SegmenterSpec:
    """`MODEL.DENSE` in `config/defaults.py` explains each field."""

    class_names: tuple[str, ...]
    stride_px: int
    tile_px: int
    margin_px: int
    threshold: float
    peak_threshold: float
    min_span_px: int
    coarse_factors: tuple[int, ...]
    coarse_min_width_px: int
    resize_px: int = 0
    min_sure_px: int = 1
    sure_excess: int = 0
    gap_px: int = 0
    half_size_share: float = 0

    def coarse_factors_of(self, shape: tuple[int, ...]) -> list[int]:
        """Those that leave enough of an image of this shape to look at."""
        factors = () if self.resize_px else self.coarse_factors
        return [by for by in factors if min(shape[:2]) >= by * _SMALLEST_COPY_PX]

    def to_json(self) -> str:
        """The text that an exported file stores, with its format's version."""
        return spec_json(self, FORMAT_VERSION)

    @classmethod
    def from_json(cls, text: str) -> "SegmenterSpec":
        """Read the `text` of this or an earlier format. A later one raises ValueError."""
        return cls(**spec_fields(text, FORMAT_VERSION, "format"))


def spec_json(spec: Any, version: int) -> str:
    """A spec's fields and its format's `version`, as an exported file stores them."""
    return json.dumps({"format_version": version, **asdict(spec)})


def spec_fields(text: str, latest: int, what: str) -> dict[str, Any]:
    """Read `spec_json`. A version after the `latest` raises a ValueError that names `what`."""
    fields = json.loads(text)
    if (version := fields.pop("format_version")) > latest:
        raise ValueError(f"its {what}, version {version}, needs a newer crackkit")
    return {name: tuple(own) if isinstance(own, list) else own for name, own in fields.items()}
