"""Setting config keys, with Detectron2's types but errors that a user can act on."""

from collections.abc import Sequence
from typing import Any

from detectron2.config import CfgNode

from crackkit.errors import CrackkitError

# One name needs no [].
_LISTS_OF_NAMES = (
    *("DATASETS.TRAIN", "DATASETS.TEST", "DATASETS.UNTAUGHT"),
    *("MODEL.CLASS_NAMES", "MODEL.DENSE.SCENE_CLASSES"),
)


def changed(cfg: CfgNode, overrides: Sequence[Any], source: str = "The overrides") -> CfgNode:
    """A frozen copy with the `KEY VALUE` pairs set, and the keys that follow from them."""
    cfg = cfg.clone()
    cfg.defrost()
    for key, value in zip(overrides[::2], overrides[1::2], strict=True):
        _set(cfg, key, value, source)
    if count := len(cfg.MODEL.CLASS_NAMES):
        cfg.MODEL.ROI_HEADS.NUM_CLASSES = cfg.MODEL.RETINANET.NUM_CLASSES = count
        cfg.MODEL.SEM_SEG_HEAD.NUM_CLASSES = 1 + count  # with the background
    cfg.freeze()
    return cfg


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
    if value is None and isinstance(current, CfgNode):
        return  # a section whose lines are all commented out
    if value is None and current is not None:
        raise CrackkitError(f"{source}: {key} has no value. Give one, or delete the line.")
    if isinstance(current, str):
        node[name] = str(value)
        return
    if key in _LISTS_OF_NAMES and isinstance(value, str) and not value.startswith(("[", "(")):
        value = (value,)
    value = CfgNode._decode_cfg_value(value)
    interchangeable = {float: int, tuple: list, list: tuple}
    if current is not None and type(value) is not type(current):
        if type(value) is not interchangeable.get(type(current)):
            raise CrackkitError(f"{source}: {key} takes a value like {current!r}, not {value!r}.")
        value = type(current)(value)
    node[name] = tuple(map(str, value)) if key in _LISTS_OF_NAMES else value
