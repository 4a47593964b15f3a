"""The width at every station, from the photo or else the mask, and how far to trust it."""

from dataclasses import dataclass

import numpy as np

from crackkit.measure.centrelines import Centrelines
from crackkit.measure.grey_profiles import GreyWidths, blurred_slot_table, grey_widths
from crackkit.measure.grouped import Groups
from crackkit.measure.mask_widths import mask_sections, steadied

MIN_RELIABLE_SHARE = 0.25  # of a defect's stations, for the photo to be used

# Under twice the blur, or this many pixels, a finer crack looks paler but no narrower.
_RESOLVING_BLURS = 2.0
_RESOLVING_PX = 2.5
_THINNEST_MASK_PX = 5  # people and networks draw the finest hairline about this wide
_BLUR_LIMITS_PX = (0.4, 3.0)
_BLUR_CAUTION = 0.95  # blur reads a little high, and overrating it would make cracks too narrow

# Half-widths of 95% intervals that averaging along the crack does not narrow.
_PHOTO_UNCERTAINTY_PX = 0.06
_MASK_UNCERTAINTY_PX = 1.0
_UNCONFIRMED_MASK_UNCERTAINTY_PX = 3.0  # the photo is there, but shows no clear edges


@dataclass(frozen=True)
class WidthProfile:
    """An entry per station."""

    normals_xy: np.ndarray
    mask_widths_px: np.ndarray
    widths_px: np.ndarray
    scatter_px: np.ndarray  # of the single reading about the profile
    systematic_px: np.ndarray  # half-width of a 95% interval
    from_photo: np.ndarray  # true throughout a defect whose widths come from the photo
    is_reliable: np.ndarray  # true where the photo was read at this very station
    bound_px: np.ndarray  # a mean width under this is only an upper bound


def width_profile(centrelines: Centrelines, grey: np.ndarray | None) -> WidthProfile:
    lines, sections = centrelines.lines, mask_sections(centrelines)
    readings_px, count = sections.widths_px, len(lines.points)
    from_photo = reliable = np.zeros(count, bool)
    systematic_px, bound_px = np.full(count, _MASK_UNCERTAINTY_PX), np.zeros(count)
    if grey is not None:
        seen = grey_widths(grey, sections)
        piece = centrelines.piece_of_line[lines.line_of_point]
        piece_count = int(piece[-1]) + 1
        shares = Groups(piece_count, piece, sections.is_clean * 1.0).mean(seen.is_reliable)
        from_photo = (shares >= MIN_RELIABLE_SHARE)[piece]
        reliable = seen.is_reliable & from_photo
        read = Groups(piece_count, piece, reliable * 1.0)

        blur_px = _blur_px(seen, Groups(len(lines.counts), lines.line_of_point, read.weights))
        resolving_px = max(_RESOLVING_BLURS * blur_px, _RESOLVING_PX)
        true_widths, half_depths, edges = (column * blur_px for column in blurred_slot_table())
        widening_px = np.interp(seen.half_depth_px, half_depths, half_depths - true_widths)
        widening_px = np.minimum(widening_px, (seen.half_depth_px - resolving_px).clip(0))
        # An unresolved crack keeps its half-depth width, which blur can only have raised.
        is_resolved = (read.mean(seen.half_depth_px - widening_px) > resolving_px + 0.1)[piece]
        widening_px *= is_resolved
        bound_px = np.where(
            from_photo, np.where(is_resolved, resolving_px + 0.1, np.inf), _THINNEST_MASK_PX
        )

        # Where the photo cannot be read, the mask stands in, less what it overstates nearby.
        excess_px = sections.widths_px - (seen.half_depth_px - widening_px)
        usual_px = np.nan_to_num(read.quantiles(excess_px, [0.5])[0])[centrelines.piece_of_line]
        excess_px = lines.bridged(excess_px, reliable, usual_px)
        readings_px = (sections.widths_px - excess_px).clip(0.5)

        # Edges softer than the blur explains are sloped or chipped, and have no one place.
        softness_px = seen.edge_px - np.interp(seen.half_depth_px, half_depths, edges)
        softness_px = np.nan_to_num(read.quantiles(softness_px, [0.5])[0]).clip(0)[piece]
        read_px = np.hypot(_PHOTO_UNCERTAINTY_PX * blur_px + widening_px / 2, softness_px)
        bridged_px = np.hypot(read_px, _MASK_UNCERTAINTY_PX / 2)
        systematic_px = np.select(
            [reliable, from_photo], [read_px, bridged_px], _UNCONFIRMED_MASK_UNCERTAINTY_PX
        )
    # A median first where the photo is read, as pebbles and pits make single readings wild.
    widths_px = steadied(
        lines, np.where(from_photo, lines.running_median(readings_px, 2), readings_px)
    )
    scatter_px = readings_px - widths_px
    return WidthProfile(
        sections.normals_xy,
        sections.widths_px,
        widths_px,
        scatter_px,
        systematic_px,
        from_photo,
        reliable,
        bound_px,
    )


def _blur_px(seen: GreyWidths, branches: Groups) -> float:
    """The photo's blur, from its sharper cracks: no edge can look sharper than the lens allows."""
    weights = branches.total()
    if not (read := weights > 0).any():
        return 1.0
    sharpness, edge_px = (
        branches.quantiles(values, [0.5])[0, read]
        for values in (seen.half_depth_px / seen.edge_px.clip(1e-3), seen.edge_px)
    )
    _, half_depths, edges = blurred_slot_table()
    blurs_px = edge_px / np.interp(sharpness, half_depths / edges, edges)
    lower_quartile = np.quantile(blurs_px, 0.25, weights=weights[read], method="inverted_cdf")
    return float(np.clip(_BLUR_CAUTION * lower_quartile, *_BLUR_LIMITS_PX))
