"""Loading a config without running code or fetching anything."""

import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import torch
import yaml
from detectron2.config import CfgNode, get_cfg

from crackkit.config import add_crackkit_config
from crackkit.config.files import CONFIGS_DIR, config_path, shipped_config
from crackkit.cores import core_count
from crackkit.engine.checkpoint import starts_from_checkpoint
from crackkit.engine.config_changes import changed
from crackkit.engine.tasks import TASK_REGISTRY, task_of
from crackkit.errors import CrackkitError

# For every model, though stock Detectron2 could not use the first two.
_RUN_SETTINGS = [
    *("MODEL.DEVICE", "auto", "DATALOADER.NUM_WORKERS", -1),
    *("INPUT.MASK_FORMAT", "bitmask", "DATALOADER.FILTER_EMPTY_ANNOTATIONS", False),
]


def load_config(path: Path, overrides: Sequence[str] = ()) -> CfgNode:
    """Return the frozen config: defaults, then the file and its bases, then `KEY VALUE` pairs.

    Args:
        path: A YAML file. Where there is no `configs/NAME`, it is the shipped one of that name.
        overrides: Config keys and their values in turn.
    """
    settings = _settings_in(config_path(path))
    if len(overrides) % 2:
        raise CrackkitError(f"Overrides come as KEY VALUE pairs, but got: {' '.join(overrides)}")
    if "DATASETS.TRAIN" in overrides[::2]:
        # The file's are for the file's datasets.
        settings += ["DATASETS.TRAIN_SHARES", (), "DATASETS.UNTAUGHT", ()]

    def on_top_of(defaults: CfgNode) -> CfgNode:
        return changed(changed(defaults, settings, str(path)), overrides)

    stock = _stock_defaults()
    cfg = on_top_of(changed(stock, _settings_in(CONFIGS_DIR / "base.yaml")))
    # Someone else's config counts on Detectron2's colour order, norms and schedule.
    if task_of(cfg).keeps_stock_defaults:
        cfg = on_top_of(stock)
    _check_rules(cfg, path)
    is_trained = starts_from_checkpoint(cfg.MODEL.WEIGHTS) and not cfg.MODEL.FRESH_PARAMETERS
    norms = "MODEL.FREEZE_NORMS", cfg.MODEL.FREEZE_NORMS and is_trained
    return changed(cfg, [*norms, *_device_settings(cfg, path), *_dataset_files(cfg)])


def _stock_defaults() -> CfgNode:
    cfg = get_cfg()
    add_crackkit_config(cfg)
    for _, task_type in TASK_REGISTRY:
        task_type().add_config(cfg)
    return changed(cfg, _RUN_SETTINGS)


def _settings_in(path: Path) -> list[Any]:
    """The `KEY VALUE` pairs of a file and its bases."""
    try:
        tree = _LocalCfgNode.load_yaml_with_base(str(path), allow_unsafe=False)
        return [part for pair in _flattened(tree) for part in pair]
    except OSError as error:
        raise CrackkitError(f"{path}, or a _BASE_ of it, cannot be read: {error}") from error
    except (yaml.YAMLError, ValueError, TypeError, AttributeError, AssertionError) as error:
        raise CrackkitError(f"{path} is not a config in plain YAML: {error}") from error
    except RecursionError as error:
        raise CrackkitError(f"{path} has a _BASE_ that leads back to itself.") from error


def _check_rules(cfg: CfgNode, path: Path) -> None:
    names, solver = cfg.MODEL.CLASS_NAMES, cfg.SOLVER
    rules = {
        "SOLVER.MAX_ITER must be 1 or more": solver.MAX_ITER > 0,
        "SOLVER.IMS_PER_BATCH must be 1 or more": solver.IMS_PER_BATCH > 0,
        "SOLVER.MAX_MINUTES must be 0 or more": solver.MAX_MINUTES >= 0,
        "MODEL.CLASS_NAMES must be up to 254 different names": len(set(names)) == len(names) < 255,
        "DATASETS.UNTAUGHT must name sets of DATASETS.TRAIN": (
            set(cfg.DATASETS.UNTAUGHT) <= set(cfg.DATASETS.TRAIN)
        ),
        "DATASETS.REPLAY_SHARE must be 0 or more": cfg.DATASETS.REPLAY_SHARE >= 0,
        "Only a DenseSegmenter takes MODEL.TEACHER and INPUT.BLEND_SHARE": (
            cfg.MODEL.META_ARCHITECTURE == "DenseSegmenter"
            or not (cfg.MODEL.TEACHER or cfg.INPUT.BLEND_SHARE)
        ),
    } | task_of(cfg).rules(cfg)
    if broken := [rule for rule, is_kept in rules.items() if not is_kept]:
        raise CrackkitError(f"{path}: {'; '.join(broken)}.")


def _device_settings(cfg: CfgNode, path: Path) -> list[Any]:
    device, workers = cfg.MODEL.DEVICE, cfg.DATALOADER.NUM_WORKERS
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise CrackkitError(f"{path} asks for a GPU, but none is usable. Set MODEL.DEVICE auto.")
    if workers < 0:
        wanted = max(core_count() // 4, 1) if device == "cpu" else 8
        # Elsewhere a loader process runs the user's script again, unless that guards against it.
        workers = min(wanted, core_count() - 1) if sys.platform == "linux" else 0
    has_amp = cfg.SOLVER.AMP.ENABLED and device != "cpu"
    return [
        "MODEL.DEVICE",
        device,
        "SOLVER.AMP.ENABLED",
        has_amp,
        "DATALOADER.NUM_WORKERS",
        workers,
    ]


def _dataset_files(cfg: CfgNode) -> list[Any]:
    """A folder stands for its train.json or val.json. Training validates on the latter."""

    def file_of(name: str, split: str) -> str:
        if not Path(name).is_dir():
            return name
        if not (path := Path(name, f"{split}.json")).is_file():
            raise CrackkitError(
                f"The folder {name} has no {split}.json. Make a dataset of it with "
                f"`crackkit convert {name} --out DIR`, and name DIR."
            )
        return str(path)

    train = cfg.DATASETS.TRAIN
    test = cfg.DATASETS.TEST or [name for name in train if Path(name, "val.json").is_file()]
    return [
        *("DATASETS.TRAIN", tuple(file_of(name, "train") for name in train)),
        *("DATASETS.UNTAUGHT", tuple(file_of(name, "train") for name in cfg.DATASETS.UNTAUGHT)),
        *("DATASETS.TEST", tuple(file_of(name, "val") for name in test)),
    ]


class _LocalCfgNode(CfgNode):
    @classmethod
    def _open_cfg(cls, filename: str) -> IO[bytes]:
        # Detectron2's own would download a `_BASE_` that is a URL.
        content = Path(filename).read_bytes()
        _refuse_repeats(yaml.compose(content, yaml.SafeLoader))
        tree = yaml.safe_load(content)
        if "_BASE_" in tree and not Path(filename).parent.joinpath(tree["_BASE_"]).exists():
            base = shipped_config(Path(tree["_BASE_"])) or tree["_BASE_"]
            content = yaml.safe_dump(tree | {"_BASE_": str(base)}).encode()
        return io.BytesIO(content)


def _refuse_repeats(node: yaml.Node | None) -> None:
    """PyYAML keeps the last of two blocks of one name, and drops the first without a word."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value in seen:
            line = key.start_mark.line + 1
            raise ValueError(f"{key.value} is given again on line {line}. Merge the two.")
        seen.add(key.value)
        _refuse_repeats(value)


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
