"""The width at every station, from the photo or else the mask, and how far to trust it."""

from dataclasses import dataclass, replace

import numpy as np

from crackkit.images.blocks import Grey
from crackkit.measure.blur import estimate_blur_px, slot_under_blur
from crackkit.measure.centrelines import STATION_SPACING_PX, Centrelines
from crackkit.measure.grey_profiles import GreyWidths, grey_widths
from crackkit.measure.grouped import Groups
from crackkit.measure.mask_widths import mask_sections
from crackkit.measure.polylines import Polylines

_MIN_RELIABLE_SHARE = 0.25  # of a defect's stations, for the photo to be used
_SMOOTHING_STATIONS = 4  # about 15 px of crack; with less, the maximum would be the pixel grid's
_OUTLIER_PX = 0.8

# Under twice the blur, or this many pixels, a finer crack looks paler but no narrower.
_RESOLVING_BLURS = 2.0
_RESOLVING_PX = 2.5
_THINNEST_MASK_PX = 5  # people and networks draw the finest hairline about this wide

# Half-widths of 95% intervals that averaging along the crack does not narrow.
_PHOTO_UNCERTAINTY_BLURS = 0.04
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


def width_profile(centrelines: Centrelines, grey: Grey | None) -> WidthProfile:
    sections = mask_sections(centrelines)
    widths_px = centrelines.lines.smooth(sections.widths_px, _SMOOTHING_STATIONS, pin_ends=False)
    nowhere = np.zeros(len(widths_px), bool)
    from_mask = WidthProfile(
        normals_xy=sections.normals_xy,
        mask_widths_px=widths_px,
        widths_px=widths_px,
        scatter_px=sections.widths_px - widths_px,
        systematic_px=np.full(len(widths_px), _MASK_UNCERTAINTY_PX),
        from_photo=nowhere,
        is_reliable=nowhere,
        bound_px=np.zeros(len(widths_px)),
    )
    if grey is None:
        return from_mask
    return _corrected(from_mask, centrelines, grey_widths(grey, sections), sections.is_clean)


def _corrected(
    mask: WidthProfile, centrelines: Centrelines, seen: GreyWidths, is_clean: np.ndarray
) -> WidthProfile:
    lines, piece_of_line = centrelines.lines, centrelines.piece_of_line
    piece, piece_count = piece_of_line[lines.line_of_point], int(piece_of_line[-1]) + 1
    shares = Groups(piece_count, piece, is_clean * 1.0).mean(seen.is_reliable)
    from_photo = (shares >= _MIN_RELIABLE_SHARE)[piece]
    reliable = seen.is_reliable & from_photo
    by_piece = Groups(piece_count, piece, reliable * 1.0)
    by_branch = Groups(len(lines.counts), lines.line_of_point, by_piece.weights)
    medians_px = np.nan_to_num(
        [by_branch.quantiles(values, [0.5])[0] for values in (seen.half_depth_px, *seen.edges_px)]
    )

    blur_px = estimate_blur_px(medians_px[0], medians_px[1:].mean(axis=0), by_branch.sizes)
    resolving_px = max(_RESOLVING_BLURS * blur_px, _RESOLVING_PX)
    widening_px, sharp_edge_px = slot_under_blur(seen.half_depth_px, blur_px)
    widening_px = np.minimum(widening_px, (seen.half_depth_px - resolving_px).clip(0))
    # An unresolved crack keeps its half-depth width, which blur can only have raised.
    resolved_px = resolving_px + 0.1
    is_resolved = (by_piece.mean(seen.half_depth_px - widening_px) > resolved_px)[piece]
    widening_px *= is_resolved

    # Where the photo cannot be read, the mask stands in, less what it overstates nearby.
    excess_px = mask.widths_px - (seen.half_depth_px - widening_px)
    usual_px = np.nan_to_num(by_piece.quantiles(excess_px, [0.5])[0])[piece_of_line]
    excess_px = lines.bridged(excess_px, reliable, usual_px)
    readings_px = mask.widths_px - _without_outliers(lines, excess_px, mask.widths_px)
    widths_px = lines.smooth(readings_px.clip(0.5), _SMOOTHING_STATIONS, pin_ends=False)

    # An edge softer than the blur explains is sloped, chipped or shaded, and has no one place.
    softness_px = (medians_px[1:].max(axis=0)[lines.line_of_point] - sharp_edge_px).clip(0)
    read_px = np.hypot(_PHOTO_UNCERTAINTY_BLURS * blur_px + widening_px / 3, 2 * softness_px)
    bridged_px = np.hypot(read_px, _MASK_UNCERTAINTY_PX / 2)
    return replace(
        mask,
        widths_px=np.where(from_photo, widths_px, mask.widths_px),
        scatter_px=np.where(from_photo, mask.widths_px - excess_px - widths_px, mask.scatter_px),
        systematic_px=np.select(
            [reliable, from_photo], [read_px, bridged_px], _UNCONFIRMED_MASK_UNCERTAINTY_PX
        ),
        from_photo=from_photo,
        is_reliable=reliable,
        bound_px=np.select([is_resolved, from_photo], [resolved_px, np.inf], _THINNEST_MASK_PX),
    )


def _without_outliers(lines: Polylines, excess_px: np.ndarray, widths_px: np.ndarray) -> np.ndarray:
    """Debris and pebbles spoil readings for about a crack's width; look twice as far each way."""
    taps_each_way = 6
    strides = np.ceil(2 * lines.means(widths_px) / taps_each_way / STATION_SPACING_PX).astype(int)
    trend_px = lines.running_median(excess_px, taps_each_way, strides)
    return np.where(abs(excess_px - trend_px) > _OUTLIER_PX, trend_px, excess_px)
