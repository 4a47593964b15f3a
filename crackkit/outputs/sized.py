"""An image's record, measured at its scale: what every table and picture is made from."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from crackkit.measure.coarseness import COARSE, pieces_of
from crackkit.measure.findings import size_findings
from crackkit.measure.stretches import band_lengths
from crackkit.outputs.colours import WidthClasses
from crackkit.outputs.settings import OutputSettings
from crackkit.store.files import result_path
from crackkit.structures.defects import Branch, Defect, Measurement, has_sound_width
from crackkit.structures.records import Finding, ImageRecord
from crackkit.structures.results import ImageResult, Verdict

if TYPE_CHECKING:
    from crackkit.scales.georeference import Georeference

_PRESENT_ABOVE = 0.5


@dataclass(frozen=True)
class SizedImage:
    """One image's sizes.

    Attributes:
        record: As it is stored, with its corrections.
        result: Its rows of the tables.
        findings: Those that count, one for each of the result's defects.
        possible: One for each of the result's possible defects.
        branches: Of the cracks that count.
        classes: The width bands, or the fixed steps, in its unit.
        place: A mosaic's place on the map.
    """

    record: ImageRecord
    result: ImageResult
    findings: list[Finding]
    possible: list[Finding]
    branches: list[Branch]
    classes: WidthClasses
    place: "Georeference | None"

    def counted_branches(self) -> Iterator[tuple[Branch, np.ndarray]]:
        """Each branch, and for each of its stations whether this image counts it."""
        done: Counter[int] = Counter()
        for branch in self.branches:
            share, first = self.record.shares.get(branch.defect_id), done[branch.defect_id]
            done[branch.defect_id] += len(branch.readings)
            if share is None or share.is_counted is None:
                yield branch, np.ones(len(branch.readings), bool)
            else:
                yield branch, share.is_counted[first : done[branch.defect_id]]


def size_image(record: ImageRecord, settings: OutputSettings) -> SizedImage:
    """Measure the findings that count, and the possible ones. No photo is needed."""
    scale, migrated = record.scale, record.migrated or {}
    result = ImageResult(
        record.name,
        width_px=record.shape[1],
        height_px=record.shape[0],
        overlay=result_path("overlays", record.name, ".jpg"),
        quality=record.quality,
        taken=record.taken,
        crs=migrated.get("crs"),
        checked=record.checked,
        overlap_group=record.overlap_group,
    )
    if record.excluded is not None:
        result.excluded_percent = 100 * float(record.excluded.areas_px().sum()) / prod(record.shape)
    if scale is not None:
        result.mm_per_px, result.scale_source = scale.mm_per_px, scale.source
        result.scale_uncertainty_percent = 100 * scale.relative_uncertainty or None
        result.scale_from = scale.carried_from
    listed = record.listed(settings.min_area_px)
    is_rescaled = migrated.get("scale") != [result.mm_per_px, result.scale_source]
    is_rescaled |= bool(result.scale_uncertainty_percent)
    sized = size_findings(listed, record.shape, scale, settings.travel_deg, is_rescaled=is_rescaled)
    _mark_coarse(record, sized)
    findings, possible = ([f for f in listed if f.status == s] for s in ("found", "possible"))
    counted = {finding.defect_id for finding in findings}
    for defect in sized.defects:
        (result.defects if defect.defect_id in counted else result.possible).append(defect)
        if defect.mean_width_px is None:
            defect.quality = record.quality
    branches = [branch for branch in sized.branches if branch.defect_id in counted]
    cracks: list[Defect | Branch] = [*result.defects, *branches]
    for crack in cracks:
        bands = settings.bands if has_sound_width(crack) else None
        crack.width_band = bands.band(crack) if bands else None
    classes = WidthClasses.of(settings.bands, result.unit)
    stations = {k: s.is_counted for k, s in record.shares.items() if s.is_counted is not None}
    stations = {k: flags for k, flags in stations.items() if k in counted}
    result.bands = band_lengths(branches, classes.limits, classes.bands, classes.unit, stations)
    _count_once(record, result)
    result.verdicts = _verdicts(record, result.defects, list(settings.mask_values or ()))
    place = _placed(record, result)
    return SizedImage(record, result, findings, possible, branches, classes, place)


def _mark_coarse(record: ImageRecord, sized: Measurement) -> None:
    """One coarse piece is enough, since it may be the one that reads widest."""
    if record.frame_pixel_mm is None or record.scale is None:
        return
    defects = {defect.defect_id: defect for defect in sized.defects}
    for branch in sized.branches:
        pieces = pieces_of(branch, record.frame_pixel_mm, record.shape[0])
        if any(is_coarse for _, is_coarse in pieces):
            for crack in (branch, defects[branch.defect_id]):
                crack.quality = crack.quality or COARSE


def _count_once(record: ImageRecord, result: ImageResult) -> None:
    """Give the rows their survey-wide ids, and the found ones their unique sizes."""
    for defect in (*result.defects, *result.possible):
        defect.unique_id = record.unique_id(defect.defect_id)
    stretches = defaultdict(list)
    for row in result.bands:
        stretches[row.defect_id].append(row)
    for defect in result.defects:
        share = record.shares.get(defect.defect_id)
        defect.count_part(share.counted_part if share else 1)
        defect.photo_count = share.photo_count if share else 1
        if share and share.is_counted is not None:
            own = stretches[defect.defect_id]
            defect.unique_length_px = sum(row.unique_length_px for row in own)
            if record.scale is not None:
                defect.unique_length_mm = sum(row.unique_length_mm or 0.0 for row in own)


def _verdicts(record: ImageRecord, defects: list[Defect], categories: list[str]) -> list[Verdict]:
    is_corrected = any(finding.origin == "person" for finding in record.findings)
    if record.migrated and record.migrated["verdicts"] and not is_corrected:
        return [Verdict(*row) for row in record.migrated["verdicts"]]
    verdicts = []
    for k, category in enumerate(categories):
        own = [defect for defect in defects if defect.category == category]
        score, present = max((defect.confidence or 0.0 for defect in own), default=0.0), bool(own)
        if record.photo_scores is not None:
            score = record.photo_scores[k]
            present = present if is_corrected else score > _PRESENT_ABOVE
        percent = 100 * sum(defect.area_px or 0 for defect in own) / record.data_px
        verdicts.append(Verdict(category, present, score, percent))
    return verdicts


def _placed(record: ImageRecord, result: ImageResult) -> "Georeference | None":
    """Give the image and its defects their latitudes and longitudes."""
    defects = [*result.defects, *result.possible]
    if record.position:
        result.latitude, result.longitude = record.position
        for defect in defects:
            if defect.latitude is None and not record.is_mosaic:
                defect.latitude, defect.longitude = record.position
    if record.georeference is None:
        return None
    from crackkit.scales.georeference import Georeference

    place = Georeference(**record.georeference)
    result.crs = place.cad_crs.to_string()
    if place.is_on_earth:
        middle_xy = (record.shape[1] - 1) / 2, (record.shape[0] - 1) / 2
        points_xy = np.array([middle_xy, *(d.marked_xy() for d in defects)]) + 0.5
        things: list[ImageResult | Defect] = [result, *defects]
        for thing, degrees in zip(things, place.to_degrees(points_xy).tolist(), strict=True):
            thing.longitude, thing.latitude = degrees
    return place
