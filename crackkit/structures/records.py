"""What the store holds of an image. It is all in pixels, so another scale needs no new look."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from crackkit.structures.defects import Measurement
from crackkit.structures.regions import Regions
from crackkit.structures.scale import Scale
from crackkit.structures.sharing import Share, row_name
from crackkit.structures.traces import Traces

Status = Literal["found", "possible", "rejected"]
Origin = Literal["model", "labels", "person"]


@dataclass(frozen=True)
class Candidates:
    """One category's regions in an image, before they are numbered and traced.

    Attributes:
        regions: In the image's own pixels.
        confidences: The model's mean score over each region; NaN for labels.
        are_cut: Whether each region touches the image's edge or no-data.
    """

    regions: Regions
    confidences: np.ndarray
    are_cut: np.ndarray

    @classmethod
    def of(
        cls, regions: Regions, shape: tuple[int, int], run_scores: np.ndarray | None = None
    ) -> "Candidates":
        """From regions in an image of this (height, width), and each run's sum of 0-255 scores."""
        confidences = np.full(regions.count, np.nan)
        if run_scores is not None:
            confidences = regions.total(run_scores) / regions.areas_px() / 255
        return cls(regions, confidences, regions.touch_edge(shape))

    def only(self, keep: np.ndarray) -> "Candidates":
        """Those for which `keep` is true."""
        return Candidates(self.regions.only(keep), self.confidences[keep], self.are_cut[keep])

    def without(self, other: Regions) -> "Candidates":
        """Less the pixels of `other`. A region may fall into several."""
        left = self.regions.without(other)
        firsts = np.unique(left.region_of_run, return_index=True)[1]
        parents = self.regions.region_at(left.rows[firsts], left.lefts[firsts])
        return Candidates(left, self.confidences[parents], self.are_cut[parents])


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One defect as it is stored.

    Attributes:
        defect_id: Lasts through corrections, and through another inspection of the same photo.
        category: Such as `crack`.
        outline: Its pixels, as one region. A drawn line has none.
        trace: A crack's centreline and width profile. An area defect has none.
        line_xy: The points of a line or a point that a labeller drew.
        cut_by_edge: Whether it touches the image's edge or no-data.
        confidence: The model's mean score over it.
        status: Only what is `found` counts.
        origin: Who last decided on it.
        note: A person's remark.
        gauge_mm: The width that a person read on site with a crack gauge.
        replaces: For a person's version, the category and the pixels that it has ever had. A later
            inspection's findings there give way to it.
        mask_value: For a category that a person brought in, its grey level in masks.
        reported: Its sizes, if it comes from a release that stored no trace.
    """

    defect_id: int
    category: str
    outline: Regions
    trace: Traces | None = None
    line_xy: np.ndarray | None = None
    cut_by_edge: bool = False
    confidence: float | None = None
    status: Status = "found"
    origin: Origin = "model"
    note: str | None = None
    gauge_mm: float | None = None
    replaces: tuple[str, Regions] | None = None
    mask_value: int | None = None
    reported: Measurement | None = None


@dataclass(kw_only=True)
class ImageRecord:
    """One image and its findings.

    Attributes:
        name: Its path from the input folder.
        shape: Its upright (height, width).
        scale: From pixels to millimetres, if known.
        scale_name: The name under which a scale table lists it.
        has_photo: False for labels that were measured without their photo.
        is_mosaic: Whether it is read in windows.
        quality: Why it is too poor to judge.
        frame_pixel_mm: For a road's top view, how much road a pixel of the frames covered across
            and along the lane, in even steps from its top to its bottom.
        taken: When, by the camera's clock, in ISO 8601.
        position: The camera's latitude and longitude.
        georeference: A mosaic's coordinate system and transform.
        data_px: How many of its pixels hold data.
        photo_scores: A decision network's score for each of the model's categories.
        findings: By rising id, whatever their status.
        specks: By category, the regions that were too small to number and trace.
        migrated: What a release that stored no traces said of the image, if it comes from one.
        checked: Whether a person has checked the whole image.
        excluded: The part that a person shut out. What lies mostly there is `rejected`.
        scale_failure: Why the run's source of scale gave it none. An overlapping photo still may.
        features: What registering needs of its photo, on its way into the store.
        overlap_group: The first image of those that it is joined to by overlaps, if there are any.
        shares: By id, its part in the defects that other photos show too.
    """

    name: str
    shape: tuple[int, int]
    scale: Scale | None = None
    scale_name: str = ""
    has_photo: bool = True
    is_mosaic: bool = False
    quality: str | None = None
    frame_pixel_mm: list[list[float]] | None = None
    taken: str | None = None
    position: tuple[float, float] | None = None
    georeference: dict[str, Any] | None = None
    data_px: int = 0
    photo_scores: list[float] | None = None
    findings: list[Finding] = field(default_factory=list)
    specks: dict[str, Candidates] = field(default_factory=dict)
    migrated: dict[str, Any] | None = None
    checked: bool = False
    excluded: Regions | None = None
    scale_failure: str | None = None
    features: bytes | None = None
    overlap_group: str | None = None
    shares: dict[int, Share] = field(default_factory=dict)

    def unique_id(self, defect_id: int) -> str:
        """The id that one of its defects has in every photo that shows it."""
        share = self.shares.get(defect_id)
        return share.unique_id if share else row_name(self.name, defect_id)

    def listed(self, min_area_px: int) -> list[Finding]:
        """The findings that get a row in a table, found or possible, by rising id."""
        listed = (finding for finding in self.findings if self._is_listed(finding, min_area_px))
        return sorted(listed, key=lambda finding: finding.defect_id)

    def _is_listed(self, finding: Finding, min_area_px: int) -> bool:
        outline = finding.outline
        if finding.status == "rejected" or finding.origin == "person" or not outline.count:
            return finding.status != "rejected"
        if min_area_px > 1 and outline.areas_px()[0] < min_area_px:
            return False
        if self.scale is None or (card_xy := self.scale.covered_xy) is None:
            return True
        # A printed target that was named only after the inspection may have been outlined itself.
        edges_xy = np.roll(card_xy, -1, axis=0) - card_xy
        offsets_xy = outline.run_middles_xy()[:, None] - card_xy
        sides = np.sign(edges_xy[:, 0] * offsets_xy[..., 1] - edges_xy[:, 1] * offsets_xy[..., 0])
        return bool(np.mean(abs(sides.sum(axis=1)) == len(card_xy)) < 0.5)

    def corrected(self, decisions: "Decisions") -> "ImageRecord":
        """With people's versions in place of the findings with their ids, and all else they set."""
        by_id = {f.defect_id: decisions.applied_to(f) for f in self.findings}
        by_id |= {version.defect_id: version for version in decisions.versions}
        specks = {} if decisions.checked else self.specks
        if (excluded := decisions.excluded) is not None:
            specks = {category: own.without(excluded) for category, own in specks.items()}
        return replace(
            self,
            findings=[by_id[defect_id] for defect_id in sorted(by_id)],
            specks=specks,
            scale=decisions.scale or self.scale,
            checked=bool(decisions.checked),
            excluded=excluded,
        )


class Decisions(NamedTuple):
    """What the corrections that stand say of one image. `any` of it is false if there are none.

    Attributes:
        versions: People's latest versions of its defects.
        scale: The one that they gave it.
        checked: Whether they have checked the whole of it; None if they have not said.
        excluded: The part that they shut out.
    """

    versions: Sequence[Finding] = ()
    scale: Scale | None = None
    checked: bool | None = None
    excluded: Regions | None = None

    def applied_to(self, finding: Finding) -> Finding:
        """An inspection's finding, which may be newer than these decisions."""
        if self.excluded is not None and finding.outline.count:
            shared_px = self.excluded.shared_px(finding.outline)[1].sum()
            if shared_px > finding.outline.areas_px()[0] / 2:
                return replace(finding, status="rejected")
        # Checking accepts all that counts, so anything else is news to the person who signed.
        if self.checked and finding.status == "found":
            return replace(finding, status="possible")
        return finding


@dataclass(frozen=True)
class Correction:
    """One thing that a person did to a survey.

    Attributes:
        correction_id: Counts from 1 in the order in which they were made.
        time: In ISO 8601, in UTC.
        image: The image's name.
        action: The name of the method that made it, such as `reject`.
        defect_ids: Those that it changed or added.
        undoes: For an `undo`, the correction that it takes back.
        part_of: The correction in an overlapping photo that made it, and that it is undone with.
    """

    correction_id: int
    time: str
    image: str
    action: str
    defect_ids: tuple[int, ...]
    undoes: int | None = None
    part_of: int | None = None
