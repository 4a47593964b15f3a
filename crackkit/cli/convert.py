"""Turn label files, masks or class folders into COCO files to train on."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

import crackkit
from crackkit.cli.label_arguments import add_source_arguments, reading
from crackkit.cli.label_summaries import summarise


def add_arguments(parser: ArgumentParser) -> None:
    add_source_arguments(parser, "keep only these classes, in this order")
    parser.add_argument("--overwrite", action="store_true", help="replace the files in --out")
    group = parser.add_argument_group("splitting (a source's own splits are kept; else 7:1:2)")
    group.add_argument(
        "--split", type=_ratio, metavar="A:B:C", help="split everything afresh to train:val:test"
    )
    group.add_argument("--val-share", type=float, metavar="X", help="carve a val from train")
    group.add_argument("--val-as-test", action="store_true", help="the source's val is the test")
    group.add_argument("--folds", type=int, metavar="K", help="write fold1/ to foldK/")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="default 0")


def run(args: Namespace) -> int:
    summary = crackkit.convert(
        args.source,
        args.out,
        reading=reading(args),
        split=args.split,
        val_share=args.val_share,
        val_as_test=args.val_as_test,
        folds=args.folds,
        group_by=args.group_by,
        seed=args.seed,
        overwrite=args.overwrite,
        progress=True,
    )
    status = summarise(summary)
    print(f"Dataset:  {summary.folder}" + " (without the images that have errors)" * status)
    return status


def _ratio(text: str) -> list[float]:
    try:
        return [float(share) for share in text.split(":")]
    except ValueError as error:
        raise ArgumentTypeError(f"write {text!r} as shares, such as 7:1:2") from error
