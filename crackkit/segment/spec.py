"""What must travel with a network for its output to mean the same everywhere."""

import json
from dataclasses import asdict, dataclass

METADATA_KEY = "crackkit"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class SegmenterSpec:
    """`MODEL.DENSE` in `engine/config.py` explains each field."""

    class_names: tuple[str, ...]
    stride_px: int
    tile_px: int
    margin_px: int
    threshold: float
    peak_threshold: float
    min_span_px: int
    coarse_factors: tuple[int, ...]
    coarse_min_width_px: int

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> "SegmenterSpec":
        fields = json.loads(text)
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise ValueError(f"its format, version {version}, needs a newer crackkit")
        for name in ("class_names", "coarse_factors"):
            fields[name] = tuple(fields[name])
        return cls(**fields)
