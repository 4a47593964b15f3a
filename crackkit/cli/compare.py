"""Find which cracks are new or have grown between visits."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit

_MOST_LISTED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before",
        type=Path,
        nargs="+",
        metavar="BEFORE",
        help="the result folder of the earlier visit, or those of several, oldest first",
    )
    parser.add_argument("after", type=Path, metavar="AFTER", help="that of the latest visit")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--photos",
        type=Path,
        action="append",
        metavar="DIR",
        help="where photos have moved to; may be given once for each visit",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace tables in DIR that were edited"
    )


def run(args: Namespace) -> int:
    from crackkit.comparison.page import change_text

    comparison = crackkit.compare(
        args.before,
        args.after,
        args.out,
        photos=args.photos,
        overwrite=args.overwrite,
        progress=True,
    )
    for caution in comparison.cautions:
        print(f"crackkit: {caution}", file=sys.stderr)
    counts = (f"{count} {change.replace('_', ' ')}" for change, count in comparison.counts.items())
    print(f"Cracks:  {', '.join(counts) or 'none'}")
    for crack in comparison.changes[:_MOST_LISTED]:
        if crack.change in ("grown", "new"):
            texts = ((size, change_text(crack, f"{size}_change")) for size in ("length", "width"))
            sizes = ", ".join(f"{size} {text}" for size, text in texts if text)
            heading = f"{crack.change.title()}:"
            print(f"{heading:<9}crack {crack.crack_id} in {crack.after_image}: {sizes}")
    print(f"Report:  {comparison.report}")
    return 0
