"""Write the printable target that gives photos their scale."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("target.pdf"), metavar="PDF")


def run(args: Namespace) -> int:
    crackkit.write_target(args.out)
    print(f"Wrote {args.out}. Print it, measure its bar in millimetres, and pass that to --target.")
    return 0
