"""What a comparison returns. docs/compare.md defines each field; None means "not known"."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Change = Literal["grown", "new", "gone", "unchanged", "not_compared"]


@dataclass(kw_only=True)
class CrackChange:
    """One crack from one visit to the next: a row of changes.csv."""

    crack_id: int = 0
    change: Change = "not_compared"
    before_image: str | None = None
    before_defect_id: int | None = None
    after_image: str | None = None
    after_defect_id: int | None = None
    length_change_mm: float | None = None
    length_change_uncertainty_mm: float | None = None
    width_change_mm: float | None = None
    width_change_uncertainty_mm: float | None = None
    local_width_change_mm: float | None = None
    local_width_change_uncertainty_mm: float | None = None
    length_mm: float | None = None
    mean_width_mm: float | None = None
    length_change_px: float | None = None
    length_change_uncertainty_px: float | None = None
    width_change_px: float | None = None
    width_change_uncertainty_px: float | None = None
    local_width_change_px: float | None = None
    local_width_change_uncertainty_px: float | None = None
    length_px: float | None = None
    mean_width_px: float | None = None
    compared_percent: float = 0
    remark: str | None = None
    before_defects: str | None = None
    after_defects: str | None = None


@dataclass(kw_only=True)
class CrackAtVisit:
    """One crack's size at one visit: a row of history.csv."""

    crack_id: int
    visit: int
    folder: str
    date: str | None
    change: Change | None
    image: str | None
    defect_id: int | None
    length_mm: float | None = None
    length_uncertainty_mm: float | None = None
    mean_width_mm: float | None = None
    mean_width_uncertainty_mm: float | None = None
    length_px: float | None = None
    length_uncertainty_px: float | None = None
    mean_width_px: float | None = None
    mean_width_uncertainty_px: float | None = None


@dataclass
class Comparison:
    """What `compare` returns.

    Attributes:
        folder: Where it was written.
        changes: Of each crack between the last two visits; those that have changed come first.
        history: Each crack at each visit.
        cautions: What a reader should know, such as that photos are missing.
    """

    folder: Path
    changes: list[CrackChange]
    history: list[CrackAtVisit]
    cautions: list[str]

    @property
    def report(self) -> Path:
        """The page to open."""
        return self.folder / "report.html"

    @property
    def counts(self) -> Counter[Change]:
        """How many cracks have each value of `change`."""
        return Counter(crack.change for crack in self.changes)
