"""Find what is unlike a sound surface, and total it by class and section."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.survey_arguments import add_batch_arguments
from crackkit.cli.survey_summary import print_failures
from crackkit.cli.video_arguments import add_video_arguments, video_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "photos",
        type=Path,
        nargs="+",
        metavar="PHOTOS",
        help="photos, or a folder or video for each section",
    )
    add_batch_arguments(parser)
    add_video_arguments(parser)
    parser.add_argument(
        "--scorer",
        type=Path,
        required=True,
        metavar="FILE",
        help="an exported scorer, trained on sound photos with "
        "configs/anomaly_triage/cpu-features.yaml",
    )
    parser.add_argument(
        "--classifier",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="an exported classifier, or a folder of them, to name the anomalies; several vote",
    )
    parser.add_argument("--tile-px", type=int, metavar="N", help="default 256")
    parser.add_argument(
        "--threshold", type=float, metavar="X", help="default 0.5; lower flags more tiles"
    )


def run(args: Namespace) -> int:
    from crackkit.anomalies.results import SOUND, tile_totals

    result = crackkit.triage(
        args.photos,
        args.out,
        scorer=args.scorer,
        classifiers=args.classifier,
        tile_px=args.tile_px,
        threshold=args.threshold,
        video=video_options(args),
        overwrite=args.overwrite,
        scheduler=args.scheduler,
        progress=True,
    )
    photos, failed, totals = result.photos, result.failed, tile_totals(result.photos)
    print_failures(photo.error for photo in failed if photo.error)
    flagged = sum(bool(photo.defective) for photo in photos)
    print(f"Photos: {flagged} of {len(photos)} to look at, {len(failed)} failed")
    print(f"Tiles:  {', '.join(f'{totals[name]} {name}' for name in (SOUND, *result.class_names))}")
    print(f"Report: {result.report}")
    return 1 if failed else 0
