"""Inspecting one orthomosaic, in memory that a laptop has."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from crackkit.batch.jobs import Job, Outcome
from crackkit.cores import core_count
from crackkit.inference import windows
from crackkit.inference.segmenter import Segmenter
from crackkit.inference.surroundings import solid_and_grey
from crackkit.io.mosaic import check_jpegs, opened_mosaic
from crackkit.io.views import View, blank_picture
from crackkit.measure.findings import as_findings
from crackkit.measure.tracing import trace_cracks
from crackkit.outputs.image_files import image_outputs, overlay_factor
from crackkit.outputs.settings import OutputSettings
from crackkit.store.numbering import Numbered
from crackkit.structures.blocks import BlockStore
from crackkit.structures.category import is_crack
from crackkit.structures.records import Finding, ImageRecord
from crackkit.structures.regions import Regions
from crackkit.workflows.findings import numbered
from crackkit.workflows.options import Options

_GROUP_AREA_PX = 600_000  # of the cracks that are traced together
_GROUPS_AT_ONCE = 4


def inspect_mosaic(
    segmenter: Segmenter, options: Options, settings: OutputSettings, job: Job
) -> Outcome:
    """The steps of a photo, with the mosaic read a window at a time."""
    with opened_mosaic(job.files[0]) as mosaic, closing(BlockStore(mosaic.shape)) as grey:
        from crackkit.scales.georeference import Georeference

        check_jpegs(mosaic.path)
        place = Georeference.of(mosaic.raster)
        record = ImageRecord(
            name=job.name,
            shape=mosaic.shape,
            scale=options.scale_of(job.name, None, place.scale() if place else None),
            scale_name=job.name,
            is_mosaic=True,
            georeference=place.described if place else None,
        )
        factor = overlay_factor(record)
        picture = blank_picture(record.shape, factor)
        scan = windows.scan(mosaic, segmenter, grey, picture, factor)
        record.quality, record.data_px = scan.quality, scan.data_px
        record.photo_scores = None if scan.photo_scores is None else scan.photo_scores.tolist()
        for category, own in numbered(record, scan.found, job, options).items():
            if is_crack(category, options.crack_classes):
                findings = _traced(record, category, own, grey)
            else:
                findings = as_findings(category, own.found, own.defect_ids, None, "model")
            record.findings += own.in_tiers(findings)
        view = View(record.shape, lambda _: picture, lambda window: mosaic.read(window)[0])
        return Outcome(*image_outputs(record, settings, view), record)


def _traced(record: ImageRecord, category: str, own: Numbered, grey: BlockStore) -> list[Finding]:
    def trace(chosen: np.ndarray) -> list[Finding]:
        found = own.found.only(chosen)
        solid, near = solid_and_grey(found.regions, record.shape, grey)
        traces = trace_cracks(found.regions, solid, near, record.quality)
        return as_findings(category, found, own.defect_ids[chosen], traces, "model")

    with ThreadPoolExecutor(min(core_count(), _GROUPS_AT_ONCE)) as pool:
        return [one for group in pool.map(trace, _groups(own.found.regions)) for one in group]


def _groups(regions: Regions) -> Iterator[np.ndarray]:
    """Neighbouring regions, a bounded area at a time. No region is split."""
    left, top = regions.boxes_xywh()[:, :2].T
    order = np.lexsort((left, top // windows.WINDOW_PX))
    # A speck needs as much of the photo round it as a longer crack.
    costs_px = regions.areas_px() + 200
    group = np.empty(regions.count, int)
    group[order] = costs_px[order].cumsum() // _GROUP_AREA_PX
    return (group == number for number in np.unique(group))
