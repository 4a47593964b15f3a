"""Measure the defects in mask images and label files."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from crackkit.cli.survey_arguments import add_survey_arguments, survey_options
from crackkit.cli.survey_summary import carry_out


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("masks", type=Path, nargs="+", metavar="MASKS", help="files or folders")
    add_survey_arguments(parser)
    parser.add_argument("--photos", type=Path, metavar="DIR", help="take widths from these photos")
    parser.add_argument(
        "--mask-class",
        type=_name_and_value,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a category's grey level or #rrggbb colour in mask images; may be repeated",
    )


def run(args: Namespace) -> int:
    from crackkit.workflows.measure import plan_measuring

    options = survey_options(args)
    return carry_out(plan_measuring(args.masks, args.photos, dict(args.mask_class), options), args)


def _name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise ArgumentTypeError(f"write {text!r} as NAME=VALUE, such as crack=255")
    return name, value
