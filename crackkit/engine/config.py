"""crackkit's config keys, and a loader that runs no code and fetches nothing."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import torch
import yaml
from detectron2.config import CfgNode, get_cfg

from crackkit.errors import CrackkitError


def add_crackkit_config(cfg: CfgNode) -> None:
    """Add crackkit's keys, and replace the Detectron2 defaults that are wrong for cracks."""
    cfg.MODEL.DEVICE = "auto"  # the GPU if there is one
    cfg.MODEL.CLASS_NAMES = ("crack",)
    # Starts of parameter names that are not taken from MODEL.WEIGHTS when training begins.
    cfg.MODEL.FRESH_PARAMETERS = ()
    cfg.MODEL.PIXEL_MEAN = [123.675, 116.28, 103.53]
    cfg.MODEL.PIXEL_STD = [58.395, 57.12, 57.375]
    cfg.MODEL.BACKBONE.FREEZE_AT = 0

    dense = cfg.MODEL.DENSE = CfgNode()
    dense.DEFECT_WEIGHT = 2.0  # of a defect pixel in the cross-entropy; background has 1
    dense.DICE_WEIGHT = 0.5
    dense.TILE_PX = 2048  # the most of a photo that one pass answers for
    dense.MARGIN_PX = 64  # context round each tile, seen but not kept
    dense.THRESHOLD = 0.55  # a pixel scoring above this is part of a defect
    dense.PEAK_THRESHOLD = 0.97  # a defect needs one pixel that scores this much
    dense.MIN_SPAN_PX = 24  # and a bounding box with this diagonal
    dense.COARSE_FACTORS = (4, 16)  # also look at copies reduced this many times
    dense.COARSE_MIN_WIDTH_PX = 7  # and take from them what is this wide there

    cfg.MODEL.MOBILENET = CfgNode()
    cfg.MODEL.MOBILENET.STEM_CHANNELS = 16  # of 32; the stem runs at half size, and is costly
    cfg.MODEL.MOBILENET.LAST_STAGE_BLOCKS = 5  # of 6
    cfg.MODEL.PIXEL_SHUFFLE_HEAD = CfgNode({"CHANNELS": (32, 24)})  # at strides 8 and 4

    cfg.INPUT.FORMAT = "RGB"
    cfg.INPUT.MASK_FORMAT = "bitmask"
    cfg.INPUT.CROP_PX = 160
    cfg.INPUT.ZOOM_RANGE = (0.5, 1.6)
    cfg.INPUT.DEFECT_CROP_SHARE = 0.7  # of crops that are placed on a defect
    cfg.INPUT.CAMERA_JITTER = True

    cfg.DATASETS.TRAIN_SHARES = ()  # of each batch, by dataset; empty means by image count
    cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS = False
    cfg.DATALOADER.NUM_WORKERS = 0

    cfg.SOLVER.OPTIMIZER = "AdamW"  # or Adam or SGD
    cfg.SOLVER.WARMUP_ITERS = 100
    cfg.TEST.BEST_METRIC = "dense/F1"  # model_best.pth has its highest mean over DATASETS.TEST
    cfg.SEED = 1


def load_config(path: Path, overrides: Sequence[str] = ()) -> CfgNode:
    """Return the frozen config: defaults, then the file and its bases, then `KEY VALUE` pairs."""
    cfg = get_cfg()
    add_crackkit_config(cfg)
    try:
        settings = list(
            _flattened(_LocalCfgNode.load_yaml_with_base(str(path), allow_unsafe=False))
        )
    except (
        OSError,
        yaml.YAMLError,
        ValueError,
        TypeError,
        AttributeError,
        AssertionError,
    ) as error:
        raise CrackkitError(f"{path} is not a config in plain YAML: {error}") from error
    except RecursionError as error:
        raise CrackkitError(f"{path} has a _BASE_ that leads back to itself.") from error
    if len(overrides) % 2:
        raise CrackkitError(f"Overrides come as KEY VALUE pairs, but got: {' '.join(overrides)}")
    for key, value in settings:
        _set(cfg, key, value, source=str(path))
    for key, value in zip(overrides[::2], overrides[1::2], strict=True):
        _set(cfg, key, value, source="The overrides")
    _check_ranges(cfg, path)
    if cfg.MODEL.DEVICE == "auto":
        cfg.MODEL.DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
    if cfg.MODEL.DEVICE.startswith("cuda") and not torch.cuda.is_available():
        raise CrackkitError(f"{path} asks for a GPU, but none is usable. Set MODEL.DEVICE auto.")
    if cfg.MODEL.DEVICE == "cpu":
        cfg.SOLVER.AMP.ENABLED = False
    # A step at the very end changes nothing, and Detectron2's scheduler refuses it.
    cfg.SOLVER.STEPS = tuple(step for step in cfg.SOLVER.STEPS if step < cfg.SOLVER.MAX_ITER)
    cfg.freeze()
    return cfg


def _check_ranges(cfg: CfgNode, path: Path) -> None:
    dense, names, zooms = cfg.MODEL.DENSE, cfg.MODEL.CLASS_NAMES, cfg.INPUT.ZOOM_RANGE
    factors = itertools.pairwise((1, *dense.COARSE_FACTORS))
    rules = {
        "SOLVER.MAX_ITER must be 1 or more": cfg.SOLVER.MAX_ITER > 0,
        "SOLVER.IMS_PER_BATCH must be 1 or more": cfg.SOLVER.IMS_PER_BATCH > 0,
        "INPUT.ZOOM_RANGE must be two rising numbers": len(zooms) == 2 and 0 < zooms[0] <= zooms[1],
        "MODEL.CLASS_NAMES must be 1 to 254 different names": 0
        < len(set(names))
        == len(names)
        < 255,
        "MODEL.DENSE.THRESHOLD must be between 0 and 1": 0 < dense.THRESHOLD < 1,
        "MODEL.DENSE.PEAK_THRESHOLD must be from 0 to below 1": 0 <= dense.PEAK_THRESHOLD < 1,
        "MODEL.DENSE.TILE_PX must be above MARGIN_PX": dense.TILE_PX > dense.MARGIN_PX >= 0,
        "MODEL.DENSE.COARSE_FACTORS must be rising multiples, such as [4, 16]": all(
            larger > smaller and larger % smaller == 0 for smaller, larger in factors
        ),
    }
    if broken := [rule for rule, is_kept in rules.items() if not is_kept]:
        raise CrackkitError(f"{path}: {'; '.join(broken)}.")


class _LocalCfgNode(CfgNode):
    @classmethod
    def _open_cfg(cls, filename: str) -> IO[bytes]:
        # Detectron2's own would download a `_BASE_` that is a URL.
        return Path(filename).open("rb")


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _set(cfg: CfgNode, key: str, value: Any, source: str) -> None:
    """Set a known key. Unlike Detectron2, take 1 for a rate and 2026 for a folder's name."""
    *parents, name = key.split(".")
    node = cfg
    try:
        for parent in parents:
            node = node[parent]
        current = node[name]
    except (KeyError, TypeError) as error:
        raise CrackkitError(f"{source}: there is no key {key}. Check its spelling.") from error
    if isinstance(current, str):
        node[name] = str(value)
        return
    value = CfgNode._decode_cfg_value(value)
    interchangeable = {float: int, tuple: list, list: tuple}
    if current is not None and type(value) is not type(current):
        if type(value) is not interchangeable.get(type(current)):
            raise CrackkitError(f"{source}: {key} takes a value like {current!r}, not {value!r}.")
        value = type(current)(value)
    node[name] = value
