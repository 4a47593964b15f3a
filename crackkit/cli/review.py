"""Check and correct a result folder in the browser."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.survey_summary import print_failures, print_totals


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the result folder")
    parser.add_argument("--photos", type=Path, metavar="DIR", help="where the photos have moved to")
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.add_argument(
        "--from-labelme",
        nargs="?",
        const="",
        metavar="LABELS",
        help="open no page, but take over what was changed in DIR/labelme, or in LABELS",
    )


def run(args: Namespace) -> int:
    if args.from_labelme is not None:
        return _take_over(args)
    totals = crackkit.review_survey(
        args.folder, photos=args.photos, port=args.port, open_browser=not args.no_browser
    )
    if totals is not None:
        print_totals(totals, args.folder)
    return 0


def _take_over(args: Namespace) -> int:
    survey = crackkit.open_survey(args.folder, photos=args.photos)
    imported = survey.import_labelme(args.from_labelme or None)
    for remark in imported.remarks:
        print(f"Warning: {remark}", file=sys.stderr)
    print_failures(imported.errors)
    print(f"Changed: {len(imported.images)} images; {len(imported.errors)} files were not used")
    if totals := crackkit.report(args.folder):
        print_totals(totals, args.folder)
    return int(bool(imported.errors))
