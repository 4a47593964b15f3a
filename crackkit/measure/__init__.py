"""Masks to lengths, widths and areas. docs/measuring.md gives the method."""

from crackkit.measure.masks import measure_mask
from crackkit.measure.results import Branch, Defect, Measurement
from crackkit.measure.scale import Scale

__all__ = ["Branch", "Defect", "Measurement", "Scale", "measure_mask"]
