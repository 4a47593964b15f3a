"""The files that show one image: its mask, its overlay, its close-ups and its maps."""

from collections import defaultdict
from typing import Any

from crackkit.imaging.sampling import reduction
from crackkit.io.views import View, blank_picture
from crackkit.io.write import jpeg_bytes, regions_bytes
from crackkit.outputs import overlay
from crackkit.outputs.marks import Marks, close_ups, largest
from crackkit.outputs.results import stored_result
from crackkit.outputs.settings import OutputSettings
from crackkit.outputs.sized import SizedImage, size_image
from crackkit.store.files import result_path
from crackkit.structures.category import layer
from crackkit.structures.records import ImageRecord
from crackkit.structures.regions import Regions

_CLOSE_UPS, _MOSAIC_CLOSE_UPS = 10, 40


def image_outputs(
    record: ImageRecord, settings: OutputSettings, view: View | None, *, is_drawn: bool = True
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Make all that follows from one record.

    Args:
        record: With its corrections.
        settings: The survey's.
        view: Its photo. Without one, the overlay is drawn on a blank picture.
        is_drawn: False to make neither the overlay nor the close-ups.

    Returns:
        Its result as it is stored, and its files by their path in the result folder.
    """
    image = size_image(record, settings)
    files = {}
    links: dict[str, Any] = {"close_ups": None, "maps": []}
    if settings.mask_values is not None and has_outlines(record):
        values = settings.mask_values | {
            f.category: f.mask_value for f in record.findings if f.mask_value
        }
        regions = category_regions(record)
        painted = {values[category]: regions[category] for category in sorted(regions, key=layer)}
        files[result_path("masks", record.name, ".png")] = regions_bytes(record.shape, painted)
    if is_drawn:
        files[result_path("overlays", record.name, ".jpg")] = _overlay(image, view)
        count = _MOSAIC_CLOSE_UPS if record.is_mosaic else _CLOSE_UPS
        defects = largest([d for d in image.result.defects if d.length_px is not None], count)
        # They show what the reduced picture is too coarse to.
        if view and defects and overlay_factor(record) > 1:
            path = result_path("close-ups", record.name, ".jpg")
            files[path] = jpeg_bytes(close_ups(defects, record.shape, view.read))
            links["close_ups"] = [path, [defect.defect_id for defect in defects]]
    if image.place is not None:
        from crackkit.outputs.maps import map_files

        maps = map_files(image, image.place)
        paths = {ending: result_path("gis", record.name, ending) for ending in maps}
        files |= {paths[ending]: content for ending, content in maps.items()}
        links["maps"] = [[path, ending.split(".")[1]] for ending, path in paths.items()]
    return stored_result(image, links), files


def overlay_factor(record: ImageRecord) -> int:
    """How many times smaller than the image its overlay is."""
    side_px = overlay.MOSAIC_SIDE_PX if record.is_mosaic else overlay.PHOTO_SIDE_PX
    return reduction(record.shape, side_px)


def has_outlines(record: ImageRecord) -> bool:
    """False for a migrated image whose mask could not be read."""
    return all(f.outline.count or f.reported is None for f in record.findings)


def category_regions(record: ImageRecord) -> dict[str, Regions]:
    """The pixels of what is found, whatever its size, by category."""
    parts = defaultdict(list, {name: [own.regions] for name, own in record.specks.items()})
    for finding in record.findings:
        if finding.status == "found":
            parts[finding.category].append(finding.outline)
    # Only what a person outlined can overlap, and joining it takes longer.
    is_corrected = any(finding.origin == "person" for finding in record.findings)
    together = Regions.union if is_corrected else Regions.gathered
    return {name: together(own) for name, own in parts.items()}


def _overlay(image: SizedImage, view: View | None) -> bytes:
    record, factor = image.record, overlay_factor(image.record)
    picture = view.reduced(factor) if view else blank_picture(record.shape, factor)
    drawn = overlay.Overlay(picture, factor, image.classes, is_filled=view is None)
    outlines: dict[str, list[Regions]] = defaultdict(list)
    branches = defaultdict(list)
    category_of = {finding.defect_id: finding.category for finding in image.findings}
    for branch in image.branches:
        branches[category_of[branch.defect_id]].append(branch)
    for finding in image.findings:
        outlines[finding.category] += [finding.outline] * finding.outline.count
    if record.excluded is not None:
        drawn.add_excluded(record.excluded)
    drawn.add_possible(Regions.gathered([f.outline for f in image.possible if f.outline.count]))
    # Cracks come last, since one may run through a spall.
    for category, own in sorted(outlines.items(), key=lambda item: bool(branches[item[0]])):
        drawn.add_regions(Regions.gathered(own), category, branches[category])
    for finding in image.findings:
        if finding.line_xy is not None:
            drawn.add_line(finding.line_xy, finding.category)
    drawn.add_target(record.scale)
    outline_of = {f.defect_id: f.outline for f in (*image.findings, *image.possible)}
    Marks(picture, factor).add(image.result, outline_of)
    return jpeg_bytes(picture, quality=80)
