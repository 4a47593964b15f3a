"""The scene network that `MODEL.DENSE.SCENE` names."""

from contextlib import suppress
from functools import lru_cache

import onnx
from google.protobuf.message import DecodeError

from crackkit.errors import CrackkitError
from crackkit.inference.model_file import ModelFile
from crackkit.inference.runtime import compiled, read_graph
from crackkit.inference.scene import SCENE_METADATA_KEY, SceneNetwork, SceneSpec
from crackkit.inference.spec import SCENE_OUTPUT
from crackkit.modeling.sources import checkpoint_path

FEATURES = "/head/Concat_output_0"  # the backbone's, as an exported `GuidedHead` joins them
HEADS_PREFIX = "fine_tuned/"  # of the names in a graph that `SceneHeads` added


def scene_file(source: str) -> bytes:
    """The exported scene network that `source` is, or that this exported segmenter holds."""
    content = ModelFile.read(checkpoint_path(source)).content
    with suppress(DecodeError):
        graph = onnx.load_from_string(content)
        if any(entry.key == SCENE_METADATA_KEY for entry in graph.metadata_props):
            return content
        for held in graph.graph.initializer:
            if held.name.startswith(SCENE_OUTPUT):
                return held.raw_data
    raise CrackkitError(
        f"MODEL.DENSE.SCENE is {source}, which holds no scene network. Name "
        "crackkit://cracknet.onnx, or export one from configs/cracknet/scene.yaml."
    )


@lru_cache(maxsize=2)  # each validation asks again
def compiled_scene(content: bytes) -> SceneNetwork:
    """The `content` that `scene_file` returns, ready to run."""
    file = ModelFile("MODEL.DENSE.SCENE", content)
    graph, spec = read_graph(file, SCENE_METADATA_KEY, SceneSpec.from_json)
    return SceneNetwork(compiled(graph), spec)


@lru_cache(maxsize=1)
def tapped_scene(content: bytes) -> SceneNetwork:
    """As `compiled_scene`, but its network returns the scores and its backbone's features."""
    graph = onnx.load_from_string(content)
    if graph.graph.output[0].name.startswith(HEADS_PREFIX):
        raise CrackkitError(
            "MODEL.DENSE.SCENE names a fine-tuned model. To train on from that, name its "
            ".safetensors file in MODEL.WEIGHTS, and leave MODEL.DENSE.SCENE as it was."
        )
    features = onnx.helper.make_tensor_value_info(FEATURES, onnx.TensorProto.FLOAT, None)
    graph.graph.output.append(features)
    return compiled_scene(graph.SerializeToString())
