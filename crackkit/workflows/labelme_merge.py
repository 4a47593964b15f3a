"""What a person changed in a survey's LabelMe files, as new versions of its defects.

A file is compared with what it held when it was written or last taken over, and not with the
survey, so that corrections made elsewhere in the meantime stand.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from crackkit.batch.inputs import find_inputs
from crackkit.errors import CrackkitError
from crackkit.formats import rle
from crackkit.formats.drawing import IGNORE, Drawing
from crackkit.formats.label_files import blaming, format_of, read_json
from crackkit.formats.labelme import DRAFT_KEY, labelme_bytes, read_labelme
from crackkit.formats.labels import category_name
from crackkit.outputs.image_files import category_regions
from crackkit.store.files import result_path
from crackkit.store.fingerprints import hashed
from crackkit.store.folder import ResultFolder
from crackkit.structures.category import folded
from crackkit.structures.records import Finding
from crackkit.structures.regions import Regions, find_regions
from crackkit.workflows.image_edit import ImageEdit, highest_id, rejected, shared_px
from crackkit.workflows.reshaping import REACH_PX, snapped

ACTION = "import_labelme"

_SLACK_PX = 2  # between a defect and the polygon that was written for it


@dataclass
class Imported:
    """What `import_labelme` did.

    Attributes:
        images: The names of those that changed.
        errors: For each file that was not used, why, and the remedy.
        remarks: What was left out of files that were used.
    """

    images: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def paired_files(
    folder: ResultFolder, labels: Path, errors: list[str]
) -> Iterator[tuple[str, Path]]:
    """Each changed file with its image, whose name it has with or without the photo's ending."""
    whole, short = defaultdict(list), defaultdict(list)
    for entry in folder.database.entries():
        whole[_key(entry.name)].append(entry.name)
        short[_key(str(PurePosixPath(entry.name).with_suffix("")))].append(entry.name)
    own = Path(os.path.realpath(folder.path))
    for name, path in find_inputs(labels, {".json"}).items():
        place = Path(os.path.realpath(path))
        if place.is_relative_to(own) and not folder.files.keeps(place.relative_to(own).as_posix()):
            continue  # as crackkit wrote it
        key = _key(name[: -len(".json")])
        if len(fits := short.get(key) or whole.get(key) or []) == 1:
            yield fits[0], path
        else:
            errors.append(
                f"{path} fits {'several images' if fits else 'no image'} of the survey. Name it "
                "as its photo is named in images.csv, with .json added."
            )


def changes(edit: ImageEdit, path: Path, remarks: list[str]) -> tuple[list[Finding], Any]:
    """The new versions that a file asks for, and what its correction is to remember."""
    document, shape = read_json(path), edit.record.shape
    if format_of(document) != "LabelMe":
        raise CrackkitError(f"{path} is no LabelMe file. Move it out of the folder.")
    with blaming(path):
        drawing = read_labelme(document, shape)
        if drawing.faults:
            raise CrackkitError(f"{path}: {drawing.faults[0]}")
        if drawing.shape != shape:
            raise CrackkitError(f"{path} is of another size than {edit.entry.name}. Label that.")
        draft = document.get(DRAFT_KEY)
        last = edit.folder.database.remembered(edit.entry, ACTION)
        base = last["areas"] if last and last["draft"] == hashed(draft) else draft
        base = _as_written(edit, path) if base is None else base
        base = {category: rle.checked(pixels, shape) for category, pixels in base.items()}
    areas = _with_lines(edit, drawing, path, remarks)
    gone, drawn = {}, {}
    for category in sorted(base.keys() | areas.keys()):
        if base.get(category) != areas.get(category):
            old, new = (_regions(side.get(category)) for side in (base, areas))
            gone[category], drawn[category] = _not_in(old, new), _not_in(new, old)
    return _versions(edit, gone, drawn), {"draft": hashed(draft), "areas": areas}


def _key(name: str) -> str:
    return folded(result_path("", name, ""))


def _as_written(edit: ImageEdit, path: Path) -> dict[str, rle.Rle]:
    """For a file that does not say what it held at first: what the inspection would write."""
    record = edit.folder.database.record(edit.entry.name, corrected=False) or edit.record
    shape, found = record.shape, category_regions(record)
    drawing = Drawing.of_masks(shape, {name: own.picture(shape) > 0 for name, own in found.items()})
    return dict(json.loads(labelme_bytes(path, drawing, path))[DRAFT_KEY])


def _with_lines(
    edit: ImageEdit, drawing: Drawing, path: Path, remarks: list[str]
) -> dict[str, rle.Rle]:
    """The drawing's areas, and those of the cracks that its lines run along."""
    areas, shape = drawing.areas, drawing.shape
    remarks += [f"{path}: {remark}" for remark in drawing.remarks]
    is_left_out = any(instance.category == IGNORE for instance in drawing.instances)
    for category, points_xy in drawing.lines:
        is_left_out |= len(points_xy) < 2
        if len(points_xy) > 1:
            pixels = rle.from_mask(snapped(edit, points_xy, REACH_PX).outline.picture(shape) > 0)
            areas[category] = rle.union([areas.get(category, pixels), pixels], shape)
    if is_left_out:
        remarks.append(f"{path}: points and {IGNORE} shapes are no defects, and are left out.")
    return areas


def _regions(pixels: rle.Rle | None) -> Regions:
    return find_regions(rle.to_mask(pixels)) if pixels else Regions.none()


def _not_in(regions: Regions, other: Regions) -> list[Regions]:
    """Each region that `other` does not have pixel for pixel."""

    def pixels(region: Regions) -> bytes:
        return region.rows.tobytes() + region.lefts.tobytes() + region.rights.tobytes()

    same = set(map(pixels, other.split()))
    return [region for region in regions.split() if pixels(region) not in same]


def _versions(
    edit: ImageEdit, gone: Mapping[str, list[Regions]], drawn: Mapping[str, list[Regions]]
) -> list[Finding]:
    """Each new shape takes the place of the defect that it overlaps most. The rest of those go."""
    findings = [f for f in edit.whole().findings if f.status != "rejected"] if gone else []
    spelled = {category_name(finding.category): finding.category for finding in findings}
    changed = {
        name: Regions.union(own + drawn[name]).grown(_SLACK_PX) for name, own in gone.items()
    }
    replaced = {
        f.defect_id: f
        for f in findings
        if (near := changed.get(category_name(f.category)))
        and 2 * shared_px(near, f.outline) > f.outline.areas_px().sum()
    }
    shapes = [(spelled.get(name, name), region) for name, own in drawn.items() for region in own]
    overlaps = [
        (px, category == finding.category, k, finding.defect_id)
        for k, (category, region) in enumerate(shapes)
        for finding in replaced.values()
        if (px := shared_px(region, finding.outline))
    ]
    parents: dict[int, Finding] = {}
    for *_, k, defect_id in sorted(overlaps, reverse=True):
        if k not in parents and defect_id in replaced:
            parents[k] = replaced.pop(defect_id)
    versions: list[Finding] = []
    for k, (category, region) in enumerate(shapes):
        if edit.record.excluded is None or region.without(edit.record.excluded).count:
            versions += edit.measured(category, region, parents.get(k), highest_id(versions))
    return versions + [rejected(f) for f in replaced.values() if f.status == "found"]
