"""The photos of a survey that a person has checked, as labels."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from crackkit.datasets.examples import LabelSet, Problem
from crackkit.formats.drawing import IGNORE, Drawing
from crackkit.formats.label_files import LabelledImage
from crackkit.io.read import MAX_MEGAPIXELS
from crackkit.outputs.image_files import has_outlines
from crackkit.outputs.wording import counted
from crackkit.store.database import DATABASE_FILE
from crackkit.store.folder import opened_folder
from crackkit.store.sources import found_among, source_of
from crackkit.structures.records import ImageRecord
from crackkit.structures.regions import Regions


def checked_set(folder: Path, photos: Mapping[str, Path]) -> LabelSet | None:
    """None if no photo of the survey is checked.

    Args:
        folder: A result folder.
        photos: By name, where to look for photos that have moved.
    """
    if not (store := folder / DATABASE_FILE).exists():
        return None
    found = LabelSet("checked photos")
    with opened_folder(folder, may_be_read_only=True) as opened:
        database = opened.database
        entries = [entry for entry in database.entries() if entry.error is None]
        checked = list(filter(database.is_checked, entries))
        paths = {entry: source_of(entry) for entry in checked}
        paths |= found_among([entry for entry in checked if not paths[entry]], photos)
        for entry, path in paths.items():
            record = database.record(entry.name)
            if record and has_outlines(record) and math.prod(record.shape) <= MAX_MEGAPIXELS * 1e6:
                record.findings = [replace(finding, trace=None) for finding in record.findings]
                parse = partial(_drawing, record)
                found.examples.append(LabelledImage(entry.name, entry.name, store, parse, path))
            else:
                text = f"{entry.name} is over {MAX_MEGAPIXELS} megapixels or has no outlines"
                found.problems.append(Problem(f"{text}, and is left out.", is_error=False))
    if unchecked := len(entries) - len(checked):
        text = (
            f"{folder}: left out {counted(unchecked, 'photo')} that nobody has checked. Check them "
            "in `crackkit review`, or add --layout json or --layout masks to take every photo."
        )
        found.problems.append(Problem(text, is_error=False))
    return found if checked else None


def note_overlaps(found: LabelSet, folder: Path) -> LabelSet:
    """Give the images that were `found` in a result `folder` their `overlap_group`."""
    if (folder / DATABASE_FILE).exists():
        with opened_folder(folder, may_be_read_only=True) as opened:
            names = {entry.source: entry.name for entry in opened.database.entries()}
            for image in found.examples:
                name = names.get(os.path.abspath(image.photo or ""), image.photo_name)
                if placing := opened.database.overlaps.placing(name):
                    image.overlap_group = str(folder / placing.group)
    return found


def _drawing(record: ImageRecord, _: object) -> Drawing:
    """What is shut out is unknown, and so is what a later inspection holds possible."""
    parts = defaultdict(list, {IGNORE: [record.excluded or Regions.none()]})
    for finding in record.findings:
        if finding.status != "rejected":
            parts[finding.category if finding.status == "found" else IGNORE].append(finding.outline)
    masks = {name: Regions.union(own).picture(record.shape) > 0 for name, own in parts.items()}
    drawing = Drawing.of_masks(record.shape, masks)
    for finding in record.findings:
        if finding.line_xy is not None and finding.status == "found":
            what = f"defect {finding.defect_id}"
            drawing.add(what, finding.category, lines_xy=[finding.line_xy + 0.5])
    return drawing
