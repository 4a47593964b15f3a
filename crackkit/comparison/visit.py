"""One survey, as a comparison reads it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from crackkit.comparison.courses import CRACK, courses_of, joined
from crackkit.measure.polylines import Polylines
from crackkit.outputs.survey import image_results
from crackkit.store.folder import ResultFolder
from crackkit.store.sources import found_among, source_of
from crackkit.structures.defects import Defect
from crackkit.structures.records import ImageRecord
from crackkit.structures.regions import Regions


@dataclass(frozen=True)
class Sighting:
    """A crack in one image.

    Attributes:
        image: Its name.
        defect: Its row of defects.csv. None for a crack that only a comparison has seen here.
    """

    image: str
    defect: Defect | None


class Visit:
    """A result folder's cracks, with people's corrections. Use it in one thread.

    Args:
        folder: Held open for as long as this is used.
        moved: Photos by name, among which to look for those that are not where they were.

    Attributes:
        records: Each image that did not fail, without its findings.
        photos: The files of those that are there.
        sightings: Their places in this list are the cracks' numbers in `courses`.
    """

    def __init__(self, folder: ResultFolder, moved: Mapping[str, Path]) -> None:
        self.folder = folder
        entries = [entry for entry in folder.database.entries() if entry.error is None]
        self.photos = {entry.name: path for entry in entries if (path := source_of(entry))}
        lost = (entry for entry in entries if entry.name not in self.photos)
        self.photos |= {entry.name: path for entry, path in found_among(lost, moved)}
        self.records = {entry.name: self._record(entry.name, []) for entry in entries}
        self.sightings: list[Sighting] = []
        self._numbers: dict[str, dict[int, int]] = defaultdict(dict)
        self._carried: dict[str, list[Polylines]] = defaultdict(list)
        for result in image_results(folder):
            for defect in result.defects:
                if defect.length_px is not None:
                    self._numbers[result.image][defect.defect_id] = len(self.sightings)
                    self.sightings.append(Sighting(result.image, defect))
        self.photos = {n: path for n, path in self.photos.items() if self.records[n].has_photo}

    @property
    def name(self) -> str:
        """The folder's."""
        return self.folder.path.resolve().name

    @property
    def date(self) -> str | None:
        """The day of its middle photo by the camera's clock, in ISO 8601."""
        times = sorted(record.taken for record in self.records.values() if record.taken)
        return times[len(times) // 2][:10] if times else None

    def crack_keys(self) -> list[object]:
        """For each sighting, a value that it shares with other photos' sightings of its crack."""
        return [own.defect.unique_id if own.defect else k for k, own in enumerate(self.sightings)]

    def has_cracks(self, image: str) -> bool:
        """Whether an image has any sighting."""
        return image in self._numbers or image in self._carried

    def courses(self, image: str) -> Polylines:
        """Of all the image's cracks that are traced."""
        numbers, parts = self._numbers.get(image, {}), list(self._carried.get(image, []))
        record = self._record(image, list(numbers))
        for finding in record.findings:
            if finding.trace is not None:
                share = record.shares.get(finding.defect_id)
                counts = True if share is None or share.is_counted is None else share.is_counted
                parts.append(courses_of(finding.trace, numbers[finding.defect_id], counts))
        return joined(parts)

    def barred(self, image: str) -> Regions | None:
        """The pixels that people have rejected or trimmed off."""
        entry = self.folder.database.entry(image)
        assert entry is not None
        versions = self.folder.database.corrections_in_force(image, entry.sha256).versions
        parts = [
            version.replaces[1]
            if version.status != "found"
            else version.replaces[1].without(version.outline)
            for version in versions
            if version.replaces
        ]
        return Regions.union(parts).grown(2) if parts else None

    def carry(self, image: str, courses: Polylines) -> int:
        """Note a crack that an image shows though its survey lacks it. Returns its number."""
        courses.points[:, CRACK] = len(self.sightings)
        self._carried[image].append(courses)
        self.sightings.append(Sighting(image, None))
        return len(self.sightings) - 1

    def _record(self, image: str, only: list[int]) -> ImageRecord:
        record = self.folder.database.record(image, only=only)
        assert record is not None
        return record
