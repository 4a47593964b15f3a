"""Train or evaluate a model (needs Detectron2)."""

import json
import math
from argparse import ArgumentParser, Namespace
from typing import Any

import crackkit
from crackkit.cli.config_arguments import add_config_arguments


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--eval-only", action="store_true", help="score MODEL.WEIGHTS; do not train"
    )
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")


def run(args: Namespace) -> int:
    action = crackkit.evaluate if args.eval_only else crackkit.train
    print(
        json.dumps(_rounded(action(args.config_file, args.overrides, resume=args.resume)), indent=2)
    )
    return 0


def _rounded(scores: Any) -> Any:
    if isinstance(scores, dict):
        return {name: _rounded(value) for name, value in scores.items()}
    return None if math.isnan(scores) else round(scores, 4)
