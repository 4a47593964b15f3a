"""Models that judge whole tiles."""

from crackkit.engine.tasks.anomaly import AnomalyTask
from crackkit.engine.tasks.classifier import ClassifierTask
from crackkit.engine.tasks.task import Task

TILE_TASKS: list[Task] = [ClassifierTask(), AnomalyTask()]
