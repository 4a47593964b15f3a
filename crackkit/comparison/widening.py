"""How much wider a crack has become, from the same places in both photos.

Two things tell. The surface on the two sides moves apart as a crack opens, which no change of
light can feign. And the crack itself grows darker or broader, also where only its edges crumble.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from crackkit.comparison.cuts import OFFSETS, REACH, Cuts
from crackkit.measure.valleys import read_valleys

# An entry per section. Lengths are in pixels; a doubt is half a 95% interval that more sections
# do not narrow.
SECTION = np.dtype(
    [
        ("station", "i8"),  # one in its middle
        ("length", "f8"),
        ("mm_per_px", "f8"),  # across the crack; NaN without a scale
        ("width", "f8"),  # between the edges, in the photo that shows them closer
        ("opening", "f8"),  # NaN if the surface did not match on both sides
        ("opening_doubt", "f8"),
        ("broadening", "f8"),
        ("broadening_doubt", "f8"),
        ("darkening", "f8"),  # as the width of a line as dark as the crack looks
        ("edges", "f8"),  # how much further apart they look, which blur lessens for a fine crack
    ]
)

_LEAST_STATIONS = 6
_LEAST_SECTIONS, _PART_SECTIONS = 3, 8
_BEST_OF_MANY = 1.7  # widens the interval of the one part that chance has favoured most
_RESOLVED_STEPS = (4.5, 7)  # from the first width the edges start to count; at the second, alone
_BLURRED_STEPS = 2.5  # how wide the finest line looks
_OPENING_DOUBT_STEPS = 0.25
_RELIEF_DOUBT = 0.035  # of the width: a wide crack's sides seldom lie level
_BROADENING_DOUBT_STEPS = 0.15
_CONTRAST_DOUBT = 0.17
_EDGE_DOUBT_STEPS = 0.5
_WALL_SHARE = 0.2  # of the width: other light or another angle shows more of a crack's walls
_BLUR_DOUBT = 0.08  # for each step squared by which the photos' blurs differ
_LEAST_EDGE_SHARE = 0.15  # of a broadening, that the edges must show
_LEAST_AGREED_SHARE = 0.2  # of an opening, that the crack itself must show
# The surface's difference between the photos beside its texture, and what that does to a doubt.
_UNLIKE_SURFACES, _UNLIKE_FACTORS = (0.2, 0.6), (0.75, 1.1)


class Widening(NamedTuple):
    """A change of width in pixels, half its 95% interval, and the scale there."""

    change: float
    uncertainty: float
    mm_per_px: float


def measure_sections(cuts: Cuts, is_shared: np.ndarray) -> np.ndarray:
    """A `SECTION` for each in which both photos show enough of the crack."""
    flanks = cuts.flanks
    numbers = flanks.section_of_station
    is_shared = is_shared & (np.bincount(numbers, is_shared)[numbers] >= _LEAST_STATIONS)
    stations = np.flatnonzero(is_shared)
    used, firsts, sizes = np.unique(numbers[stations], return_index=True, return_counts=True)
    sections = np.zeros(len(used), SECTION)
    if not len(used):
        return sections

    def means(values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values[stations], firsts).T / sizes).T

    steps_px, widths = means(cuts.steps_px), means(cuts.widths)
    (then, then_edges), (now, now_edges) = (_valleys(means(c)) for c in (cuts.earlier, cuts.later))
    reaches = np.clip(np.maximum(then_edges, now_edges) / 2 + 2, 3, 9)
    counted = (reaches[:, None] + 0.5 - abs(OFFSETS)).clip(0, 1)
    was_dark, is_dark = (then * counted).sum(axis=1), (now * counted).sum(axis=1)
    # The survey's own width says how much darkness a pixel of this crack has. Blur only pales it.
    depths = (now * counted).max(axis=1).clip(0.01, 1)
    floors = (is_dark / widths.clip(0.1)).clip(depths.clip(0.3), 1)
    resolved = np.interp(widths, _RESOLVED_STEPS, (0, 1))
    by_darkness, by_edges = (is_dark - was_dark) / floors, now_edges - then_edges
    contrast_doubts = np.hypot(_CONTRAST_DOUBT, np.log(flanks.gains[used]) / 2)
    darkness_doubts = contrast_doubts * np.minimum(was_dark, is_dark).clip(0) / floors
    doubts = darkness_doubts + resolved * (_EDGE_DOUBT_STEPS - darkness_doubts)
    unlike = means(cuts.noise) / np.maximum(*map(means, cuts.textures))
    unlike = np.interp(unlike, _UNLIKE_SURFACES, _UNLIKE_FACTORS)
    doubts *= unlike
    blur_doubts = _BLUR_DOUBT * abs(flanks.blurs_px2[used]) / steps_px**2

    sections["station"] = stations[firsts + sizes // 2]
    sections["length"] = means(cuts.courses.shares) * sizes
    narrower = np.minimum(then_edges, now_edges).clip(_BLURRED_STEPS)
    sections["width"] = np.sqrt(narrower**2 - _BLURRED_STEPS**2) * steps_px
    sections["opening"] = flanks.openings_px[used]
    sections["opening_doubt"] = np.hypot(
        _OPENING_DOUBT_STEPS * flanks.steps_px[used] * unlike, _RELIEF_DOUBT * sections["width"]
    )
    sections["broadening"] = (by_darkness + resolved * (by_edges - by_darkness)) * steps_px
    sections["darkening"] = (is_dark - was_dark) / depths * steps_px
    sections["edges"] = by_edges * steps_px
    sections["broadening_doubt"] = (
        np.sqrt(_BROADENING_DOUBT_STEPS**2 + doubts**2 + blur_doubts**2) * steps_px
    )
    return sections


def widening_of(sections: np.ndarray) -> Widening | None:
    """The mean change over these sections; None if they are too few."""
    if len(sections) < _LEAST_SECTIONS:
        return None
    return Widening(*_widenings(sections[None])[:, 0].tolist())


def greatest_widening(sections: np.ndarray) -> Widening | None:
    """That of the part which has most surely widened; None if the sections make only one part."""
    if len(sections) < 2 * _PART_SECTIONS:
        return None
    firsts = np.arange(0, len(sections) - _PART_SECTIONS + 1, 2)
    changes, uncertainties, scales = _widenings(
        sections[firsts[:, None] + np.arange(_PART_SECTIONS)]
    )
    best = (changes / uncertainties).argmax()
    uncertainty = _BEST_OF_MANY * uncertainties[best]
    return Widening(float(changes[best]), float(uncertainty), float(scales[best]))


def _widenings(parts: np.ndarray) -> np.ndarray:
    """From (parts, sections), the fields of `Widening` as (3, parts)."""
    broadening, opening = _robust_means(parts, "broadening"), _robust_means(parts, "opening")
    broadening[1] = np.maximum(broadening[1], _WALL_SHARE * np.median(parts["width"], axis=1))
    edges = np.median(parts["edges"], axis=1)
    # Damp or dust alters a crack's darkness, but does not move its edges.
    is_shade = edges * broadening[0] < _LEAST_EDGE_SHARE * broadening[0] ** 2
    broadening[0, is_shade] = np.median([edges, broadening[0], 0 * edges], axis=0)[is_shade]

    is_open = np.isfinite(parts["opening"]).sum(axis=1) >= max(_LEAST_SECTIONS, parts.shape[1] / 4)
    is_open &= abs(opening[0]) > opening[1]
    # Sides at two heights also shift when seen from elsewhere, so the crack itself must agree.
    agreed = np.maximum(np.median(parts["darkening"], axis=1) * opening[0], edges * opening[0])
    is_open &= agreed > _LEAST_AGREED_SHARE * opening[0] ** 2
    has_crumbled = broadening[0] - opening[0] > broadening[1]
    return np.where(is_open & ~has_crumbled, opening, broadening)


def _robust_means(parts: np.ndarray, field: str) -> np.ndarray:
    """Of the sections that have a value. Those far from the rest, as at a chip, are drawn in."""
    is_known = np.isfinite(parts[field])
    counts = is_known.sum(axis=1)
    weights = parts["length"] * is_known
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-9)

    def median(values: np.ndarray) -> np.ndarray:
        middles = np.column_stack([(counts - 1) // 2, counts // 2])
        return np.take_along_axis(np.sort(values), middles, 1).mean(axis=1, keepdims=True)

    usual, doubts = median(parts[field]), (weights * parts[f"{field}_doubt"]).sum(axis=1)
    reach = 3 * 1.48 * median(abs(parts[field] - usual)) + doubts[:, None] / 2
    changes = np.nan_to_num(parts[field].clip(usual - reach, usual + reach))
    means, freedom = (weights * changes).sum(axis=1), np.maximum(counts - 1, 1)
    variances = (weights * (changes - means[:, None]) ** 2).sum(axis=1) / freedom
    uncertainties = np.hypot(doubts, stdtrit(freedom, 0.975) * np.sqrt(variances))
    return np.array([means, uncertainties, (weights * parts["mm_per_px"]).sum(axis=1)])


def _valleys(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cut's darkness at each offset, as a share of the surface; and its valley's width."""
    sides = [levels[:, REACH + at - 3 : REACH + at + 4].mean(axis=1)[:, None] for at in (-12, 12)]
    surface = (sides[0] + sides[1]) / 2 + (sides[1] - sides[0]) * OFFSETS.clip(-12, 12) / 24
    shares = np.exp(levels - surface)
    is_light = shares[:, REACH - 1 : REACH + 2].mean(axis=1, keepdims=True) > 1
    shares = np.where(is_light, 2 - shares, shares)
    profiles = np.ascontiguousarray(200 * shares.T, np.float32)
    valleys = read_valleys(profiles, np.ones(len(levels)), np.full(len(levels), 3.0))
    return 1 - shares, valleys.half_depth_px
