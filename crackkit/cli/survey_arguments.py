"""The arguments that the commands which fill a result folder share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import crackkit
from crackkit.errors import CrackkitError

if TYPE_CHECKING:
    from crackkit.measure.bands import WidthBands
    from crackkit.scales import ScaleSource


def add_batch_arguments(parser: ArgumentParser) -> None:
    """For every command that fills a result folder."""
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the result folder")
    parser.add_argument("--overwrite", action="store_true", help="replace other results in it")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://HOST:8786"
    )


def add_survey_arguments(parser: ArgumentParser) -> None:
    """For `inspect` and `measure`."""
    add_batch_arguments(parser)
    add_measuring_arguments(parser)
    parser.add_argument(
        "--crack-class",
        action="append",
        default=[],
        metavar="NAME",
        help="a category that is a crack though not named so; may be repeated",
    )


def add_labels_argument(parser: ArgumentParser) -> None:
    """For `inspect` and `report`."""
    parser.add_argument(
        "--labels",
        choices=("labelme", "coco"),
        action="append",
        default=[],
        help="also write the findings as label files, to correct and train on; may be repeated",
    )


def add_measuring_arguments(parser: ArgumentParser) -> None:
    """The settings that `report` can change afterwards."""
    scale = parser.add_argument_group("scale (without one, sizes are in pixels)")
    one = scale.add_mutually_exclusive_group()
    one.add_argument(
        "--mm-per-px", type=float, metavar="X", help="the same for every photo; all of one size"
    )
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
        help="each photo, or one that it overlaps, shows the card from `crackkit target`, whose "
        "bar measures this (100 if printed at full size); also corrects perspective",
    )
    scale.add_argument(
        "--sensor-width-mm",
        type=float,
        metavar="MM",
        help="with --distance-mm, for uncropped photos whose EXIF data is not enough",
    )
    scale.add_argument(
        "--scale-error-percent",
        type=float,
        default=0,
        metavar="P",
        help="how far the scale may be off, such as by an error in the distance; widens the "
        "intervals of widths",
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
        "--min-area-px", type=int, default=1, metavar="N", help="skip smaller defects"
    )
    more.add_argument("--profiles", action="store_true", help="write widths along each crack too")


def scale_of(args: Namespace) -> ScaleSource | None:
    """The scale that the arguments give, if any."""
    from crackkit import scales

    if args.sensor_width_mm is not None and args.distance_mm is None:
        raise CrackkitError("--sensor-width-mm gives no scale alone. Add --distance-mm.")
    scale: scales.ScaleSource | None = None
    if args.mm_per_px is not None:
        scale = scales.GivenScale(args.mm_per_px)
    elif args.scale_points is not None:
        x1, y1, x2, y2, distance_mm = args.scale_points
        scale = scales.TwoPoints((x1, y1), (x2, y2), distance_mm)
    elif args.scale_table is not None:
        scale = scales.ScaleTable(args.scale_table)
    elif args.distance_mm is not None:
        scale = scales.CameraDistance(args.distance_mm, args.sensor_width_mm)
    elif args.target is not None:
        scale = scales.PrintedTarget(args.target)
    return scale


def bands_of(args: Namespace) -> WidthBands | None:
    """The width bands that the arguments name, if any."""
    return None if args.bands is None else crackkit.load_bands(args.bands)


def survey_options(args: Namespace) -> crackkit.Options:
    """The options of `inspect` and `measure`."""
    return crackkit.Options(
        scale=scale_of(args),
        scale_error_percent=args.scale_error_percent,
        bands=bands_of(args),
        travel_deg=args.travel_deg,
        crack_classes=tuple(args.crack_class),
        min_area_px=args.min_area_px,
        profiles=args.profiles,
    ).settled(None)
