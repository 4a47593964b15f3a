#!/usr/bin/env python
"""The same as `crackkit train`."""

import sys

from crackkit.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
