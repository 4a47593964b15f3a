"""Turn a checkpoint into a portable model for `inspect --model` (needs Detectron2)."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import crackkit
from crackkit.cli.config_arguments import add_config_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--weights", required=True, metavar="FILE", help="the checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL.onnx")
    parser.add_argument("--no-quantise", action="store_true", help="keep 32 bits: slower")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export")


def run(args: Namespace) -> int:
    crackkit.export(
        args.config_file,
        args.weights,
        args.out,
        args.overrides,
        quantise=not args.no_quantise,
        overwrite=args.overwrite,
    )
    print(f"Wrote {args.out}, and {args.out.with_suffix('.safetensors')} to fine-tune from.")
    return 0
