"""The threads that run the network. All images share them, which bounds its memory."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from crackkit.inference.runtime import tiles_at_once


def map_tiles(function: Callable[[Any], Any], tiles: Iterable[Any]) -> Iterable[Any]:
    """For `Segmenter.map_tiles`, so that a single large photo uses every core too."""
    return _pool(os.getpid()).map(function, tiles)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(tiles_at_once())
