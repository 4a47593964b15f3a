"""What a model reports of one category in an image, in its two tiers."""

from dataclasses import dataclass, replace

import numpy as np

from crackkit.structures.records import Candidates
from crackkit.structures.regions import Regions


@dataclass(frozen=True)
class Detections:
    """One category's regions.

    Attributes:
        found: The defects.
        possible: What a person should look at. It counts in no total.
    """

    found: Candidates
    possible: Candidates

    @classmethod
    def certain(cls, found: Candidates) -> "Detections":
        """With nothing possible, as for labels."""
        return cls(found, found.only(np.zeros(found.regions.count, bool)))

    def with_possible(self, more: Candidates) -> "Detections":
        """With further possible ones, which touch none of its regions."""
        return replace(self, possible=joined([self.possible, more]))


def joined(parts: list[Candidates]) -> Candidates:
    """Candidates that do not touch as one set, in the given order."""
    if len(filled := [part for part in parts if part.regions.count]) < 2:
        return (filled or parts)[0]
    return Candidates(
        Regions.gathered([region for part in parts for region in part.regions.split()]),
        np.concatenate([part.confidences for part in parts]),
        np.concatenate([part.are_cut for part in parts]),
    )
