"""A task for each kind of model."""

from detectron2.config import CfgNode
from detectron2.modeling import META_ARCH_REGISTRY
from detectron2.utils.registry import Registry

from crackkit.engine.tasks.anomaly import AnomalyTask
from crackkit.engine.tasks.classifier import ClassifierTask
from crackkit.engine.tasks.dense import DenseTask
from crackkit.engine.tasks.instances import InstanceTask
from crackkit.engine.tasks.scene import SceneTask
from crackkit.engine.tasks.segment_decide import DenoiserTask, SegmentDecideTask
from crackkit.engine.tasks.standard import StandardTask
from crackkit.engine.tasks.task import Task
from crackkit.errors import CrackkitError

__all__ = ["TASK_REGISTRY", "DenseTask", "StandardTask", "Task", "task_of"]

TASK_REGISTRY = Registry("TASK")
for _task_type in (
    *(StandardTask, DenseTask, SceneTask, InstanceTask),
    *(SegmentDecideTask, DenoiserTask, ClassifierTask, AnomalyTask),
):
    TASK_REGISTRY.register(_task_type)


def task_of(cfg: CfgNode) -> Task:
    """The task for the nearest class in the meta-architecture's ancestry."""
    if (name := cfg.MODEL.META_ARCHITECTURE) not in META_ARCH_REGISTRY:
        raise CrackkitError(
            f"MODEL.META_ARCHITECTURE is {name!r}, which is not registered. Use one of "
            f"{', '.join(sorted(dict(iter(META_ARCH_REGISTRY))))}, or import its module first."
        )
    tasks = {task_type.model_type: task_type for _, task_type in TASK_REGISTRY}
    # A registry may also hold a function that builds the model.
    ancestors = getattr(META_ARCH_REGISTRY.get(name), "__mro__", ())
    return next((tasks[kind] for kind in ancestors if kind in tasks), StandardTask)()
