"""What `convert`, `check` and `score` print."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crackkit.datasets.examples import Problem
    from crackkit.datasets.summary import Summary

_PROBLEMS_SHOWN = 30
_SHOWN_OF_A_KIND = 3


def print_problems(problems: Sequence[Problem]) -> None:
    """A few with each remedy, so that a hundred missing photos hide nothing else."""
    kinds: Counter[str] = Counter()
    shown: list[str] = []
    for problem in problems:
        kinds[remedy := problem.text.rpartition(". ")[2].rpartition(", ")[2]] += 1
        if kinds[remedy] <= _SHOWN_OF_A_KIND and len(shown) < _PROBLEMS_SHOWN:
            shown.append(str(problem))
    if more := len(problems) - len(shown):
        shown.append(f"... and {more} more")
    sys.stderr.writelines(f"{line}\n" for line in shown)


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        padded = (f"{cell!s:>{width}}" for cell, width in zip(cells, widths[1:], strict=True))
        print(f"{name!s:<{widths[0]}}", *padded, sep="  ")


def summarise(summary: Summary) -> int:
    """Print the closing summary, and return the exit status."""
    from crackkit.outputs.wording import counted

    print_problems(summary.problems)
    if summary.splits:
        print(f"Read as {summary.layout}: {counted(summary.group_count, 'scene')}")
        print_table(_counts_table(summary))
    errors = len(summary.errors)
    warnings = counted(len(summary.problems) - errors, "warning")
    where = f", listed in {summary.problems_file}" if summary.problems else ""
    print(f"Problems: {counted(errors, 'error')}, {warnings}{where}")
    return 1 if errors else 0


def _counts_table(summary: Summary) -> list[list[object]]:
    counts, has_outlines = summary.splits.values(), summary.layout != "class folders"
    rows: list[list[object]] = [["", *summary.splits], ["Images", *(c.images for c in counts)]]
    if has_outlines:
        rows.append(["  without defects", *(c.sound_images for c in counts)])
    classes = list(enumerate(summary.class_names, start=1))
    rows += [[f"  with {k}. {name}", *(c.images_with[name] for c in counts)] for k, name in classes]
    if has_outlines:
        rows.append(["Defects", *(c.instances.total() for c in counts)])
    if has_outlines and len(classes) > 1:
        rows += [[f"  {k}. {name}", *(c.instances[name] for c in counts)] for k, name in classes]
    return rows
