"""Ways to know a photo's scale. None guesses, and none reads a file's DPI."""

from crackkit.scales.camera import CameraDistance
from crackkit.scales.source import GivenScale, ScaleSource, TwoPoints
from crackkit.scales.table import ScaleTable
from crackkit.scales.target import PrintedTarget

__all__ = [
    "CameraDistance",
    "GivenScale",
    "PrintedTarget",
    "ScaleSource",
    "ScaleTable",
    "TwoPoints",
]
