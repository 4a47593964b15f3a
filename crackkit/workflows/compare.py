"""Result folders of several visits in, what has changed out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import get_args

from crackkit.batch.inputs import Paths, find_inputs
from crackkit.comparison.history import follow_cracks, history_of
from crackkit.comparison.outputs import filling, write_tables
from crackkit.comparison.page import write_report
from crackkit.comparison.results import Change, Comparison, CrackChange
from crackkit.comparison.visit import Visit
from crackkit.errors import CrackkitError
from crackkit.io.read import INSPECTED_SUFFIXES
from crackkit.outputs.wording import counted
from crackkit.store.folder import ResultFolder, opened_folder
from crackkit.workflows.open_survey import prepare_survey


def compare(
    before: str | Path | Sequence[str | Path],
    after: str | Path,
    out: str | Path,
    *,
    photos: Paths | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Comparison:
    """Find which cracks are new, have grown or are gone. The surveys are only read.

    Photos are paired by what they show, and mosaics by their georeference. Each change is then
    measured in the two photos themselves, with people's corrections.

    Args:
        before: The result folder of the earlier visit, or those of several, oldest first.
        after: That of the latest visit.
        out: The folder for changes.csv, history.csv and report.html.
        photos: Where to look for photos that have moved since they were inspected.
        overwrite: Whether to replace tables in `out` that someone has edited.
        progress: Whether to show bars on a terminal.

    Returns:
        A row for each crack between the last two visits, and its sizes at all of them.

    Raises:
        CrackkitError: If a folder is no finished survey, has none of its photos, or is in use; or
            if `out` holds other work. Nothing is changed then.

    Example:
        comparison = crackkit.compare("results-2026", "results-2027", "changes")
        grown = [crack for crack in comparison.changes if crack.change == "grown"]
    """
    paths = [*map(Path, [before] if isinstance(before, str | Path) else before), Path(after)]
    if len(paths) < 2:
        raise CrackkitError("Give the result folders of at least two visits.")
    moved = {} if photos is None else find_inputs(photos, INSPECTED_SUFFIXES)
    with ExitStack() as stack:
        folders = {
            own: _opened(path, stack) for own, path in {p.resolve(): p for p in paths}.items()
        }
        visits = [Visit(folders[path.resolve()], moved) for path in paths]
        for visit in visits:
            _require_photos(visit)
        scratch = stack.enter_context(filling(Path(out), paths, overwrite=overwrite))
        steps = follow_cracks(visits, scratch, progress=progress)
        cracks = sorted(steps[-1], key=lambda crack: _urgency(crack.row))
        changes, history = [crack.row for crack in cracks], history_of(visits, steps)
        comparison = Comparison(Path(out), changes, history, list(_cautions(visits)))
        write_tables(scratch, comparison)
        write_report(scratch, comparison, cracks, visits)
    return comparison


def _opened(path: Path, stack: ExitStack) -> ResultFolder:
    folder = stack.enter_context(opened_folder(path, may_be_read_only=True))
    prepare_survey(folder, None)
    if not folder.run.get("finished"):
        raise CrackkitError(f"The run in {path} is unfinished. Run its command again first.")
    return folder


def _require_photos(visit: Visit) -> None:
    if not visit.photos:
        raise CrackkitError(
            f"Changes are measured in the photos, but those of {visit.folder.path} have moved, "
            "have changed or were never given. Name their folder with --photos."
        )


def _urgency(row: CrackChange) -> tuple[int, float, int]:
    """By the kind of change, and then by how far beyond doubt it is."""
    changes = (
        (row.length_change_px, row.length_change_uncertainty_px),
        (row.width_change_px, row.width_change_uncertainty_px),
    )
    certainty = max((abs(change or 0) / (doubt or 1) for change, doubt in changes))
    return (
        get_args(Change).index(row.change),
        -certainty * (row.change != "unchanged"),
        row.crack_id,
    )


def _cautions(visits: Sequence[Visit]) -> Iterator[str]:
    for visit in visits:
        if missing := len(visit.records) - len(visit.photos):
            yield f"{visit.name} lacks {counted(missing, 'photo')}. Nothing there was compared."
    for earlier, later in pairwise(visits):
        if earlier.date and later.date and earlier.date > later.date:
            yield (
                f"By the camera's clock, {earlier.name} ({earlier.date}) is later than "
                f"{later.name} ({later.date}). The oldest visit must be given first."
            )
