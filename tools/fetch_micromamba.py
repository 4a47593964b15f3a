#!/usr/bin/env python
"""Install micromamba from conda-forge into a folder, for machines that have no conda."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def fetch(prefix: str) -> None:
    packages = await solve(
        ["conda-forge"], ["micromamba>=2,<3"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
