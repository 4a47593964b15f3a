"""A trained model as one portable ONNX file, with its preprocessing and class names inside."""

import io
import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path

import nncf
import numpy as np
import onnx
import onnxruntime
import torch
from detectron2.config import CfgNode
from detectron2.utils.env import seed_all_rng
from nncf.quantization.range_estimator import RangeEstimatorParametersSet
from torch import Tensor, nn

from crackkit.data.loaders import build_train_loader
from crackkit.engine.checkpoint import StrictCheckpointer
from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.errors import CrackkitError
from crackkit.files import replacing
from crackkit.modeling import DenseSegmenter
from crackkit.segment.spec import METADATA_KEY

_CALIBRATION_CROPS = 300


def export(
    config_file: str | Path,
    weights: str | Path,
    out: str | Path,
    overrides: Sequence[str] = (),
    *,
    quantise: bool = True,
    overwrite: bool = False,
) -> None:
    """Write `out` (.onnx) for `inspect`, and beside it .safetensors to fine-tune from.

    Quantising to 8 bits calibrates on crops of `DATASETS.TRAIN`.
    """
    out = Path(out)
    trainable = out.with_suffix(".safetensors")
    if out.suffix != ".onnx":
        raise CrackkitError(f"{out} should end in .onnx.")
    for path in (out, trainable):
        if path.exists() and not overwrite:
            raise CrackkitError(f"{path} exists already. Add --overwrite, or choose another --out.")
    cfg = load_config(Path(config_file), [*overrides, "MODEL.DEVICE", "cpu"])
    model = load_trained_model(cfg, str(weights))
    graph = _traced(model)
    if quantise:
        graph = _quantised(graph, cfg)
    onnx.helper.set_model_props(graph, {METADATA_KEY: model.spec.to_json()})
    with replacing(out) as scratch:
        scratch.write_bytes(graph.SerializeToString())
    StrictCheckpointer(model, cfg.MODEL.CLASS_NAMES).save_weights(trainable)


class _Scorer(nn.Module):
    def __init__(self, model: DenseSegmenter) -> None:
        super().__init__()
        self.model = model

    def forward(self, photos: Tensor) -> Tensor:
        return self.model.scores(photos)


def _traced(model: DenseSegmenter) -> onnx.ModelProto:
    side_px, stream = 4 * model.spec.stride_px, io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter records this machine's source paths in the file.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            _Scorer(model).eval(),
            (torch.zeros(1, side_px, side_px, 3, dtype=torch.uint8),),
            stream,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["rgb"],
            output_names=["scores"],
            dynamic_axes={"rgb": {1: "height", 2: "width"}, "scores": {2: "height", 3: "width"}},
        )
    return onnx.load_from_string(stream.getvalue())


def _quantised(graph: onnx.ModelProto, cfg: CfgNode) -> onnx.ModelProto:
    onnxruntime.disable_telemetry_events()  # NNCF runs it; on Windows it ignores the variable
    seed_all_rng(0)
    examples = itertools.chain.from_iterable(build_train_loader(cfg))
    crops = [
        {"rgb": np.ascontiguousarray(example["image"].permute(1, 2, 0)[None])}
        for example in itertools.islice(examples, _CALIBRATION_CROPS)
    ]
    settings = nncf.AdvancedQuantizationParameters(
        # CPUs without VNNI saturate on full 8-bit weights, and lose a quarter of the cracks.
        overflow_fix=nncf.OverflowFix.ENABLE,
        # The default range, the mean of each crop's extremes, clips the boldest cracks.
        activations_range_estimator_params=RangeEstimatorParametersSet.HISTOGRAM,
    )
    quantised: onnx.ModelProto = nncf.quantize(
        graph,
        nncf.Dataset(crops),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(crops),
        advanced_parameters=settings,
    )
    return quantised
