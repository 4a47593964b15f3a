"""The arguments and closing summary that `inspect` and `measure` share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import crackkit

if TYPE_CHECKING:
    from crackkit.results import Survey

_FAILURES_SHOWN = 10


def add_survey_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the result folder")
    parser.add_argument("--overwrite", action="store_true", help="replace other results in it")
    scale = parser.add_argument_group("scale (without one, sizes are in pixels)")
    one = scale.add_mutually_exclusive_group()
    one.add_argument("--mm-per-px", type=float, metavar="X", help="the same for every photo")
    one.add_argument(
        "--scale-points",
        type=float,
        nargs=5,
        metavar=("X1", "Y1", "X2", "Y2", "MM"),
        help="two pixels, and the distance between them on the surface",
    )
    one.add_argument("--scale-table", type=Path, metavar="CSV", help="columns image and mm_per_px")
    one.add_argument(
        "--distance-mm", type=float, metavar="MM", help="from lens to surface; uses EXIF lens data"
    )
    one.add_argument(
        "--target",
        type=float,
        metavar="BAR_MM",
        help="each photo shows the card from `crackkit target`, whose bar measures this (100 "
        "if printed at full size); also corrects perspective",
    )
    more = parser.add_argument_group("measuring")
    more.add_argument("--bands", metavar="NAME", help="width bands, such as aashto-rc, or a file")
    more.add_argument(
        "--travel-deg",
        type=float,
        default=0,
        metavar="DEG",
        help="direction of travel, clockwise from the top of the photo (default 0)",
    )
    more.add_argument(
        "--crack-class",
        action="append",
        default=[],
        metavar="NAME",
        help="a category that is a crack though not named so; may be repeated",
    )
    more.add_argument(
        "--min-area-px", type=int, default=1, metavar="N", help="skip smaller defects"
    )
    more.add_argument("--profiles", action="store_true", help="write widths along each crack too")


def survey_options(args: Namespace) -> crackkit.Options:
    from crackkit import scales

    scale: scales.ScaleSource | None = None
    if args.mm_per_px is not None:
        scale = scales.GivenScale(args.mm_per_px)
    elif args.scale_points is not None:
        x1, y1, x2, y2, distance_mm = args.scale_points
        scale = scales.TwoPoints((x1, y1), (x2, y2), distance_mm)
    elif args.scale_table is not None:
        scale = scales.ScaleTable(args.scale_table)
    elif args.distance_mm is not None:
        scale = scales.CameraDistance(args.distance_mm)
    elif args.target is not None:
        scale = scales.PrintedTarget(args.target)
    return crackkit.Options(
        scale=scale,
        bands=None if args.bands is None else crackkit.load_bands(args.bands),
        travel_deg=args.travel_deg,
        crack_classes=tuple(args.crack_class),
        min_area_px=args.min_area_px,
        profiles=args.profiles,
    )


def summarise(survey: Survey) -> int:
    """Print the closing summary, and return the exit status."""
    from crackkit.report.page import figure

    failed, unit = survey.failed, survey.unit
    for image in failed[:_FAILURES_SHOWN]:
        print(f"Failed: {image.error}", file=sys.stderr)
    examined, with_defects = (
        len(survey.images) - len(failed),
        sum(bool(i.defects) for i in survey.images),
    )
    print(f"Images:  {examined} examined, {with_defects} with defects, {len(failed)} failed")
    print(f"Defects: {len(survey.defects)}, with {figure(survey.crack_length())} {unit} of crack")
    if widest := survey.widest():
        image, crack = widest
        bound = "at most " if crack.width_is_upper_bound else ""
        width = figure(getattr(crack, f"max_width_{unit}"))
        print(f"Widest:  {bound}{width} {unit}, in {image.image}")
    if patches := sorted({d.category for d in survey.defects if d.perimeter_px is not None}):
        print(
            f"Measured as areas: {', '.join(patches)}. If one is a crack, add --crack-class NAME."
        )
    if examined and unit == "px":
        print("For millimetres, give a scale such as --mm-per-px.")
    print(f"Report:  {survey.report}")
    return 1 if failed else 0
