"""Pavement condition indices from quantities of distress. Their numbers are in indices.toml."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

_NUMBERS = tomllib.loads(Path(__file__).with_name("indices.toml").read_text(encoding="utf-8"))
_ASTM, _JTG, _WHEEL_PATHS = _NUMBERS["astm"], _NUMBERS["jtg"], _NUMBERS["wheel_paths"]

SEVERITIES = ("low", "medium", "high")
ASTM_RATINGS: dict[str, float] = _ASTM["ratings"]
JTG_RATINGS: dict[str, float] = _JTG["ratings"]
CELL_M: float = _JTG["cell_m"]
WHEEL_PATH_M: tuple[float, float] = tuple(_WHEEL_PATHS["from_centre_m"])

_TO_FEET = {"m2": 1.0, "m": 0.3048, "count": 0.3048**2}  # for densities: the charts are in feet
_SMALL_DEDUCT = 2


def astm_deduct(distress: str, severity: str, quantity: float, area_m2: float) -> float:
    """What one distress at one severity takes off ASTM D6433's index.

    Args:
        distress: Its name in indices.toml.
        severity: One of `SEVERITIES`.
        quantity: Metres, square metres or a count, as that file says.
        area_m2: The area that was surveyed.
    """
    curve = _ASTM["deducts"][distress]
    density, densities = (
        100 * quantity / area_m2 * _TO_FEET[curve["unit"]],
        curve["density_percent"],
    )
    if density < densities[0]:  # off the chart, where nothing must deduct nothing
        return float(curve[severity][0] * density / densities[0])
    return min(float(np.interp(math.log10(density), np.log10(densities), curve[severity])), 100)


def astm_pci(quantities: Mapping[tuple[str, str], float], area_m2: float) -> float:
    """ASTM D6433's pavement condition index for asphalt, from 0 to 100.

    Args:
        quantities: By distress and severity: metres, square metres or a count, as indices.toml
            says of each distress.
        area_m2: The area that was surveyed.

    Example:
        astm_pci({("linear", "low"): 12.0, ("pothole", "medium"): 1}, 230.0)
    """
    deducts = np.array([astm_deduct(*key, amount, area_m2) for key, amount in quantities.items()])
    deducts = np.sort(deducts)[::-1]
    if (deducts > _SMALL_DEDUCT).sum() <= 1:
        return max(100 - float(deducts.sum()), 0)
    allowed = min(10, 1 + 9 / 98 * (100 - deducts[0]))
    deducts = deducts * (allowed - np.arange(len(deducts))).clip(0, 1)
    totals, rows, corrected = _ASTM["corrected"]["totals"], _ASTM["corrected"]["values"], []
    for count in range((deducts > _SMALL_DEDUCT).sum(), 0, -1):
        corrected.append(np.interp(deducts.sum(), totals, rows[min(count, len(rows)) - 1]))
        deducts[count - 1] = _SMALL_DEDUCT
    return max(100 - float(max(corrected)), 0)


def jtg_damage_ratio(cells_m2: Mapping[str, float], area_m2: float) -> float:
    """JTG 5210's DR, in percent.

    Args:
        cells_m2: By distress, the area of the 0.1 m cells that hold it.
        area_m2: The area that was surveyed.
    """
    return float(100 * sum(_JTG["factors"][name] * m2 for name, m2 in cells_m2.items()) / area_m2)


def jtg_pci(damage_ratio: float) -> float:
    """JTG 5210's pavement condition index for asphalt, from 0 to 100."""
    return max(float(100 - _JTG["gain"] * damage_ratio ** _JTG["exponent"]), 0)


def rating(index: float, ratings: Mapping[str, float]) -> str:
    """An index's name among `ASTM_RATINGS` or `JTG_RATINGS`."""
    return next(name for name, lowest in ratings.items() if index >= lowest)


def cracking_rating(percent: float) -> str:
    """Good, fair or poor, as 23 CFR 490 rates the cracking percent of asphalt."""
    if percent < _WHEEL_PATHS["good_below_percent"]:
        return "good"
    return "fair" if percent <= _WHEEL_PATHS["fair_up_to_percent"] else "poor"
