"""Running an exported model with OpenVINO."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import openvino

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.inference.model_file import ModelFile
from crackkit.inference.scene import SCENE_METADATA_KEY, SceneNetwork, SceneSpec
from crackkit.inference.segmenter import Model, Network, Segmenter
from crackkit.inference.spec import METADATA_KEY, SCENE_OUTPUT, SegmenterSpec

Spec = TypeVar("Spec")

TILES_AT_ONCE = min(core_count(), 4)  # each takes about 300 MB


@cache
def _core() -> openvino.Core:
    """One for the process. Each core installs a signal stack, and puts the earlier one back when
    it is freed. If that one was freed first, the next signal kills the process.
    """
    return openvino.Core()


def load_exported(path: Path) -> Model:
    """Read and compile the exported segmenter at `path`."""
    return compile_exported(ModelFile.read(path))


def compile_exported(file: ModelFile) -> Model:
    """Compile the exported segmenter in `file`. Threads may share the result."""
    graph, spec = read_graph(file, METADATA_KEY, SegmenterSpec.from_json)
    scene_file = _detached_scene(graph, file.name)
    network, side_px = compiled(graph), spec.resize_px or 2 * spec.stride_px
    network(np.zeros((side_px, side_px, 3), np.uint8))
    scene_network = _compile_scene(scene_file) if scene_file else None
    segmenter = Segmenter(network, spec, scene_network=scene_network)
    return Model(segmenter, file.name, file.sha256, partial(compile_exported, file))


def _compile_scene(file: ModelFile) -> SceneNetwork:
    """It is compiled while the first photo is being read."""
    graph, spec = read_graph(file, SCENE_METADATA_KEY, SceneSpec.from_json)
    pool = ThreadPoolExecutor(1)
    network = pool.submit(compiled, graph)
    pool.shutdown(wait=False)
    return SceneNetwork(lambda rgb: network.result()(rgb), spec)


def read_graph(
    file: ModelFile, metadata_key: str, read_spec: Callable[[str], Spec]
) -> tuple[openvino.Model, Spec]:
    """Parse an exported model.

    Args:
        file: The ONNX file.
        metadata_key: Where it stores its spec.
        read_spec: Parses that, and raises ValueError if it cannot.
    """
    try:
        graph = _core().read_model(file.content)
        return graph, read_spec(graph.get_rt_info(["framework", metadata_key]).astype(str))
    except RuntimeError as error:
        raise CrackkitError(
            f"{file.name} is not a crackkit model for this command. "
            "Make one with `crackkit export`."
        ) from error
    except ValueError as error:
        raise CrackkitError(f"The model {file.name} cannot be read: {error}") from error


def compiled(graph: openvino.Model) -> Network:
    """A graph as a function of one input, without the batch axis, that runs on the CPU.

    Call the first one once before sharing it. OpenVINO's bindings set themselves up on first use,
    and deadlock if two threads get there at once: one holds a static's guard, the other the GIL.
    """
    # Cores work faster on separate tiles than all on one.
    settings = {
        "NUM_STREAMS": TILES_AT_ONCE,
        "INFERENCE_NUM_THREADS": core_count(),
        "ENABLE_CPU_PINNING": False,
        # Some CPUs default to 16 bits, which would give other masks than the rest do.
        "INFERENCE_PRECISION_HINT": "f32",
    }
    model, per_thread = _core().compile_model(graph, "CPU", settings), threading.local()

    def network(rgb: np.ndarray) -> Any:
        if not hasattr(per_thread, "request"):
            per_thread.request = model.create_infer_request()
        outputs = per_thread.request.infer(rgb[None], share_inputs=True)
        first, *others = (batch[0] for batch in outputs.to_tuple())
        return (first, *others) if others else first

    return network


def _detached_scene(graph: openvino.Model, name: str) -> ModelFile | None:
    """Take the scene network's file out of a segmenter's graph."""
    for result in graph.get_results():
        if SCENE_OUTPUT in result.output(0).get_names():
            content = result.input_value(0).get_node().data.tobytes()
            graph.remove_result(result)
            return ModelFile(name, content)
    return None
