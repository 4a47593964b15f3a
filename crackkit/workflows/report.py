"""A result folder in, its outputs made again from its store."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from crackkit.batch.inputs import Paths, find_inputs
from crackkit.errors import CrackkitError
from crackkit.io.read import INSPECTED_SUFFIXES, read_photo
from crackkit.measure.masks import require_countable
from crackkit.outputs.details import (
    DETAILS_FILE,
    ReportDetails,
    load_details,
    logo_png,
    read_details,
    store_logo,
    write_details,
)
from crackkit.outputs.settings import LABEL_OUTPUTS, OutputSettings, label_outputs
from crackkit.outputs.survey import write_survey
from crackkit.overlaps.counting import count_once
from crackkit.scales.source import Photo
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.store.run_file import FORMAT_VERSION, is_survey, outputs_of
from crackkit.store.sources import relocate, source_of
from crackkit.structures.records import ImageRecord
from crackkit.structures.results import Totals
from crackkit.workflows.finishing import unscaled
from crackkit.workflows.options import Options
from crackkit.workflows.retracing import traced_findings

if TYPE_CHECKING:
    from crackkit.measure.bands import WidthBands
    from crackkit.scales.source import ScaleSource


def report(
    folder: str | Path,
    *,
    mm_per_px: float | None = None,
    scale: "ScaleSource | None" = None,
    scale_error_percent: float = 0,
    bands: "WidthBands | None" = None,
    travel_deg: float | None = None,
    min_area_px: int | None = None,
    profiles: bool | None = None,
    labels: str | Collection[str] = (),
    photos: Paths | None = None,
    details: ReportDetails | str | Path | None = None,
    pdf: str | Path | None = None,
    dxf: bool = False,
) -> Totals | None:
    """Make a result folder's tables, pictures and page again, with its corrections. No model runs.

    A setting that is given replaces the survey's own from then on. `Options` explains them.

    Args:
        folder: A result folder of any command and any release.
        mm_per_px: A new scale for all images, which must then be of one size.
        scale: Or one of `crackkit.scales`.
        scale_error_percent: How far that new scale may be off.
        bands: From `load_bands`.
        travel_deg: The direction of travel.
        min_area_px: The smallest defect that counts.
        profiles: Whether to write profiles.csv.
        labels: "labelme", "coco" or both. Those that the folder has are written in any case.
        photos: Where the photos are, if they have moved. Only pictures and new widths need them.
        details: The title, structure, logo and so on, or a file of them. They replace the
            folder's details.toml.
        pdf: A file to write the report to as well, as a document to print and sign.
        dxf: Whether to draw each photo that has a scale for CAD, in the folder `cad`.

    Returns:
        The totals of an `inspect` or `measure` survey; None for `screen` and `triage`.

    Raises:
        CrackkitError: If the run is unfinished, or a setting cannot hold. Nothing is changed then.
            Also if a name cannot be printed in the PDF; all other outputs are written then.
    """
    labels = [labels] if isinstance(labels, str) else list(labels)
    given = {"bands": bands, "travel_deg": travel_deg, "min_area_px": min_area_px}
    chosen: dict[str, Any] = {
        name: value for name, value in (given | {"profiles": profiles}).items() if value is not None
    }
    options = Options(scale=scale, scale_error_percent=scale_error_percent, **chosen)
    options = options.settled(mm_per_px)
    if options.scale or scale_error_percent:
        options.require_scale()
        chosen |= {"scale": options.scale, "scale_error_percent": scale_error_percent}
    if pdf is not None:
        from crackkit.outputs.pdf.document import require_replaceable

        require_replaceable(pdf := Path(pdf))
    with opened_folder(Path(folder)) as opened:
        if not opened.run.get("finished"):
            raise CrackkitError(f"The run in {folder} is unfinished. Run its command again first.")
        if photos is not None:
            relocate(opened.database, find_inputs(photos, INSPECTED_SUFFIXES))
        if not is_survey(opened.run):
            _report_tiles(opened, is_plain=not (chosen or labels or details or pdf or dxf))
            return None
        new_details = _checked_details(opened.path, details)
        if dxf and not options.scale and not any(_have_scales(opened)):
            raise CrackkitError("A drawing is in millimetres. Give a scale, such as --mm-per-px.")
        _change_settings(opened, options, chosen, labels)
        if new_details is not None:
            logo = new_details.logo and store_logo(opened.path, opened.path / new_details.logo)
            write_details(opened.path, replace(new_details, logo=logo))
        # Label files point at their photos, which a migrated survey may not know.
        knows_photos = any(entry.source for entry in opened.database.entries())
        own = opened.run["editable_outputs"] if knows_photos else ()
        formats = [
            n for n, top in LABEL_OUTPUTS.items() if top in own and (opened.path / top).exists()
        ]
        totals = write_survey(opened, {*labels, *formats}, checks_files=True, dxf=dxf, pdf=pdf)
        if "road" in opened.run:
            from crackkit.roads.outputs import write_road

            write_road(opened)
        return totals


def _checked_details(
    folder: Path, given: ReportDetails | str | Path | None
) -> ReportDetails | None:
    """Read the details and their logo before anything changes. None if the folder's own stay."""
    if isinstance(given, str | Path):
        is_own = Path(given).resolve() == (folder / DETAILS_FILE).resolve()
        given = None if is_own and Path(given).exists() else load_details(given)
    if logo := (given or read_details(folder)).logo:
        logo_png(folder / logo)
    return given


def _have_scales(folder: ResultFolder) -> Iterator[bool]:
    return (folder.database.has_scale(e) for e in folder.database.entries() if e.error is None)


def _report_tiles(folder: ResultFolder, *, is_plain: bool) -> None:
    command = folder.run["command"]
    if not is_plain:
        raise CrackkitError(
            f"{folder.path} is from `{command}`, which measures nothing to set. "
            "Leave out the options, or give a folder from `inspect` or `measure`."
        )
    if command == "screen":
        from crackkit.workflows.screen import write_screening

        write_screening(folder)
    else:
        from crackkit.workflows.triage import write_triage

        write_triage(folder)
    folder.run["format_version"] = FORMAT_VERSION
    folder.write_run()


def _change_settings(
    folder: ResultFolder, options: Options, chosen: Collection[str], labels: Collection[str]
) -> None:
    """Change the records and run.json. If anything is refused, neither changes."""
    run, database = folder.run, folder.database
    described = json.loads(json.dumps(options.described()))
    was, settings = run["settings"], run["settings"] | {name: described[name] for name in chosen}
    if labels and run["command"] != "inspect":
        raise CrackkitError(f"{folder.path} was measured from labels, so it has them already.")
    entries = [entry for entry in database.entries() if entry.error is None]
    if options.scale and "road" in run:
        raise CrackkitError(
            "A road's scale comes from its camera. Run `crackkit road` again with --overwrite."
        )
    if options.scale:
        records = {entry.name: database.facts(entry.name) for entry in entries}
        paths = {records[e.name].scale_name: Path(e.source or e.name) for e in entries}
        options = options.for_images(paths, ((r.name, r.shape) for r in records.values()))
        for entry in entries:
            _rescale(folder, entry, records[entry.name], options)
    if settings["min_area_px"] < was["min_area_px"]:
        for entry in entries:
            _promote_specks(folder, entry, settings)
    if settings["min_area_px"] != was["min_area_px"]:
        for entry in entries:
            database.overlaps.mark_due(entry.name)
    folder.run = run | {"settings": settings}
    count_once(folder)
    for _, failure in unscaled(database) if options.scale else ():
        raise CrackkitError(failure)
    if "bands" in chosen and not all(_have_scales(folder)):
        raise CrackkitError("Width bands are in millimetres. Give a scale, such as --mm-per-px.")
    editable = sorted({*run.get("editable_outputs", ()), *label_outputs(labels)})
    changed = run | {"format_version": FORMAT_VERSION, "settings": settings}
    outputs = OutputSettings.of(changed).names()
    folder.files.remove(folder.files.under(set(outputs_of(run)) - set(outputs)))
    folder.run = changed | {"outputs": outputs, "editable_outputs": editable}
    folder.write_run()


def _rescale(folder: ResultFolder, entry: Entry, record: ImageRecord, options: Options) -> None:
    assert options.scale is not None
    own = photo = None
    if record.georeference:
        from crackkit.scales.georeference import Georeference

        own = Georeference(**record.georeference).scale()
    elif options.scale.needs_photo and not record.is_mosaic:
        if (path := source_of(entry)) is None:
            raise CrackkitError(
                f"That scale is read from each photo, but that of {entry.name} has moved or "
                "changed. Name the photos' folder with --photos."
            )
        photo = Photo(path, read_photo(path))
    if record.is_mosaic:
        record.scale = options.scale_of(record.scale_name, None, own)
    else:
        record.scale, record.scale_failure = options.scale_or_failure(record.scale_name, photo)
    folder.database.update(record, with_findings=False)
    folder.database.set_entry(replace(entry, setting=options.setting_of(record.scale_name)))


def _promote_specks(folder: ResultFolder, entry: Entry, settings: dict[str, Any]) -> None:
    """Number and trace the regions that were too small before."""
    record = folder.database.record(entry.name, corrected=False)
    if record is None or not record.specks:
        return
    next_id = folder.database.next_defect_id(entry.name)
    for category, specks in list(record.specks.items()):
        is_sizeable = specks.regions.areas_px() >= settings["min_area_px"]
        found, record.specks[category] = specks.only(is_sizeable), specks.only(~is_sizeable)
        require_countable(found.regions)
        if count := found.regions.count:
            ids, next_id = next_id + np.arange(count), next_id + count
            origin: Any = "labels" if math.isnan(found.confidences[0]) else "model"
            record.findings += traced_findings(
                entry, record, category, found, ids, settings["crack_classes"], origin
            )
    folder.database.update(record)
