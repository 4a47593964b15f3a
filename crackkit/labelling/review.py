"""Reading every image of a set once, and noting all that is wrong with it."""

import difflib
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import combinations
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.formats.drawing import IGNORE, Drawing
from crackkit.formats.label_files import blaming
from crackkit.formats.labels import category_name
from crackkit.images.previews import read_preview, read_shape
from crackkit.labelling.duplicates import fingerprint, is_same_photo
from crackkit.labelling.examples import Example, LabelSet, Problem, Reading, Shape, some_of

_MOST_THREADS = 8
_IMAGES_HELD = 64
_MOST_CLASSES_COMPARED = 200

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(slots=True)
class Entry:
    """What is remembered of a usable image once its labels are let go."""

    example: Example
    counts: Counter[str]  # instances by class, or the image's own class
    fingerprint: np.ndarray | None
    is_embedded: bool  # the photo is to be taken from the label file
    has_warning: bool


@dataclass
class Review:
    """Iterate over `read()`; the fields are complete when it ends."""

    found: LabelSet
    reading: Reading
    problems: list[Problem] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    class_names: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)  # by folded name
    _merged: dict[str, str] = field(default_factory=dict)
    class_warnings: list[Problem] = field(default_factory=list)
    # Classes that `reading.classes` does not list: where each is, and how often.
    unlisted: dict[str, Counter[str]] = field(default_factory=dict)

    def read(self, *, progress: bool, with_photos: bool = True) -> Iterator[tuple[Entry, Drawing]]:
        """Without photos, they are opened only for their size and only where that is needed."""
        self.problems += self.found.problems
        for name in self.reading.classes or ():
            self.spellings.setdefault(_folded(name), name)
        seen: Counter[str] = Counter()
        mask_values: dict[str, Example] = {}
        labelled: dict[tuple[str, str | None], Example] = {}
        examples = self.found.examples
        results = in_order(lambda e: self._attempt(e, with_photos), examples, progress=progress)
        for example, (read, problems) in zip(examples, results, strict=True):
            self.problems += problems
            if read is None:
                continue
            entry, drawing = read
            if example.photo and not entry.is_embedded:
                first = labelled.setdefault(
                    (os.path.abspath(example.photo), example.split), example
                )
                if first is not example:
                    text = f"{example.photo} is labelled in {first.label_file} and again in"
                    self.problems.append(Problem(f"{text} {example.label_file}. Keep one."))
                    continue
            mask_values |= dict.fromkeys(drawing.mask_values - mask_values.keys(), example)
            seen.update({i.category for i in drawing.instances} | {drawing.class_name or IGNORE})
            if self._choose_classes(entry, drawing):
                self.entries.append(entry)
                yield entry, drawing
        self._refuse_unnamed_values(mask_values)
        self._settle_class_names(seen)

    def _attempt(
        self, example: Example, with_photos: bool
    ) -> tuple[tuple[Entry, Drawing] | None, list[Problem]]:
        problems, shape, marks, is_embedded = [], None, None, False
        try:
            with blaming(example.label_file):
                shape, marks, is_embedded = self._look_at_photo(example, with_photos)
        except CrackkitError as error:
            problems.append(Problem(str(error)))
        try:
            with blaming(example.label_file):
                drawing = example.read(shape)
        except CrackkitError as error:
            return None, problems or [Problem(str(error))]
        if shape not in (None, drawing.shape):
            drawing.faults.append(_size_mismatch(example, shape, drawing.shape))
        problems += [Problem(f"{example.label_file}: {text}") for text in drawing.faults]
        if problems:
            problems += [Problem(f"{example.label_file}: {t}", False) for t in drawing.remarks]
            return None, problems
        entry = Entry(example, Counter(), marks, is_embedded, bool(drawing.remarks))
        return (entry, drawing), [
            Problem(f"{example.label_file}: {t}", False) for t in drawing.remarks
        ]

    def _look_at_photo(
        self, example: Example, with_photos: bool
    ) -> tuple[Shape | None, np.ndarray | None, bool]:
        if example.embedded and (embedded := example.embedded()):
            try:
                shape, rgb = read_preview(BytesIO(embedded))
            except CrackkitError as error:
                raise ValueError("its imageData is not a readable image") from error
            marks = fingerprint(rgb)
            # LabelMe shows the embedded photo. It is often a poorer copy of the one on disk.
            return shape, marks, not _holds(example, embedded, shape, marks)
        if example.photo and with_photos:
            shape, rgb = read_preview(example.photo)
            return shape, fingerprint(rgb), False
        if example.photo:
            return read_shape(example.photo), None, False
        if not self.reading.without_photos:
            raise CrackkitError(
                f"{example.label_file}: the photo for {example.name} is missing, or several "
                "have its name. Put it beside its labels, name its folder with --photos, or add "
                "--without-photos."
            )
        return None, None, False

    def _choose_classes(self, entry: Entry, drawing: Drawing) -> bool:
        """Rename and select. An image whose own class is not selected is not kept."""

        def is_listed(name: str) -> bool:
            if self.reading.classes is None or name in (*self.reading.classes, IGNORE):
                return True
            self.unlisted.setdefault(name, Counter())[str(entry.example.label_file)] += 1
            return False

        renamed = [replace(i, category=self._renamed(i.category)) for i in drawing.instances]
        drawing.instances = [instance for instance in renamed if is_listed(instance.category)]
        entry.counts.update(i.category for i in drawing.instances if i.category != IGNORE)
        if drawing.class_name is not None:
            drawing.class_name = self._renamed(drawing.class_name)
            if not renamed and self.found.layout != "LabelMe":
                entry.counts[drawing.class_name] += 1
                return is_listed(drawing.class_name)
        return True

    def _renamed(self, name: str) -> str:
        """Names that differ only in letter case are one class, spelled as it was first."""
        name = category_name(self.reading.rename.get(name, name))
        first = self.spellings.setdefault(_folded(name), name)
        if first != name:
            self._merged[name] = first
        return first

    def _refuse_unnamed_values(self, first_with: dict[str, Example]) -> None:
        """Each mask may hold one value and the set still have several classes."""
        if len(first_with) > 1 and first_with.keys() != {"1", "255"}:
            listed = [f"{value} in {e.label_file}" for value, e in first_with.items()]
            raise CrackkitError(
                f"The masks hold several values: {some_of(listed, 6)}. Say which is which, for "
                f"example: --mask-class 'crack={next(iter(first_with))}'"
            )

    def _settle_class_names(self, seen: Counter[str]) -> None:
        used = {name for entry in self.entries for name in entry.counts}
        declared = list(dict.fromkeys(map(self._renamed, self.found.class_names)))
        ordered = [name for name in declared if name in used] + sorted(used.difference(declared))
        declared = [name for name in declared if name != IGNORE]
        self.class_names = list(self.reading.classes or ordered or declared or ["crack"])
        known = some_of(sorted(seen.keys() - {IGNORE}), 20) or "none"
        warnings = [
            f"Nothing is labelled {name!r}, so it is not renamed. The classes are: {known}."
            for name in self.reading.rename
            if name not in seen and name not in self.found.class_names
        ]
        warnings += [
            f"Nothing is labelled {name!r}. Check its spelling, or label some."
            for name in self.reading.classes or declared
            if name not in used and used
        ]
        warnings += [
            f"The class {name!r} is taken as {first!r}. To choose the spelling, use --rename."
            for name, first in self._merged.items()
        ]
        for one, other in combinations(self.class_names[:_MOST_CLASSES_COMPARED], 2):
            letters = [[c for c in _folded(name) if not c.isdigit()] for name in (one, other)]
            likeness = difflib.SequenceMatcher(None, letters[0], letters[1]).ratio()
            if 0.8 <= likeness < 1:  # `grade 1` and `grade 2` are meant to differ
                rarer, commoner = sorted((one, other), key=seen.__getitem__)
                warnings.append(
                    f"The classes {rarer!r} and {commoner!r} are spelled alike. If they are one, "
                    f"add --rename '{rarer}={commoner}'"
                )
        self.class_warnings = [Problem(text, is_error=False) for text in warnings]


def in_order(
    work: Callable[[_Item], _Result], items: Sequence[_Item], *, progress: bool
) -> Iterator[_Result]:
    """Map on every core, with few results held at a time."""
    with (
        ThreadPoolExecutor(min(core_count(), _MOST_THREADS)) as pool,
        tqdm(
            total=len(items), unit="image", leave=False, disable=None if progress else True
        ) as bar,
    ):
        for first in range(0, len(items), _IMAGES_HELD):
            for result in pool.map(work, items[first : first + _IMAGES_HELD]):
                bar.update()
                yield result


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _holds(example: Example, embedded: bytes, shape: Shape, marks: np.ndarray) -> bool:
    """Whether the photo on disk is the embedded one."""
    if example.photo is None:
        return False
    try:
        if example.photo.read_bytes() == embedded:
            return True
        own_shape, rgb = read_preview(example.photo)
    except (CrackkitError, OSError):
        return False
    return own_shape == shape and is_same_photo(fingerprint(rgb), marks)


def _size_mismatch(example: Example, photo_shape: Shape | None, label_shape: Shape) -> str:
    height, width = photo_shape or label_shape
    remedy = "Use the photo that was labelled or, if this is it, correct the size of the labels."
    if (width, height) == label_shape:
        remedy = "The labelling tool may have ignored its EXIF rotation. Turn the labels to match."
    return (
        f"the labels are for {label_shape[1]}x{label_shape[0]} px, but "
        f"{example.photo or 'the embedded photo'} is {width}x{height} when upright. {remedy}"
    )
