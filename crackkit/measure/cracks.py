"""Lengths, widths and directions, summed up per branch and per crack."""

from dataclasses import dataclass

import numpy as np

from crackkit.images.blocks import Grey
from crackkit.images.pieces import Pieces
from crackkit.measure.centrelines import find_centrelines
from crackkit.measure.graph import TIP
from crackkit.measure.grouped import Groups
from crackkit.measure.polylines import Polylines
from crackkit.measure.scale import Scale
from crackkit.measure.width_profile import WidthProfile, width_profile

Columns = dict[str, np.ndarray]

_ALIGNED_WITHIN_DEG = 20
_SMALLEST_CELL_WIDTHS = 5  # across; anything smaller is a braid in one crack
_PATTERN_LENGTH_SHARE = 0.4  # of a crack's length that must run round cells
_STATIONS_PER_READING = 3  # neighbouring stations share pixels
_READINGS_IN_A_MAXIMUM = 2


@dataclass(frozen=True)
class _Stations:
    """The stations in one unit, pixels or millimetres."""

    unit: str
    area_unit: str
    lines: Polylines
    per_px: np.ndarray  # the unit's size across the crack


def measure_cracks(
    solid: Grey,
    pieces: Pieces,
    areas: Columns,
    grey: Grey | None,
    scale: Scale | None,
    travel_deg: float,
) -> tuple[Columns, Columns]:
    """Return the columns of `Defect`, an entry per piece, and of `Branch`."""
    holes = pieces.holes()
    centrelines = find_centrelines(solid, pieces, holes)
    lines, piece_of_line = centrelines.lines, centrelines.piece_of_line
    profile = width_profile(centrelines, grey)
    units = [_Stations("px", "area_px", lines, np.ones(len(lines.points)))]
    if scale is not None:
        on_surface = Polylines(scale.to_mm(lines.xy), lines.counts)
        per_px = scale.mm_per_px_across(lines.xy, profile.normals_xy[:, ::-1] * (1, -1))
        units.append(_Stations("mm", "area_mm2", on_surface, per_px))

    branch_areas = {}
    for stations in units:
        # A piece's area is shared out among its branches by the mask that lies along each.
        strips = stations.lines.shares * profile.mask_widths_px * stations.per_px
        covers = np.add.reduceat(strips, lines.firsts) + 1e-9
        shares = covers / np.bincount(piece_of_line, covers)[piece_of_line]
        branch_areas[stations.area_unit] = shares * areas[stations.area_unit][piece_of_line]
    cracks = _sizes(piece_of_line[lines.line_of_point], areas, profile, units, travel_deg)
    branches = _sizes(lines.line_of_point, branch_areas, profile, units, travel_deg)

    is_pattern = _are_patterns(pieces, holes, cracks)
    cracks["crack_type"] = np.where(is_pattern, "pattern", cracks["crack_type"])
    branches["crack_type"] = np.where(is_pattern[piece_of_line], "pattern", branches["crack_type"])
    cracks["branch_count"] = np.bincount(piece_of_line)
    junctions, an_end = np.unique(centrelines.junctions, return_index=True)
    owners = np.tile(piece_of_line, 2)[an_end[junctions != TIP]]
    cracks["junction_count"] = np.bincount(owners, minlength=pieces.count)
    branches["defect_id"] = piece_of_line
    branches["branch_id"] = (
        np.arange(len(piece_of_line)) - np.searchsorted(piece_of_line, piece_of_line) + 1
    )
    branches["profile"] = _profile_tables(profile, units)
    return cracks, branches


def _sizes(
    group_of_station: np.ndarray,
    areas: Columns,
    profile: WidthProfile,
    units: list[_Stations],
    travel_deg: float,
) -> Columns:
    count, lines = len(areas["area_px"]), units[0].lines
    in_px = Groups(count, group_of_station, lines.shares)
    from_photo = in_px.mean(profile.from_photo) > 0.5
    readings = (np.bincount(group_of_station) / _STATIONS_PER_READING).clip(1)
    scatter_px = np.sqrt(in_px.mean(profile.scatter_px**2))
    columns = dict(areas)
    for stations in units:
        unit, groups = stations.unit, Groups(count, group_of_station, stations.lines.shares)
        widths, lengths = profile.widths_px * stations.per_px, groups.sizes
        median, p95, widest = groups.members_at(widths, [0.5, 0.95, 1.001])
        mean = np.where(from_photo, groups.mean(widths), areas[stations.area_unit] / lengths)
        mean_doubt_px = np.hypot(
            in_px.mean(profile.systematic_px), 2 * scatter_px / np.sqrt(readings)
        )
        max_doubt_px = np.hypot(
            profile.systematic_px[widest], 3 * scatter_px / np.sqrt(_READINGS_IN_A_MAXIMUM)
        )
        columns |= {
            f"length_{unit}": lengths,
            f"mean_width_{unit}": mean,
            f"max_width_{unit}": np.maximum(widths[widest], mean),
            f"median_width_{unit}": widths[median],
            f"p95_width_{unit}": widths[p95],
            f"mean_width_uncertainty_{unit}": mean_doubt_px * groups.mean(stations.per_px),
            f"max_width_uncertainty_{unit}": max_doubt_px * stations.per_px[widest],
        }
    # Measured clockwise from the top of the photo, as `travel_deg` is.
    directions_deg = (np.degrees(in_px.principal_axes(lines.xy)[1]) + 90).round(6) % 180
    off_travel_deg = abs((directions_deg - travel_deg + 90) % 180 - 90)
    aligned = [off_travel_deg <= _ALIGNED_WITHIN_DEG, off_travel_deg >= 90 - _ALIGNED_WITHIN_DEG]
    return columns | {
        "direction_deg": directions_deg,
        "crack_type": np.select(aligned, ["longitudinal", "transverse"], "diagonal"),
        "max_width_x_px": lines.xy[widest, 0],
        "max_width_y_px": lines.xy[widest, 1],
        "width_is_upper_bound": columns["mean_width_px"] < profile.bound_px[widest],
        "width_source": np.where(from_photo, "photo", "mask"),
        "photo_width_share": in_px.mean(profile.is_reliable),
        "mask_mean_width_px": areas["area_px"] / columns["length_px"],
    }


def _are_patterns(pieces: Pieces, holes: Pieces, cracks: Columns) -> np.ndarray:
    owners = pieces.enclosing(holes)
    sides_px = np.sqrt(holes.areas_px())
    is_cell = sides_px >= _SMALLEST_CELL_WIDTHS * cracks["mask_mean_width_px"][owners]
    round_cells_px = np.bincount(owners, 4 * sides_px * is_cell, pieces.count)
    return np.asarray(round_cells_px >= _PATTERN_LENGTH_SHARE * cracks["length_px"])


def _profile_tables(profile: WidthProfile, units: list[_Stations]) -> np.ndarray:
    lines = units[0].lines
    table = np.full((len(lines.points), 6), np.nan)
    table[:, :2] = lines.xy
    for column, stations in zip((2, 4), units, strict=False):
        table[:, column] = stations.lines.from_ends[0]
        table[:, column + 1] = profile.widths_px * stations.per_px
    return np.fromiter((table[first : last + 1] for first, last in lines.ends.T.tolist()), object)
