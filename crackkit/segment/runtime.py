"""Running an exported model with OpenVINO."""

import hashlib
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openvino

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.segment.segmenter import Segmenter
from crackkit.segment.spec import METADATA_KEY, SegmenterSpec

TILES_AT_ONCE = min(core_count(), 4)  # each takes about 300 MB


@dataclass(frozen=True)
class Model:
    """A segmenter, and what identifies it in a result folder."""

    segmenter: Segmenter
    name: str
    sha256: str


def load_exported(path: Path) -> Model:
    try:
        content = path.read_bytes()
        core = openvino.Core()
        graph = core.read_model(content)
        spec = SegmenterSpec.from_json(graph.get_rt_info(["framework", METADATA_KEY]).astype(str))
    except (OSError, ValueError) as error:
        raise CrackkitError(f"The model {path} cannot be read: {error}") from error
    except RuntimeError as error:
        raise CrackkitError(
            f"{path} is not a crackkit model. Make one with `crackkit export`."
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

    def network(rgb: np.ndarray) -> np.ndarray:
        if not hasattr(per_thread, "request"):
            per_thread.request = compiled.create_infer_request()
        scores: np.ndarray = per_thread.request.infer(rgb[None], share_inputs=True)[0][0]
        return scores

    # OpenVINO's bindings set themselves up on first use, and deadlock if two threads get there
    # at once: one holds a C++ static's guard, the other the interpreter lock.
    network(np.zeros((2 * spec.stride_px, 2 * spec.stride_px, 3), np.uint8))
    return Model(Segmenter(network, spec), path.name, hashlib.sha256(content).hexdigest())
