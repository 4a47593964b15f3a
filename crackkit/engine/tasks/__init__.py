"""A task for each kind of model."""

from detectron2.config import CfgNode
from detectron2.modeling import META_ARCH_REGISTRY

from crackkit.engine.tasks.anomaly import AnomalyTask
from crackkit.engine.tasks.classifier import ClassifierTask
from crackkit.engine.tasks.dense import DenseTask
from crackkit.engine.tasks.instances import InstanceTask
from crackkit.engine.tasks.scene import SceneTask
from crackkit.engine.tasks.segment_decide import DenoiserTask, SegmentDecideTask
from crackkit.engine.tasks.task import Task
from crackkit.errors import CrackkitError

TASKS: list[Task] = [
    DenseTask(),
    SceneTask(),
    InstanceTask(),
    SegmentDecideTask(),
    DenoiserTask(),
    ClassifierTask(),
    AnomalyTask(),
]


def task_of(cfg: CfgNode) -> Task:
    """The task for the nearest class in the meta-architecture's ancestry."""
    name, tasks = cfg.MODEL.META_ARCHITECTURE, {task.model_type: task for task in TASKS}
    for ancestor in META_ARCH_REGISTRY.get(name).__mro__ if name in META_ARCH_REGISTRY else ():
        if ancestor in tasks:
            return tasks[ancestor]
    raise CrackkitError(
        f"MODEL.META_ARCHITECTURE is {name!r}, but crackkit trains "
        f"{', '.join(kind.__name__ for kind in tasks)} and their subclasses. "
        "Start from a file in configs/."
    )
