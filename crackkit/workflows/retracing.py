"""Measuring a few regions of a stored image by themselves, with no model."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from crackkit.errors import CrackkitError
from crackkit.inference.surroundings import solid_and_grey
from crackkit.io.views import View, opened_view
from crackkit.measure.findings import as_findings
from crackkit.measure.tracing import trace_cracks
from crackkit.store.database import Entry
from crackkit.store.sources import source_of
from crackkit.structures.blocks import BLOCK_PX, BlockStore, grid_shape
from crackkit.structures.category import is_crack
from crackkit.structures.records import Candidates, Finding, ImageRecord, Origin
from crackkit.structures.regions import Regions, find_regions
from crackkit.structures.traces import Traces

_MARGIN_PX = 100  # widths are read up to 80 px, or 1.5 widths, beyond a mask's edge
_PATCH_PX = 8 * BLOCK_PX  # a mosaic is read in squares of this size, like the tiles of most

ViewOpener = Callable[[Path, bool], AbstractContextManager[View]]


def traced_findings(
    entry: Entry,
    record: ImageRecord,
    category: str,
    found: Candidates,
    defect_ids: np.ndarray,
    crack_classes: Collection[str],
    origin: Origin,
    *,
    blur_px: float | None = None,
    open_view: ViewOpener = opened_view,
) -> list[Finding]:
    """A finding for each region. Cracks are measured in the part of the photo round them.

    The photo's blur is `blur_px` or, without that, what the record's own cracks say.

    Raises:
        CrackkitError: If that takes the photo, and it is not where it was.
    """
    traces = None
    if is_crack(category, crack_classes):
        known = (finding.trace.cracks[0].blur_px for finding in record.findings if finding.trace)
        opening = photo_view(entry, record, open_view) if record.has_photo else nullcontext()
        with opening as view:
            traces = _traces(view, record, found.regions, blur_px or next(known, None))
    return as_findings(category, found, defect_ids, traces, origin)


@contextmanager
def photo_view(entry: Entry, record: ImageRecord, open_view: ViewOpener) -> Iterator[View]:
    """An image's photo. Raises `CrackkitError` if it is not where it was."""
    if (photo := source_of(entry)) is None:
        raise CrackkitError(
            f"The photo of {record.name} is needed to measure it, but has moved or changed. "
            "Name its folder with `--photos`, or `open_survey(photos=)`."
        )
    with open_view(photo, record.is_mosaic) as view:
        if view.shape != record.shape:
            raise CrackkitError(f"{photo} is not the size of {record.name}. Use the original.")
        yield view


def _traces(
    view: View | None, record: ImageRecord, regions: Regions, blur_px: float | None
) -> Traces:
    boxes = regions.boxes_xywh()
    margin_px = _MARGIN_PX + 2 * int((regions.areas_px() / boxes[:, 2:].max(axis=1)).max())
    if view is not None and record.is_mosaic:
        with closing(_blocks_near(view, regions, margin_px)) as blocks:
            solid, near_grey = solid_and_grey(regions, record.shape, blocks)
        return trace_cracks(regions, solid, near_grey, record.quality, blur_px)
    left, top = (boxes[:, :2].min(axis=0) - margin_px).clip(0).tolist()
    far_xy = (boxes[:, :2] + boxes[:, 2:]).max(axis=0) + margin_px
    right, bottom = np.minimum(far_xy, record.shape[::-1]).tolist()
    grey = None
    if view is not None:
        grey = cv2.cvtColor(view.read(np.s_[top:bottom, left:right]), cv2.COLOR_RGB2GRAY)
    near = regions.moved(-top, -left)
    picture = near.picture((bottom - top, right - left))
    traces = trace_cracks(near, picture, grey, record.quality, blur_px)
    stations = traces.stations.copy()
    stations["xy"] += (left, top)
    return replace(traces, stations=stations)


def _blocks_near(view: View, regions: Regions, margin_px: int) -> BlockStore:
    """Only the squares along the regions: the box round a long crack is mostly far from it."""
    height, width = view.shape
    reaches = np.column_stack([regions.rows, regions.rows, regions.lefts, regions.rights])
    reaches = (reaches + margin_px * np.array([-1, 1, -1, 1])).clip(0) // _PATCH_PX
    wanted = np.zeros((-(-height // _PATCH_PX), -(-width // _PATCH_PX)), bool)
    for first_row, last_row, first_column, last_column in set(map(tuple, reaches.tolist())):
        wanted[first_row : last_row + 1, first_column : last_column + 1] = True
    blocks, spans = BlockStore(view.shape), find_regions(wanted)
    for top, left, right in (_PATCH_PX * np.array([spans.rows, spans.lefts, spans.rights])).T:
        rgb = view.read(np.s_[top : min(top + _PATCH_PX, height), left : min(right, width)])
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        grey = np.pad(grey, [(0, -side % BLOCK_PX) for side in grey.shape])
        rows, columns = np.indices(grid_shape(grey.shape)).reshape(2, -1)
        own = grey.reshape(len(grey) // BLOCK_PX, BLOCK_PX, -1, BLOCK_PX)[rows, :, columns]
        blocks.add(rows + top // BLOCK_PX, columns + left // BLOCK_PX, own)
    return blocks
