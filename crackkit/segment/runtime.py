"""Running an exported model with OpenVINO."""

import hashlib
import threading
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.segment.segmenter import Model, Network, Segmenter
from crackkit.segment.spec import METADATA_KEY, SegmenterSpec

TILES_AT_ONCE = min(core_count(), 4)  # each takes about 300 MB


@cache
def _core() -> openvino.Core:
    """One for the process. Cores that come and go are suspected of leaving a freed signal stack."""
    return openvino.Core()


def load_exported(path: Path) -> Model:
    try:
        return compile_exported(path.read_bytes(), path)
    except OSError as error:
        raise CrackkitError(f"The model {path} cannot be read: {error}") from error


def compile_exported(content: bytes, path: Path) -> Model:
    """`path` only names the model."""
    network, metadata = compile_network(content, path, METADATA_KEY)
    try:
        spec = SegmenterSpec.from_json(metadata)
    except ValueError as error:
        raise CrackkitError(f"The model {path} cannot be read: {error}") from error
    side_px = spec.resize_px or 2 * spec.stride_px
    network(np.zeros((side_px, side_px, 3), np.uint8))
    sha256, reload = hashlib.sha256(content).hexdigest(), partial(compile_exported, content, path)
    return Model(Segmenter(network, spec), path.name, sha256, reload)


def compile_network(content: bytes, path: Path, metadata_key: str) -> tuple[Network, str]:
    """A function of one input, without the batch axis, and the graph's metadata under that key.

    Call it once before sharing it. OpenVINO's bindings set themselves up on first use, and
    deadlock if two threads get there at once: one holds a static's guard, the other the GIL.
    """
    try:
        core = _core()
        graph = core.read_model(content)
        metadata = graph.get_rt_info(["framework", metadata_key]).astype(str)
    except RuntimeError as error:
        raise CrackkitError(
            f"{path} is not a crackkit model for this command. Make one with `crackkit export`."
        ) from error
    # Cores work faster on separate tiles than all on one.
    settings = {
        "NUM_STREAMS": TILES_AT_ONCE,
        "INFERENCE_NUM_THREADS": core_count(),
        "ENABLE_CPU_PINNING": False,
        # Some CPUs default to 16 bits, which would give other masks than the rest do.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    compiled, per_thread = core.compile_model(graph, "CPU", settings), threading.local()

    def network(rgb: np.ndarray) -> Any:
        if not hasattr(per_thread, "request"):
            per_thread.request = compiled.create_infer_request()
        outputs = per_thread.request.infer(rgb[None], share_inputs=True).to_tuple()
        return outputs[0][0] if len(outputs) == 1 else tuple(batch[0] for batch in outputs)

    return network, metadata
