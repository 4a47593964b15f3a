"""What `inspect`, `measure` and `report` print when they are done."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crackkit.batch.runner import Batch
    from crackkit.structures.results import Totals

_FAILURES_SHOWN = 10


def carry_out(batch: Batch, args: Namespace, labels: Collection[str] = ()) -> int:
    """Fill the result folder, print the closing summary, and return the exit status."""
    from crackkit.workflows.finishing import run_for_totals

    totals = run_for_totals(batch, args.out, labels, args.overwrite, args.scheduler)
    return print_totals(totals, args.out)


def print_totals(totals: Totals, folder: Path) -> int:
    """Print the closing summary, and return the exit status."""
    print_failures(image.error or "" for image in totals.failed)
    _print_summary(totals)
    print(f"Report:  {folder / 'report.html'}")
    return 1 if totals.failed else 0


def _print_summary(totals: Totals) -> None:
    from crackkit.io.names import some_of
    from crackkit.outputs.colours import KNOWN_AREAS
    from crackkit.outputs.page import figure
    from crackkit.outputs.wording import area_totals, counted, overlaps

    examined, failed, unit = totals.examined, len(totals.failed), totals.unit
    doubted = f"{totals.only_possible} with only possible ones, " * bool(totals.only_possible)
    found = f"{totals.with_defects} with defects, {doubted}"
    print(f"Images:  {examined} examined, {found}{failed} failed")
    if examined:
        print(f"Defects: {totals.defects}, with {figure(totals.crack_length)} {unit} of crack")
    if areas := area_totals(totals):
        parts = (f"{name} {area} in {counted(count, 'place')}" for name, count, area in areas)
        print(f"Areas:   {'; '.join(parts)}")
    if totals.widest:
        image, crack = totals.widest
        bound = "at most " if crack.width_is_upper_bound else ""
        width = figure(getattr(crack, f"max_width_{unit}"))
        print(f"Widest:  {bound}{width} {unit}, in {image.image}")
    if totals.overlapping:
        print(f"Overlap: {overlaps(totals)}")
    if totals.possible:
        possible = counted(totals.possible, "possible defect")
        print(f"To check: {possible}, in no total. See possible.csv.")
    if totals.checked:
        print(f"Checked by a person: {totals.checked} of {counted(examined, 'image')}.")
    if totals.unmeasured:
        print(f"Cracks whose width the photo cannot give: {totals.unmeasured}.")
    if totals.doubtful:
        print(f"Too dark, bright or blurred to judge: {totals.doubtful}. The report lists them.")
    if patches := ", ".join(sorted(totals.area_categories.keys() - KNOWN_AREAS.keys())):
        print(f"Measured as areas: {patches}. If one is a crack, add --crack-class NAME.")
    if kept := totals.kept_files:
        names = some_of(kept)
        print(f"Changed by you, so left as they are: {names}. Move one away to get it anew.")
    if old := totals.old_pictures:
        names = some_of(old)
        print(f"Old pictures stay for {names}. `crackkit report --photos` draws them anew.")
    if 0 < totals.scaled < examined:
        print(f"Without a scale, so in neither figure above: {examined - totals.scaled} images.")
    if totals.scaled < examined:
        print("For millimetres, give a scale such as --mm-per-px.")


def print_failures(errors: Iterable[str]) -> None:
    """Print the first few to standard error; the tables hold them all."""
    for error in islice(errors, _FAILURES_SHOWN):
        print(f"Failed: {error}", file=sys.stderr)
