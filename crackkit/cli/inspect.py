"""Find and measure the cracks in photos. Videos are read too."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from crackkit.cli.survey_arguments import add_labels_argument, add_survey_arguments, survey_options
from crackkit.cli.survey_summary import carry_out
from crackkit.cli.video_arguments import add_video_arguments, video_options
from crackkit.errors import CrackkitError
from crackkit.weights import SHIPPED_MODEL


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "photos", type=Path, nargs="+", metavar="PHOTOS", help="photos, videos or folders"
    )
    add_survey_arguments(parser)
    add_labels_argument(parser)
    add_video_arguments(parser)
    group = parser.add_argument_group("model (default: the shipped CrackNet)")
    model = group.add_mutually_exclusive_group()
    model.add_argument(
        "--model", type=Path, default=SHIPPED_MODEL, metavar="FILE", help="from `crackkit export`"
    )
    model.add_argument("--config-file", type=Path, metavar="YAML", help="run it in Detectron2")
    group.add_argument("--weights", metavar="FILE", help="the checkpoint for --config-file")


def run(args: Namespace) -> int:
    if (args.config_file is None) != (args.weights is None):
        raise CrackkitError("--config-file and --weights go together. Give both, or use --model.")
    model = args.model
    if args.config_file:
        from crackkit.engine.models import load_for_inspection

        model = load_for_inspection(args.config_file, args.weights)
    from crackkit.workflows.inspect import plan_inspection

    batch = plan_inspection(
        args.photos, model, survey_options(args), args.labels, video_options(args)
    )
    return carry_out(batch, args, args.labels)
