"""Working through a list of images on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

from crackkit.cores import core_count

_IMAGES_HELD = 64

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_order(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    *,
    progress: bool,
    most_threads: int = 8,
) -> Iterator[_Result]:
    """As `map`, with few results held at a time."""
    with (
        ThreadPoolExecutor(min(core_count(), most_threads)) as pool,
        tqdm(
            total=len(items), unit="image", leave=False, disable=None if progress else True
        ) as bar,
    ):
        for first in range(0, len(items), _IMAGES_HELD):
            for result in pool.map(work, items[first : first + _IMAGES_HELD]):
                bar.update()
                yield result
