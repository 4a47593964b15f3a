"""What must travel with a network for its output to mean the same everywhere."""

import json
from dataclasses import asdict, dataclass

METADATA_KEY = "crackkit"
FORMAT_VERSION = 4  # earlier versions lack fields that have defaults, and a scene network
# A further output of the graph, which is the bytes of a scene network's own ONNX file.
SCENE_OUTPUT = "scene_network"

_SMALLEST_COPY_PX = 32


@dataclass(frozen=True)
class SegmenterSpec:
    """`MODEL.DENSE` in `engine/defaults.py` explains each field."""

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

    def coarse_factors_of(self, shape: tuple[int, ...]) -> list[int]:
        """Those that leave enough of an image of this shape to look at."""
        factors = () if self.resize_px else self.coarse_factors
        return [by for by in factors if min(shape[:2]) >= by * _SMALLEST_COPY_PX]

    def to_json(self) -> str:
        """The text that an exported file stores, with its format's version."""
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "SegmenterSpec":
        """Read the `text` of this or an earlier format. A later one raises ValueError."""
        fields = json.loads(text)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise ValueError(f"its format, version {version}, needs a newer crackkit")
        for name in ("class_names", "coarse_factors"):
            fields[name] = tuple(fields[name])
        return cls(**fields)
