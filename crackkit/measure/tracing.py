"""From regions to cracks' centrelines and width profiles, in pixels."""

import numpy as np

from crackkit.imaging.quality import is_sharp_at
from crackkit.measure.centrelines import find_centrelines
from crackkit.measure.graph import TIP
from crackkit.measure.grouped import Groups
from crackkit.measure.mask_widths import mask_sections
from crackkit.measure.photo_widths import Widths
from crackkit.measure.width_profile import mask_profile, photo_profile
from crackkit.structures.blocks import Grey
from crackkit.structures.regions import Regions
from crackkit.structures.traces import STATION, TracedCrack, Traces

_SMALLEST_CELL_WIDTHS = 5  # across; anything smaller is a braid in one crack
_PATTERN_LENGTH_SHARE = 0.4  # of a crack's length that must run round cells
# What a poor photo adds to half an interval, as a share of the width.
_POOR_PHOTO_SHARES = {None: 0.0, "blurred": 0.8, "dark": 0.25, "overexposed": 0.25}


def trace_cracks(
    regions: Regions,
    solid: Grey,
    grey: Grey | None = None,
    quality: str | None = None,
    blur_px: float | None = None,
) -> Traces:
    """Trace a crack in each region, in their order.

    Args:
        regions: At least one.
        solid: The regions as 255 on 0. Its pinholes get filled.
        grey: The photo, to take the widths from.
        quality: What `photo_quality` says of the photo.
        blur_px: The photo's blur, if earlier traces have given it.
    """
    holes = regions.holes()
    centrelines = find_centrelines(solid, regions, holes)
    lines, region_of_line = centrelines.lines, centrelines.region_of_line
    sections = mask_sections(centrelines)
    profile = mask = mask_profile(lines, sections)
    if grey is not None:
        profile, blur_px = photo_profile(grey, centrelines, sections, mask, blur_px)
        if quality == "blurred" and is_sharp_at(grey, lines.xy):
            quality = None
    cracks = Groups(regions.count, region_of_line[lines.line_of_point], lines.shares)
    qualities = _qualities(cracks, profile, quality)
    poor_shares = np.array([_POOR_PHOTO_SHARES[its] for its in qualities])[cracks.group_of_member]
    columns = {
        "xy": lines.xy,
        "normal_xy": sections.normals_xy,
        "to_middle_xy": profile.middles_xy - lines.xy,
        "width_px": profile.widths_px,
        "mask_width_px": mask.widths_px,
        "spot_width_px": profile.spot_widths_px,
        "break_out_px": profile.break_outs_px,
        "scatter_px": profile.scatter_px,
        "systematic_px": np.hypot(profile.systematic_px, poor_shares * profile.widths_px),
        "from_photo": profile.from_photo,
        "is_read": profile.is_read,
        "is_opening": profile.is_opening,
        "reading": profile.readings,
    }
    stations = np.empty(len(lines.points), STATION)
    for name, values in columns.items():
        stations[name] = values

    junctions, an_end = np.unique(centrelines.junctions, return_index=True)
    owners = np.tile(region_of_line, 2)[an_end[junctions != TIP]]
    facts = zip(
        np.bincount(region_of_line).tolist(),
        np.bincount(owners, minlength=regions.count).tolist(),
        _are_patterns(regions, holes, cracks.sizes).tolist(),
        qualities,
        strict=True,
    )
    return Traces([TracedCrack(*its, blur_px) for its in facts], lines.counts, stations)


def _qualities(cracks: Groups, profile: Widths, quality: str | None) -> np.ndarray:
    """The photo's, unless a crack's own edges know better.

    Smooth paint can pass for blur, and a photo that is sharp elsewhere may be blurred at the crack.
    """
    qualities = np.full(cracks.count, quality, object)
    if quality == "blurred":
        qualities[cracks.mean(profile.is_sharp) > 0.5] = None
    elif quality is None:
        qualities[cracks.mean(profile.is_blurred) > 0.5] = "blurred"
    return qualities


def _are_patterns(regions: Regions, holes: Regions, lengths_px: np.ndarray) -> np.ndarray:
    if not holes.count:
        return np.zeros(regions.count, bool)
    owners, sides_px = regions.enclosing(holes), np.sqrt(holes.areas_px())
    is_cell = sides_px >= _SMALLEST_CELL_WIDTHS * (regions.areas_px() / lengths_px)[owners]
    round_cells_px = np.bincount(owners, 4 * sides_px * is_cell, regions.count)
    return np.asarray(round_cells_px >= _PATTERN_LENGTH_SHARE * lengths_px)
