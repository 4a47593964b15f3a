"""report.html of `compare`."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crackkit.comparison.pictures import Illustration
from crackkit.comparison.results import Comparison, CrackAtVisit, CrackChange
from crackkit.comparison.step import Crack
from crackkit.comparison.visit import Visit
from crackkit.outputs.page import figure, write_page

_HERE = Path(__file__).parent
_MOST_CRACKS = 5000  # in the page, the changed ones first; the table holds them all
_MOST_ILLUSTRATIONS = 12


def write_report(
    folder: Path, comparison: Comparison, cracks: Sequence[Crack], visits: Sequence[Visit]
) -> None:
    """Write the page.

    Args:
        folder: Where report.html goes.
        comparison: Its rows and their history.
        cracks: Those of the comparison's `changes`, in their order.
        visits: Oldest first.
    """
    script = (_HERE / "compare.js").read_text(encoding="utf-8")
    history = defaultdict(list)
    for point in comparison.history:
        history[point.crack_id].append(point)
    listed = cracks[:_MOST_CRACKS]
    write_page(
        folder / "report.html",
        _HERE / "compare.html.jinja",
        comparison=comparison,
        visits=visits,
        rows=[crack.row for crack in listed],
        change_text=change_text,
        details=[_details(crack, history[crack.row.crack_id]) for crack in listed],
        script=script,
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def change_text(row: CrackChange, name: str) -> str:
    """Such as `+12.5 ± 3.10 mm`, for `length_change`; empty if it is not known."""
    for unit in ("mm", "px"):
        if (change := getattr(row, f"{name}_{unit}")) is not None:
            sign = "+" if change > 0 else "\N{MINUS SIGN}" if change < 0 else ""
            uncertainty = figure(getattr(row, f"{name}_uncertainty_{unit}"))
            return f"{sign}{figure(abs(change))} ± {uncertainty} {unit}"
    return ""


def _details(crack: Crack, history: Sequence[CrackAtVisit]) -> dict[str, Any]:
    unit = "mm" if any(point.length_mm is not None for point in history) else "px"
    plots = {
        size: [
            [point.visit, round(value, 3), round(getattr(point, f"{size}_uncertainty_{unit}"), 3)]
            for point in history
            if (value := getattr(point, f"{size}_{unit}")) is not None
        ]
        for size in ("length", "mean_width")
    }
    return {
        "illustrations": _illustrations(crack.illustrations)[:_MOST_ILLUSTRATIONS],
        "unit": unit,
        "plots": plots,
    }


def _illustrations(illustrations: Sequence[Illustration]) -> list[dict[str, Any]]:
    """Pieces of a crack that share their pictures are shown together."""
    by_stem: dict[str, dict[str, Any]] = {}
    for illustration in illustrations:
        facts = {
            "stem": illustration.stem,
            "images": illustration.images,
            "box": illustration.box_xywh,
        }
        shown = by_stem.setdefault(
            illustration.stem, facts | {"isCloseUp": illustration.is_close_up, "marks": {}}
        )
        for state, path in illustration.marks.items():
            shown["marks"][state] = shown["marks"].get(state, "") + path
    return list(by_stem.values())
