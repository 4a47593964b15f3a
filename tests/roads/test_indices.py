import numpy as np
import pytest
from pytest import approx

from crackkit.roads import indices

FOOT_M = 0.3048
AREA_M2 = 2500 * FOOT_M**2
# ASTM D6433's worked example: each quantity in metric units, and its published deduct.
EXAMPLE = {
    ("alligator", "low"): (13 * FOOT_M**2, 7.9),
    ("alligator", "high"): (14 * FOOT_M**2, 23.4),
    ("edge", "low"): (130 * FOOT_M, 7.5),
    ("joint_reflection", "medium"): (143 * FOOT_M, 25.1),
    ("patching", "high"): (22 * FOOT_M**2, 17.9),
    ("pothole", "low"): (1, 11.2),
    ("rutting", "low"): (21 * FOOT_M**2, 6.9),
    ("weathering", "low"): (250 * FOOT_M**2, 5.3),
}


def test_the_worked_example_of_astm_d6433():
    quantities = {key: quantity for key, (quantity, _) in EXAMPLE.items()}
    pci = indices.astm_pci(quantities, AREA_M2)
    assert pci == approx(49, abs=2)
    assert indices.rating(pci, indices.ASTM_RATINGS) == "poor"
    for key, (quantity, deduct) in EXAMPLE.items():
        assert indices.astm_deduct(*key, quantity, AREA_M2) == approx(deduct, abs=2), key


def test_the_check_values_of_jtg_5210():
    ratio = indices.jtg_damage_ratio({"linear": 73 * 0.01}, 10 * 2.7)
    assert ratio == approx(5.407, abs=0.001)
    assert [indices.jtg_pci(own) for own in (ratio, 1, 2)] == approx([69.9, 85, 80], abs=0.05)
    assert indices.jtg_pci(0) == 100
    assert indices.jtg_pci(200) == 0


def test_one_distress_is_deducted_as_it_is_and_none_deducts_nothing():
    assert indices.astm_pci({("alligator", "medium"): 10}, 100) == approx(100 - 45.8)
    assert indices.astm_pci({("alligator", "high"): 0, ("pothole", "high"): 0}, 35) == 100
    assert indices.astm_pci({}, 35) == 100
    assert indices.astm_pci({("pothole", "high"): 50}, 35) == 0


def test_a_section_is_never_better_than_its_worst_distress_alone():
    rng = np.random.default_rng(0)
    keys = [
        (name, level) for name in ("linear", "alligator", "block") for level in indices.SEVERITIES
    ]
    for _ in range(100):
        quantities = {key: 10 ** rng.uniform(-2, 1.3) for key in keys if rng.random() < 0.6}
        worst = min(
            (indices.astm_pci({key: own}, 35) for key, own in quantities.items()), default=100
        )
        assert 0 <= indices.astm_pci(quantities, 35) <= worst + 1e-9


@pytest.mark.parametrize(
    ("percent", "name"), [(4.9, "good"), (5, "fair"), (20, "fair"), (20.1, "poor")]
)
def test_cracking_percent_is_rated_by_the_federal_limits(percent, name):
    assert indices.cracking_rating(percent) == name
