"""Labels in, everything that is wrong with them out."""

from collections import defaultdict
from io import BytesIO
from itertools import zip_longest
from pathlib import Path

import numpy as np

from crackkit.datasets.audit import Audit, AuditedImage
from crackkit.datasets.contact_sheet import (
    COLUMNS,
    ROWS,
    TILE_PX,
    Thumbnail,
    contact_sheet,
    labelled_picture,
)
from crackkit.datasets.examples import Reading
from crackkit.datasets.groups import SceneGroups, group_rule
from crackkit.datasets.sources import find_labels
from crackkit.datasets.summary import SplitCounts, Summary
from crackkit.formats.drawing import Drawing
from crackkit.formats.folder_names import SPLITS
from crackkit.io.files import replacing
from crackkit.io.previews import read_preview

SHEET_FILE = "contact-sheet.png"


def check(
    source: str | Path,
    out: str | Path,
    *,
    reading: Reading | None = None,
    group_by: str = "name",
    progress: bool = False,
) -> Summary:
    """Read anything that `convert` reads, and write its problems and a contact sheet.

    Args:
        source: A folder of labels, or one label file.
        out: The folder for `problems.txt` and `contact-sheet.png`.
        reading: How to read the source. Here, a class that its `classes` do not list is an error.
        group_by: Which images show one scene: `name`, `folder`, `file` or a regular expression.
        progress: Whether to show a progress bar.

    Returns:
        The counts of each split, and every problem found.
    """
    out, reading, rule = Path(out), reading or Reading(), group_rule(group_by)
    audit = Audit(find_labels(Path(source), reading, out), reading)
    # For each kind of image, those that drew the lowest numbers: a fair sample of fixed size.
    samples: dict[str, list[tuple[float, AuditedImage, Drawing]]] = defaultdict(list)
    rng = np.random.default_rng(0)
    for entry, drawing in audit.read(progress=progress):
        drawn = rng.random(), entry, drawing
        for kind in [*(entry.counts or [""]), *["\0warning"] * entry.has_warning]:
            samples[kind] = sorted([*samples[kind], drawn], key=lambda s: s[0])[: COLUMNS * ROWS]
    entries, classes = audit.entries, audit.classes
    groups = SceneGroups(entries, rule)
    splits = [entry.example.split for entry in entries]
    counts = {
        split or "all": SplitCounts.of(entry for entry in entries if entry.example.split == split)
        for split in (*SPLITS, None)
        if split in splits
    }
    problems = [*audit.problems, *classes.warnings, *classes.unlisted_as_errors()]
    problems += groups.leaks([split or "train" for split in splits])
    summary = Summary(out, audit.found.layout, classes.names, counts, groups.count, problems)
    summary.write_problems()
    turns = zip_longest(*(samples[kind] for kind in sorted(samples)))
    in_turn = (sample for turn in turns for sample in turn if sample)
    shown = list({id(entry): (entry, drawing) for _, entry, drawing in in_turn}.values())
    tiles = [_tile(*sample, classes.names) for sample in shown[: COLUMNS * ROWS]]
    with replacing(out / SHEET_FILE) as scratch:
        contact_sheet(tiles, classes.names, counts).save(scratch, "PNG", compress_level=1)
    return summary


def _tile(entry: AuditedImage, drawing: Drawing, names: list[str]) -> Thumbnail:
    example = entry.example
    embedded = example.embedded() if entry.is_embedded and example.embedded else None
    photo = BytesIO(embedded) if embedded else example.photo
    rgb = read_preview(photo, TILE_PX)[1] if photo else None
    caption = "! " * entry.has_warning + Path(example.photo or example.photo_name).name
    return Thumbnail(labelled_picture(rgb, drawing, names), caption)
