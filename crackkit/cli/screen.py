"""List the frames and tiles of a survey that may be cracked."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.survey_arguments import add_batch_arguments
from crackkit.cli.survey_summary import print_failures
from crackkit.cli.video_arguments import add_video_arguments, video_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "photos", type=Path, nargs="+", metavar="PHOTOS", help="photos, videos or folders"
    )
    add_batch_arguments(parser)
    add_video_arguments(parser)
    parser.add_argument(
        "--cascade",
        type=Path,
        metavar="FILE",
        help="from `crackkit calibrate` (default: the shipped CrackNet, uncalibrated)",
    )


def run(args: Namespace) -> int:
    from crackkit.workflows.screen import UNCALIBRATED

    result = crackkit.screen(
        args.photos,
        args.out,
        cascade=args.cascade,
        video=video_options(args),
        overwrite=args.overwrite,
        scheduler=args.scheduler,
        progress=True,
    )
    frames, failed = result.frames, result.failed
    print_failures(frame.error for frame in failed if frame.error)
    unreadable = f", {len(failed)} of them unreadable" if failed else ""
    print(f"Frames: {len(result.kept)} of {len(frames)} to look at{unreadable}")
    print(f"Tiles:  {sum(f.kept_tiles for f in frames)} of {sum(f.tiles for f in frames)} kept")
    for name, count in result.discarded_by_stage.items():
        print(f"        {count} discarded by {name}")
    print(result.promise or UNCALIBRATED)
    print(f"Report: {result.report}")
    return 1 if failed else 0
