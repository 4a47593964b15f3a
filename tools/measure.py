#!/usr/bin/env python
"""The same as `crackkit measure`."""

import sys

from crackkit.cli import main

if __name__ == "__main__":
    sys.exit(main(["measure", *sys.argv[1:]]))
