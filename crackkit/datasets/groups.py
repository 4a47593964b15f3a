"""Which images show the same scene, and so must share a split."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from crackkit.datasets.audit import AuditedImage
from crackkit.datasets.duplicates import duplicate_pairs
from crackkit.datasets.examples import Problem
from crackkit.errors import CrackkitError
from crackkit.io.names import some_of
from crackkit.structures.links import linked_groups

_ROBOFLOW_ENDING = re.compile(r"(_(jpe?g|png|bmp|tiff?|webp))?\.rf\.[0-9a-z]+$")
_COPY_ENDING = re.compile(
    r"(?<=.)[-_ .]+(\(\d+\)|[xyrc]\d+|(tile|patch|crop|row|col|aug|augmented|copy|rot|rotated?"
    r"|[hv]?flip(ped|lr|ud)?|mirror(ed)?|blur|noise|bright)[-_ ]?\d*)$"
)
# After a name that has a number of its own: `a_10_3` and `DSC0550b`, but not `IMG_0042`.
_NUMBERED_ENDING = re.compile(r"(.*\d.*?)[-_ ]\d{1,4}$|(.*\d{3})[a-z]$")
_CAMERA_ENDING = re.compile(r"(img|image|dsc|dji|photo|pic)[-_ ]\d+$")

_COUNTER_NAME = re.compile(r"[^\W\d_]*[-_ (]*\d{0,5}\)?")  # `01`, `img_7` or `photo`


def scene_name(photo: Path) -> str:
    """The name without the endings that tiling and augmenting add."""
    name = _ROBOFLOW_ENDING.sub("", photo.stem.casefold())
    while True:
        shorter = _COPY_ENDING.sub("", name)
        # Windows numbers a batch of unrelated photos `wall (1)`, `wall (2)`.
        if name.endswith(")") and not any(map(str.isdigit, shorter)):
            return name
        if (
            shorter == name
            and not _CAMERA_ENDING.search(name)
            and (match := _NUMBERED_ENDING.match(name))
        ):
            shorter = match[1] or match[2]
        if shorter == name:
            return name
        name = shorter


def group_rule(group_by: str) -> Callable[[Path], str]:
    """A function that gives photos of one scene the same key.

    Args:
        group_by: `name`, `folder`, `file`, or a regular expression to search file names for.
    """
    rules: dict[str, Callable[[Path], str]] = {
        "name": scene_name,
        "folder": lambda photo: str(photo.parent),
        "file": str,
    }
    if group_by in rules:
        return rules[group_by]
    try:
        pattern = re.compile(group_by)
    except re.error as error:
        raise CrackkitError(
            f"--group-by takes {', '.join(rules)} or a regular expression, and {group_by!r} is "
            f"none ({error})."
        ) from error

    def matched(photo: Path) -> str:
        if not (match := pattern.search(photo.name)):
            raise CrackkitError(f"--group-by {group_by!r} does not match {photo.name}. Widen it.")
        return str(match.groups() or match[0])

    return matched


class SceneGroups:
    """Images linked by their names, by being copies or, unless each file is a scene, by overlaps.

    `count` is the number of scenes, and `of_image` holds each image's.

    Args:
        entries: The images.
        rule: From `group_rule`.
    """

    def __init__(self, entries: Sequence[AuditedImage], rule: Callable[[Path], str]) -> None:
        self._photos = [Path(entry.example.photo or entry.example.photo_name) for entry in entries]
        seen = [k for k, entry in enumerate(entries) if entry.fingerprint is not None]
        marks = np.array([entries[k].fingerprint for k in seen])
        self._copies = [(seen[a], seen[b]) for a, b in duplicate_pairs(marks)] if seen else []
        self._named: dict[str, list[int]] = defaultdict(list)
        for k, photo in enumerate(self._photos):
            self._named[rule(photo)].append(k)
        for key, members in list(self._named.items()):
            # A counter that starts afresh in each folder says nothing of the scene.
            photos = {self._photos[k] for k in members}
            is_repeated = len({photo.name for photo in photos}) < len(photos)
            if rule is scene_name and is_repeated and _COUNTER_NAME.fullmatch(key):
                for k in self._named.pop(key):
                    self._named[f"{self._photos[k].parent}/{key}"].append(k)
        overlapping = defaultdict(list)
        for k, entry in enumerate(entries):
            if entry.example.overlap_group and rule is not str:
                overlapping[entry.example.overlap_group].append(k)
        scenes = *self._named.values(), *overlapping.values()
        links = self._copies + [(ks[0], k) for ks in scenes for k in ks]
        self.count, self.of_image = linked_groups(
            len(entries), np.array(links, int).reshape(-1, 2).T
        )

    def leaks(self, splits: Sequence[str | None]) -> list[Problem]:
        """Warnings of copies and scenes that cross splits, given each image's in `splits`."""
        remedy = "Remove one, or split afresh with --split."
        texts = [
            f"{self._photos[a]} ({splits[a]}) and {self._photos[b]} ({splits[b]}) look the same. "
            + remedy
            for a, b in self._copies
            if splits[a] != splits[b]
        ]
        # Splits that are each numbered from 1 share names, not scenes.
        named = [
            f"{photo.name} ({split})" for photo, split in zip(self._photos, splits, strict=True)
        ]
        crossing = []
        for first, *others in self._named.values():
            apart = [k for k in others if splits[k] != splits[first]]
            if apart := [k for k in apart if self._photos[k].name != self._photos[first].name]:
                crossing.append(f"{named[first]} with {named[apart[0]]}")
        if crossing:
            texts.append(
                f"By their names, {len(crossing)} scenes are in more than one split: "
                f"{some_of(crossing)}. If so, split afresh with --split."
            )
        return [Problem(text, is_error=False) for text in texts]
