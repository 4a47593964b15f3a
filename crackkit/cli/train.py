"""Train or evaluate a model (needs Detectron2)."""

import json
import math
from argparse import ArgumentParser, Namespace
from typing import Any

import crackkit
from crackkit.cli.config_arguments import add_config_arguments
from crackkit.cli.score_table import print_scores


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "--eval-only", action="store_true", help="score MODEL.WEIGHTS; do not train"
    )
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    parser.add_argument("--json", action="store_true", help="print every score, as JSON")
    launch = parser.add_argument_group("several GPUs and machines, as in Detectron2")
    launch.add_argument("--num-gpus", type=int, default=1, metavar="N", help="on each machine")
    launch.add_argument("--num-machines", type=int, default=1, metavar="N")
    launch.add_argument(
        "--machine-rank", type=int, default=0, metavar="K", help="this one's, from 0"
    )
    launch.add_argument(
        "--dist-url", default="auto", metavar="URL", help="tcp://FIRST_MACHINE:PORT"
    )


def run(args: Namespace) -> int:
    if args.eval_only:
        scores = crackkit.evaluate(args.config_file, args.overrides, resume=args.resume)
    else:
        scores = crackkit.train(
            args.config_file,
            args.overrides,
            resume=args.resume,
            num_gpus=args.num_gpus,
            num_machines=args.num_machines,
            machine_rank=args.machine_rank,
            dist_url=args.dist_url,
        )
    if args.json:
        print(json.dumps(_rounded(scores), indent=2))
    else:
        print_scores(scores)
    return 0


def _rounded(scores: Any) -> Any:
    if isinstance(scores, dict):
        return {name: _rounded(value) for name, value in scores.items()}
    return None if math.isnan(scores) else round(scores, 4)
