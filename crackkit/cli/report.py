"""Make a result folder's outputs again, with its corrections or other settings, or as a PDF."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.survey_arguments import (
    add_labels_argument,
    add_measuring_arguments,
    bands_of,
    scale_of,
)
from crackkit.cli.survey_summary import print_totals


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the result folder")
    parser.add_argument("--photos", type=Path, metavar="DIR", help="where the photos have moved to")
    parser.add_argument("--pdf", type=Path, metavar="FILE", help="write the report as a PDF too")
    parser.add_argument(
        "--details",
        type=Path,
        metavar="FILE",
        help="a TOML file with the title, structure, element, date, inspector, notes and logo",
    )
    parser.add_argument("--dxf", action="store_true", help="draw each photo with a scale for CAD")
    add_labels_argument(parser)
    add_measuring_arguments(parser)
    # A setting that is not given stays as the survey has it.
    parser.set_defaults(travel_deg=None, min_area_px=None, profiles=None)


def run(args: Namespace) -> int:
    totals = crackkit.report(
        args.folder,
        scale=scale_of(args),
        scale_error_percent=args.scale_error_percent,
        bands=bands_of(args),
        travel_deg=args.travel_deg,
        min_area_px=args.min_area_px,
        profiles=args.profiles,
        labels=args.labels,
        photos=args.photos,
        details=args.details,
        pdf=args.pdf,
        dxf=args.dxf,
    )
    if totals is None:
        print(f"Report:  {args.folder / 'report.html'}")
        return 0
    status = print_totals(totals, args.folder)
    if args.pdf:
        print(f"PDF:     {args.pdf}")
    return status
