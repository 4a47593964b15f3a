"""A survey's sizes in memory, kept in step with its store a correction at a time."""

import bisect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from crackkit.errors import CrackkitError
from crackkit.outputs.settings import OutputSettings
from crackkit.outputs.sized import size_image
from crackkit.outputs.survey import image_results
from crackkit.store import fingerprints
from crackkit.store.database import Database, Entry
from crackkit.store.folder import ResultFolder
from crackkit.store.run_file import RUN_FILE
from crackkit.structures.defects import Defect, has_sound_width
from crackkit.structures.records import Correction
from crackkit.structures.results import ImageResult, Totals

# The queue's parts, in its order.
_WIDTH_MM, _WIDTH_PX, _AREA, POSSIBLE = range(4)
_OF_THE_WHOLE_IMAGE = "set_scale", "mark_checked", "mark_unchecked"


class Waiting(NamedTuple):
    """A defect that nobody has decided on. These sort with what matters most first."""

    part: int
    less_size: float
    position: int
    defect_id: int


@dataclass
class IndexedImage:
    """One image.

    Attributes:
        position: In the tables.
        entry: Where it came from.
        result: Its `defects` and its `possible` ones are up to date, and so is its scale.
        key: Names this very photo in addresses, whatever letters its name has.
        is_checked: Whether a person has checked the whole of it.
        correction_id: Its latest correction.
        totals: Of it alone.
        waiting: Its share of the queue.
        rows: What the page was told of each defect, by id, until that changes.
    """

    position: int
    entry: Entry
    result: ImageResult
    key: str
    is_checked: bool = False
    correction_id: int = 0
    totals: Totals = field(default_factory=Totals)
    waiting: set[Waiting] = field(default_factory=set)
    rows: dict[int, dict[str, Any]] = field(default_factory=dict)

    def defects(self) -> Iterator[Defect]:
        """The found ones, and then the possible ones."""
        yield from self.result.defects
        yield from self.result.possible


class SurveyIndex:
    """Other programs may change the store between two calls of `update`.

    Attributes:
        images: In the order of the tables.
        queue: Sorted.
        correction_id: The latest that it knows.
        loads: How often it has read the whole survey.
    """

    def __init__(self) -> None:
        self.images: list[IndexedImage] = []
        self.queue: list[Waiting] = []
        self.correction_id = self.loads = 0
        self._by_name: dict[str, IndexedImage] = {}
        self._by_key: dict[str, IndexedImage] = {}
        self._run_stamp = ""
        self._overlapping = "", Totals()  # with the revision that they are of

    def image(self, key: str) -> IndexedImage:
        """Raises `CrackkitError` if there is none with this key, or it failed."""
        if (image := self._by_key.get(key)) is None:
            raise CrackkitError("That photo is no longer in the survey. Choose another.")
        if image.entry.error is not None:
            raise CrackkitError(image.entry.error)
        return image

    def named(self, name: str) -> IndexedImage | None:
        """None if there is no such image."""
        return self._by_name.get(name)

    def totals_of_overlapping(self) -> Totals:
        """Of the images that overlap another, which cannot be added up one by one."""
        if self._overlapping[0] != self.revision():
            results = (image.result for image in self.images if image.result.overlap_group)
            self._overlapping = self.revision(), Totals(results)
        return self._overlapping[1]

    def revision(self, image: IndexedImage | None = None) -> str:
        """Differs after any change to the survey, or to that image."""
        return f"{self.loads}.{(image or self).correction_id}"

    def update(self, folder: ResultFolder) -> None:
        """Read everything again if a run has been there, and else only the new corrections."""
        if _run_stamp(folder) != self._run_stamp:
            self._load(folder)
        self.take_corrections(folder)

    def take_corrections(self, folder: ResultFolder) -> None:
        """For a folder that has been held since `update`, so that any change to it is our own."""
        self._run_stamp, database = "", folder.database
        known = self.correction_id
        for correction in database.corrections(known):
            if (image := self.named(correction.image)) and image.entry.error is None:
                self._measure(folder, image, _changed_ids(database, image, correction))
                image.correction_id = correction.correction_id
            self.correction_id = correction.correction_id
        for name in database.overlaps.changed_since(known) if self.correction_id > known else ():
            if image := self.named(name):
                self._measure(folder, image, None)
                image.correction_id = self.correction_id
        self._run_stamp = _run_stamp(folder)

    def forget(self) -> None:
        """Have the next `update` read everything again."""
        self._run_stamp = ""

    def _load(self, folder: ResultFolder) -> None:
        if not folder.run.get("finished"):
            raise CrackkitError(f"The run in {folder.path} is unfinished. Run its command again.")
        database = folder.database
        corrections = database.corrections()
        corrected = {correction.image for correction in corrections}
        images: list[IndexedImage] = []
        for entry, result in zip(database.entries(), image_results(folder), strict=True):
            key = fingerprints.hashed([entry.name, entry.sha256])
            images.append(image := IndexedImage(len(images), entry, result, key))
            if entry.name in corrected and entry.error is None:
                image.is_checked = database.is_checked(entry)
            image.totals, image.waiting = Totals([result]), _waiting(image)
        self.images, self.queue = images, sorted(w for image in images for w in image.waiting)
        self._by_name = {image.entry.name: image for image in images}
        self._by_key = {image.key: image for image in images}
        self.correction_id = corrections[-1].correction_id if corrections else 0
        self.loads += 1

    def _measure(
        self, folder: ResultFolder, image: IndexedImage, ids: Collection[int] | None
    ) -> None:
        """These defects again, or all of them."""
        record = folder.database.record(image.entry.name, only=ids)
        assert record is not None
        result, old = size_image(record, OutputSettings.of(folder.run)).result, image.result
        if ids is not None:
            result = replace(
                result,
                defects=[d for d in old.defects if d.defect_id not in ids] + result.defects,
                possible=[d for d in old.possible if d.defect_id not in ids] + result.possible,
            )
        image.rows = {} if ids is None else {k: v for k, v in image.rows.items() if k not in ids}
        image.result, image.totals, image.is_checked = result, Totals([result]), record.checked
        waiting = _waiting(image)
        for done in image.waiting - waiting:
            del self.queue[bisect.bisect_left(self.queue, done)]
        for new in waiting - image.waiting:
            bisect.insort(self.queue, new)
        image.waiting = waiting


def _run_stamp(folder: ResultFolder) -> str:
    return fingerprints.stamp([folder.path / RUN_FILE])


def _changed_ids(database: Database, image: IndexedImage, made: Correction) -> set[int] | None:
    """None for all."""
    correction = (made.undoes and database.correction(made.undoes)) or made
    if correction.action in _OF_THE_WHOLE_IMAGE:
        return None
    ids = set(correction.defect_ids)
    if made.undoes and correction.action == "exclude":  # a later run may have found more there
        ids |= database.defect_ids(image.entry.name) - {d.defect_id for d in image.defects()}
    return ids


def _waiting(image: IndexedImage) -> set[Waiting]:
    def place(defect: Defect) -> tuple[int, float]:
        if not has_sound_width(defect):
            return _AREA, -(defect.area_px or 0)
        if defect.max_width_mm is not None:
            return _WIDTH_MM, -defect.max_width_mm
        return _WIDTH_PX, -(defect.max_width_px or 0)

    result, position = image.result, image.position
    found = (defect for defect in result.defects if defect.origin != "person")
    return {
        *(Waiting(*place(defect), position, defect.defect_id) for defect in found),
        *(Waiting(POSSIBLE, -(d.confidence or 0), position, d.defect_id) for d in result.possible),
    }
