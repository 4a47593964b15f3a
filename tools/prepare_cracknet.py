#!/usr/bin/env python
"""Build CrackNet's training files from the openly licensed sets. See docs/training.md."""

import argparse
from pathlib import Path

from crackkit.data.cracknet_sets import prepare_cracknet_sets
from crackkit.data.scene_sets import prepare_scene_sets
from crackkit.data.sdnet_sets import prepare_sdnet_sets
from crackkit.data.site_sets import prepare_site_sets
from crackkit.data.site_sources import SOURCES, sort_site_sources
from crackkit.errors import CrackkitError
from crackkit.inference.runtime import load_exported

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("open_sets", type=Path, help="folder that holds uavcrack/, metu/, ...")
    parser.add_argument("--out", type=Path, default=Path("datasets/cracknet"))
    parser.add_argument("--scenes", type=int, default=16_000, help="how many to generate")
    step = parser.add_mutually_exclusive_group()
    step.add_argument(
        "--sort",
        nargs=2,
        action="append",
        metavar=("SET", "CLONE"),
        help=f"only copy from a clone into the folder of open sets; SET is {', '.join(SOURCES)}",
    )
    step.add_argument(
        "--sites",
        type=Path,
        metavar="MODEL.onnx",
        help="build the sets of sites.yaml instead, with this model's false alarms",
    )
    step.add_argument(
        "--sdnet",
        type=Path,
        metavar="MODEL.onnx",
        help="build the sets of SDNET2018's whole photos instead, which this model outlines",
    )
    step.add_argument(
        "--scene",
        type=Path,
        metavar="MODEL.onnx",
        help="build the sets of scene.yaml instead, from the other sets and this model's marks",
    )
    args = parser.parse_args()
    try:
        if args.sort:
            if unknown := {name for name, _ in args.sort} - set(SOURCES):
                parser.error(f"--sort takes {', '.join(SOURCES)}, not {', '.join(unknown)}")
            sort_site_sources({name: Path(clone) for name, clone in args.sort}, args.open_sets)
        elif args.sites:
            segmenter = load_exported(args.sites).segmenter
            prepare_site_sets(args.open_sets, args.out, segmenter, args.scenes)
        elif args.sdnet:
            prepare_sdnet_sets(args.open_sets, args.out, load_exported(args.sdnet).segmenter)
        elif args.scene:
            prepare_scene_sets(args.open_sets, args.out, load_exported(args.scene).segmenter)
        else:
            prepare_cracknet_sets(args.open_sets, args.out, args.scenes)
    except CrackkitError as error:
        parser.error(str(error))
