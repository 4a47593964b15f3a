"""The settings that follow from a run's data and weights, so that nobody has to type them."""

from typing import Any

from detectron2.config import CfgNode

from crackkit.data.datasets import dataset_class_names
from crackkit.engine.architecture import SCENE_CLASSES, scene_classes_in, stored_settings
from crackkit.engine.checkpoint import read_checkpoint, starts_from_checkpoint
from crackkit.engine.config_changes import changed
from crackkit.engine.scene_tuning import scene_classes
from crackkit.errors import CrackkitError
from crackkit.modeling.added_classes import fine_names, is_one_crack_class
from crackkit.modeling.kept_cracks import KEPT_PREFIX


def fitted_to_weights(cfg: CfgNode, weights: str) -> CfgNode:
    """A config for using a checkpoint as it is.

    Args:
        cfg: Its class names are kept, if it has any.
        weights: The checkpoint, which gives the network's size and otherwise the class names.
    """
    checkpoint = read_checkpoint(weights)
    names = cfg.MODEL.CLASS_NAMES or checkpoint.get("class_names", ["crack"])
    keeps = ["MODEL.DENSE.KEEP_CRACKS", _has_kept_cracks(checkpoint)] * (len(names) > 1)
    settings = [*stored_settings(cfg, checkpoint), *keeps, "MODEL.CLASS_NAMES", tuple(names)]
    return changed(cfg, [*settings, SCENE_CLASSES, _scene_classes_of(checkpoint)])


def fitted_to_data(cfg: CfgNode) -> CfgNode:
    """For a new run: the training sets' classes, unless the config has some."""
    if not cfg.DATASETS.TRAIN:
        raise CrackkitError("DATASETS.TRAIN is empty. Name a folder from `crackkit convert` there.")
    fresh = cfg.MODEL.FRESH_PARAMETERS
    # With a fresh part in the backbone, the user is changing the network's size on purpose.
    if starts_from_checkpoint(cfg.MODEL.WEIGHTS) and not any(
        p.startswith("backbone") for p in fresh
    ):
        cfg = changed(cfg, stored_settings(cfg, read_checkpoint(cfg.MODEL.WEIGHTS), fresh))
    names = cfg.MODEL.CLASS_NAMES or dataset_class_names(cfg.DATASETS.TRAIN) or ["crack"]
    first = whole_first_checkpoint(cfg) if cfg.MODEL.DENSE.KEEP_CRACKS else None
    keeps = first is not None and (finds_only_cracks(first) or _has_kept_cracks(first))
    settings = ["MODEL.CLASS_NAMES", tuple(names), "MODEL.DENSE.KEEP_CRACKS", keeps]
    if first is not None and cfg.MODEL.DENSE.SCENE:
        # Earlier heads keep their places, and no class moves to another network.
        added = [*cfg.MODEL.DENSE.SCENE_CLASSES, *(scene_classes(cfg, names) if keeps else ())]
        added = [name for name in added if name not in _fine_names_of(first)]
        settings += [SCENE_CLASSES, tuple(dict.fromkeys([*_scene_classes_of(first), *added]))]
    return changed(cfg, settings)


def whole_first_checkpoint(cfg: CfgNode) -> dict[str, Any] | None:
    """The checkpoint that a `DenseSegmenter`'s run starts from, if it gives every weight."""
    model = cfg.MODEL
    is_whole = starts_from_checkpoint(model.WEIGHTS) and not model.FRESH_PARAMETERS
    is_dense = model.META_ARCHITECTURE == "DenseSegmenter"
    return read_checkpoint(model.WEIGHTS) if is_whole and is_dense else None


def finds_only_cracks(checkpoint: dict[str, Any]) -> bool:
    """Whether the fine network of a `checkpoint` has one class, which is of cracks."""
    return is_one_crack_class(_fine_names_of(checkpoint))


def _fine_names_of(checkpoint: dict[str, Any]) -> list[str]:
    return fine_names(checkpoint.get("class_names", ["crack"]), _scene_classes_of(checkpoint))


def _scene_classes_of(checkpoint: dict[str, Any]) -> list[str]:
    return scene_classes_in(checkpoint.get("architecture"))


def _has_kept_cracks(checkpoint: dict[str, Any]) -> bool:
    return any(key.startswith(KEPT_PREFIX) for key in checkpoint["model"])
