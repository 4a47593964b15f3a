"""Which network learns which class in a fine-tuned model.

Area defects go to heads on the scene network (`scene_heads`). Cracks, and defects too small to
show in its reduced view, stay with the fine network.
"""

from collections.abc import Sequence

from detectron2.config import CfgNode

from crackkit.structures.category import is_crack


def is_one_crack_class(class_names: Sequence[str]) -> bool:
    """Whether there is one of these `class_names`, and it is of cracks."""
    return len(class_names) == 1 and is_crack(class_names[0])


def fine_names(class_names: Sequence[str], scene_classes: Sequence[str]) -> list[str]:
    """Those of a model's `class_names` that are not `scene_classes`; if none, it keeps `crack`."""
    return [name for name in class_names if name not in scene_classes] or ["crack"]


def fine_config(cfg: CfgNode) -> CfgNode:
    """`cfg`, with only the fine network's classes."""
    if not (scene_classes := cfg.MODEL.DENSE.SCENE_CLASSES):
        return cfg
    own = cfg.clone()
    own.defrost()
    own.MODEL.CLASS_NAMES = tuple(fine_names(cfg.MODEL.CLASS_NAMES, scene_classes))
    return own


def trains_scene_heads(cfg: CfgNode) -> bool:
    """Whether the labels have a class of `MODEL.DENSE.SCENE_CLASSES`."""
    return any(name in cfg.MODEL.CLASS_NAMES for name in cfg.MODEL.DENSE.SCENE_CLASSES)


def trains_scene_heads_only(cfg: CfgNode) -> bool:
    """Whether a run of `cfg` adds only area defects, and leaves the crack network as it is."""
    return trains_scene_heads(cfg) and is_one_crack_class(fine_config(cfg).MODEL.CLASS_NAMES)
