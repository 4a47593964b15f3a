"""The short table that ends a training run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from crackkit.cli.label_summaries import print_table

_HEADLINES = (
    *("precision", "recall", "F1", "IoU", "clIoU", "flagged", "AUROC", "mean_accuracy", "loss"),
    *("box_AP", "box_AP50", "mask_AP", "mask_AP50"),
)
_MOST_COLUMNS = 6  # of a group that has none of those


def print_scores(scores: dict[str, Any]) -> None:
    """Print a row of the main `scores` for each dataset and class; like rows share a table."""
    tables = defaultdict(list)
    for path, group in _groups(scores, ()):
        if path[-1:] != ("confusion",):
            columns = [name for name in _HEADLINES if name in group] or list(group)[:_MOST_COLUMNS]
            cells = ["-" if math.isnan(group[name]) else f"{group[name]:.3f}" for name in columns]
            tables[tuple(columns)].append([" ".join(path), *cells])
    for names, rows in tables.items():
        print_table([["", *names], *rows])
    print("Add --json for every score." if tables else "Nothing was scored.")


def _groups(
    scores: dict[str, Any], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], dict[str, float]]]:
    if own := {name: value for name, value in scores.items() if not isinstance(value, dict)}:
        yield path, own
    for name, value in scores.items():
        if isinstance(value, dict):
            yield from _groups(value, (*path, name))
