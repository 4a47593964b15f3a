"""Running an exported tile classifier or anomaly scorer."""

import numpy as np

from crackkit.inference.model_file import ModelFile
from crackkit.inference.runtime import compiled, read_graph
from crackkit.inference.tile_spec import (
    TILE_METADATA_KEY,
    ScorerSpec,
    TileNetwork,
    TileSpec,
    spec_from_json,
)


def compile_tile_model(file: ModelFile) -> tuple[TileNetwork, TileSpec]:
    """Compile the classifier or scorer in `file`. Threads may share the network."""
    graph, spec = read_graph(file, TILE_METADATA_KEY, spec_from_json)
    network = compiled(graph, file.sha256)
    side_px = spec.input_px + (2 * spec.margin_px if isinstance(spec, ScorerSpec) else 0)
    network(np.zeros((side_px, side_px, 3), np.uint8))  # before threads share it
    return network, spec
