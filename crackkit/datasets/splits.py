"""Dealing groups of images to splits and folds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crackkit.datasets.audit import AuditedImage
from crackkit.datasets.class_cover import covering_every_class
from crackkit.datasets.examples import Problem
from crackkit.errors import CrackkitError
from crackkit.formats.folder_names import SPLITS
from crackkit.io.names import some_of
from crackkit.outputs.wording import counted

_DEFAULT_RATIO = (7, 1, 2)


@dataclass(frozen=True)
class Splitting:
    """How images are dealt to splits.

    Attributes:
        ratio: Shares of train, val and test, to split everything afresh.
        val_share: The share of the source's train to make a val of.
        val_as_test: Whether the source's val becomes the test.
        folds: How many cross-validation folds to make.
        seed: Of the deal.
    """

    ratio: Sequence[float] | None
    val_share: float | None
    val_as_test: bool
    folds: int | None
    seed: int

    def __post_init__(self) -> None:
        ratio = self.ratio
        if ratio is not None and not (
            len(ratio) in (2, 3) and min(ratio) >= 0 and 0 < sum(ratio) < math.inf
        ):
            raise CrackkitError("--split takes shares for train:val or train:val:test, like 7:1:2.")
        if self.val_share is not None and not 0 < self.val_share < 1:
            raise CrackkitError("--val-share is a share of train between 0 and 1, like 0.15.")
        if self.folds is not None and self.folds < 2:
            raise CrackkitError("--folds must be 2 or more.")
        if self.val_share and (ratio or self.folds):
            raise CrackkitError("--split and --folds make a val of their own. Drop --val-share.")
        if self.seed < 0:
            raise CrackkitError("--seed must be 0 or more.")

    def splits(self, entries: Sequence[AuditedImage], groups: np.ndarray) -> list[str]:
        """Each image's split. Images outside a source's own splits join train."""
        splits = [entry.example.split or "train" for entry in entries]
        if self.val_as_test:
            if "test" in splits or "val" not in splits:
                raise CrackkitError(
                    "--val-as-test is for a source with a val and no test. Drop it."
                )
            splits = ["test" if split == "val" else split for split in splits]
        ratio = self.ratio
        if self.val_share:
            if "val" in splits:
                raise CrackkitError("The source has a val. Drop --val-share, or add --val-as-test.")
            ratio = (1 - self.val_share, self.val_share)
        elif ratio is None and not self.folds and set(splits) == {"train"}:
            ratio = _DEFAULT_RATIO
        if ratio is not None:
            dealt = [k for k, split in enumerate(splits) if split == "train" or not self.val_share]
            for k, hand in zip(dealt, self._deal(entries, groups, dealt, ratio), strict=True):
                splits[k] = SPLITS[hand]
        return splits

    def files(
        self, entries: Sequence[AuditedImage], groups: np.ndarray, splits: Sequence[str]
    ) -> dict[str, list[int]]:
        """Which images each file lists. Folds share out all but the test images."""
        files = {name: [k for k, split in enumerate(splits) if split == name] for name in SPLITS}
        if self.folds:
            dealt = sorted(files.pop("train") + files.pop("val"))
            if (count := len(set(groups[dealt]))) < self.folds:
                raise CrackkitError(
                    f"{count} groups of copies and tiles are too few for {self.folds} folds. Ask "
                    "for fewer, or add --group-by file if the images show different scenes."
                )
            hands = self._deal(entries, groups, dealt, [1] * self.folds)
            for fold in range(self.folds):
                for name, is_val in (("train", False), ("val", True)):
                    files[f"fold{fold + 1}/{name}"] = [
                        k for k, hand in zip(dealt, hands, strict=True) if (hand == fold) == is_val
                    ]
        return {name: images for name, images in files.items() if images}

    def missing_classes(
        self,
        entries: Sequence[AuditedImage],
        groups: np.ndarray,
        files: Mapping[str, Sequence[int]],
    ) -> Iterator[Problem]:
        """A warning for each class that a file lacks, which says why.

        Args:
            entries: The images.
            groups: Each image's scene.
            files: What `files` returned.
        """
        held = {file: {n for k in own for n in entries[k].counts} for file, own in files.items()}
        scenes = defaultdict(set)
        for entry, group in zip(entries, groups.tolist(), strict=True):
            for name in entry.counts:
                scenes[name].add(group)
        needed = sum(not file.endswith("/train") for file in files)
        is_kept = self.ratio is None and any(
            e.example.split not in (None, "train") for e in entries
        )
        for name, own in sorted(scenes.items()):
            if not (lacking := [file for file in files if name not in held[file]]):
                continue
            remedy = "Label it in more scenes, or leave it out with --classes."
            if len(own) < needed:
                cause = f"it is in only {counted(len(own), 'scene')}, and a scene is never split"
            elif is_kept:
                cause = "the source's own splits are kept"
                remedy = "Split afresh with --split 7:1:2."
            else:
                cause = "its scenes are needed where they are, for other classes"
            text = f"There is no {name!r} in {some_of(lacking)}, since {cause}. {remedy}"
            yield Problem(text, is_error=False)

    def _deal(
        self,
        entries: Sequence[AuditedImage],
        groups: np.ndarray,
        dealt: Sequence[int],
        ratio: Sequence[float],
    ) -> list[int]:
        """Each group goes where its rarest class is furthest behind its share."""
        members = defaultdict(list)
        for k in dealt:
            members[int(groups[k])].append(k)
        shares = np.array(ratio) / sum(ratio)
        wanted = np.flatnonzero(shares)
        images_with = Counter(name for k in dealt for name in entries[k].counts)
        held: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(shares)))
        overall, hand_of, names_of = np.zeros(len(shares)), {}, {}
        for group in np.random.default_rng(self.seed).permutation(list(members)).tolist():
            names = names_of[group] = frozenset(
                n for k in members[group] for n in entries[k].counts
            )
            own = held[min(names, key=lambda name: (images_with[name], name), default="")]
            size = len(members[group])
            behind = sum(shares * (had.sum() + size) - had for had in (own, own, overall))
            hand_of[group] = hand = int(wanted[np.asarray(behind)[wanted].argmax()])
            own[hand] += size
            overall[hand] += size
        sizes = {group: len(own) for group, own in members.items()}
        hand_of = covering_every_class(hand_of, names_of, sizes, shares)
        return [hand_of[int(groups[k])] for k in dealt]
