"""Running an exported tile classifier or anomaly scorer."""

from pathlib import Path

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.segment.model_file import ModelFile
from crackkit.segment.runtime import compile_network
from crackkit.segment.tile_spec import (
    TILE_METADATA_KEY,
    ScorerSpec,
    TileNetwork,
    TileSpec,
    spec_from_json,
)


def compile_tile_model(file: ModelFile) -> tuple[TileNetwork, TileSpec]:
    network, metadata = compile_network(file.content, Path(file.name), TILE_METADATA_KEY)
    try:
        spec = spec_from_json(metadata)
    except ValueError as error:
        raise CrackkitError(f"The model {file.name} cannot be read: {error}") from error
    side_px = spec.input_px + (2 * spec.margin_px if isinstance(spec, ScorerSpec) else 0)
    network(np.zeros((side_px, side_px, 3), np.uint8))  # before threads share it
    return network, spec
