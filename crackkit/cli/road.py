"""Rate each section of a road, from a drive's videos or photos."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from crackkit.cli.survey_arguments import add_batch_arguments
from crackkit.cli.survey_summary import print_failures
from crackkit.cli.video_arguments import add_video_arguments, video_options
from crackkit.weights import SHIPPED_MODEL

_CAMERA_OPTIONS = (
    ("--lane-width-m", "M", "between the middles of the lane's lines, or a path's edges"),
    ("--camera-height-m", "M", "of the lens above the road"),
    ("--field-of-view-deg", "DEG", "across the longer side; needed only without GPS or chainages"),
    ("--pitch-deg", "DEG", "how far the camera looks down, on a road without lines"),
    ("--mm-per-px", "X", "the scale of a camera that looks straight down"),
    ("--travel-deg", "DEG", "for that camera, the way ahead, clockwise from the top (default 0)"),
    ("--bonnet-percent", "P", "of the frame's height to leave out (default: found by itself)"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", type=Path, nargs="+", metavar="SOURCE", help="videos, photos or folders"
    )
    add_batch_arguments(parser)
    parser.add_argument(
        "--section-m", type=float, default=10, metavar="M", help="a section's length (default 10)"
    )
    parser.add_argument(
        "--model", type=Path, default=SHIPPED_MODEL, metavar="FILE", help="from `crackkit export`"
    )
    camera = parser.add_argument_group("camera (looking ahead, one of the first two is enough)")
    for option, metavar, text in _CAMERA_OPTIONS:
        camera.add_argument(option, type=float, metavar=metavar, help=text)
    camera.add_argument(
        "--point",
        type=float,
        nargs=4,
        action="append",
        default=[],
        metavar=("X", "Y", "RIGHT_M", "AHEAD_M"),
        help="a mark's pixel and its place on the road; give four",
    )
    add_video_arguments(parser)


def run(args: Namespace) -> int:
    from crackkit.roads.camera import RoadCamera

    camera = RoadCamera(
        height_m=args.camera_height_m,
        lane_width_m=args.lane_width_m,
        field_of_view_deg=args.field_of_view_deg,
        pitch_deg=args.pitch_deg,
        points=args.point,
        mm_per_px=args.mm_per_px,
        travel_deg=args.travel_deg or 0,
        bonnet_percent=args.bonnet_percent,
    )
    from crackkit.roads.wording import summary
    from crackkit.workflows.road import road

    result = road(
        args.sources,
        args.out,
        camera,
        section_m=args.section_m,
        video=video_options(args),
        model=args.model,
        overwrite=args.overwrite,
        scheduler=args.scheduler,
        progress=True,
    )
    print_failures(result.errors.values())
    for label, text in [*summary(result), ("Page", str(args.out / "road.html"))]:
        print(f"{label + ':':18}{text}")
    print("The indices are from the distresses seen: cracking and potholes.")
    for doubt in result.doubts:  # its notes were logged as the footage was read
        print(doubt)
    return 1 if result.errors else 0
