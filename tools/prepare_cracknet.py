#!/usr/bin/env python
"""Build CrackNet's training files from the openly licensed sets. See datasets/README.md."""

import argparse
from pathlib import Path

from crackkit.data.cracknet_sets import prepare_cracknet_sets
from crackkit.errors import CrackkitError

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("open_sets", type=Path, help="folder that holds uavcrack/, metu/, ...")
    parser.add_argument("--out", type=Path, default=Path("datasets/cracknet"))
    parser.add_argument("--scenes", type=int, default=16_000, help="how many to generate")
    args = parser.parse_args()
    try:
        prepare_cracknet_sets(args.open_sets, args.out, args.scenes)
    except CrackkitError as error:
        parser.error(str(error))
