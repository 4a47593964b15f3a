"""Score predictions against labels: pixels, centrelines, lengths, widths and COCO AP."""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.label_arguments import add_reading_arguments, reading
from crackkit.cli.label_summaries import print_problems, print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "predictions",
        type=Path,
        metavar="PREDICTIONS",
        help="a result folder of `inspect`, masks, or COCO, LabelMe or YOLO files",
    )
    parser.add_argument("labels", type=Path, metavar="LABELS", help="anything that `convert` reads")
    parser.add_argument("--split", choices=("train", "val", "test"), help="only these labels")
    parser.add_argument("--out", type=Path, metavar="JSON", help="save the scores, by image too")
    parser.add_argument(
        "--crack-class",
        action="append",
        default=[],
        metavar="NAME",
        help="a class that has a length and a width though not named a crack; may be repeated",
    )
    add_reading_arguments(parser, "score only these classes")


def run(args: Namespace) -> int:
    scores = crackkit.score(
        args.predictions,
        args.labels,
        reading=reading(args),
        split=args.split,
        crack_classes=args.crack_class,
        out=args.out,
        progress=True,
    )
    print_problems(scores.problems)
    columns = list(scores.by_class.items())
    if len(columns) > 1:
        columns.append(("overall", scores.overall))
    rows = [
        [name, *("-" if math.isnan(of[name]) else f"{of[name]:z.3f}" for _, of in columns)]
        for name in scores.overall
        if not all(math.isnan(of[name]) for _, of in columns)
    ]
    print(f"Images scored: {len(scores.by_image)}")
    print_table([["", *(title for title, _ in columns)], *rows])
    return int(any(problem.is_error for problem in scores.problems))
