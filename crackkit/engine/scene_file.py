"""The scene network that `MODEL.DENSE.SCENE` names."""

from contextlib import suppress
from functools import lru_cache

import onnx
from google.protobuf.message import DecodeError

from crackkit.config.files import checkpoint_path
from crackkit.engine.onnx_graphs import attached
from crackkit.errors import CrackkitError
from crackkit.inference.model_file import ModelFile
from crackkit.inference.runtime import compiled, read_graph
from crackkit.inference.scene import SCENE_METADATA_KEY, SceneNetwork, SceneSpec
from crackkit.inference.spec import SCENE_OUTPUT


def scene_file(source: str) -> bytes:
    """The exported scene network that `source` is, or that this exported segmenter holds."""
    content = ModelFile.read(checkpoint_path(source)).content
    with suppress(DecodeError):
        graph = onnx.load_from_string(content)
        if any(entry.key == SCENE_METADATA_KEY for entry in graph.metadata_props):
            return content
        if held := attached(graph, SCENE_OUTPUT):
            return held
    raise CrackkitError(
        f"MODEL.DENSE.SCENE is {source}, which holds no scene network. Name "
        "crackkit://cracknet.onnx, or export one from configs/cracknet/scene.yaml."
    )


@lru_cache(maxsize=1)  # each validation asks again
def compiled_scene(content: bytes) -> SceneNetwork:
    """The `content` that `scene_file` returns, ready to run."""
    file = ModelFile("MODEL.DENSE.SCENE", content)
    graph, spec = read_graph(file, SCENE_METADATA_KEY, SceneSpec.from_json)
    return SceneNetwork(compiled(graph), spec)
