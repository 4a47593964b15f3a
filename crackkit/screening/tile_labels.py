"""A class for each tile of a labelled photo: 0 if it is sound, k for the k-th defect class."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from crackkit.errors import CrackkitError
from crackkit.formats import rle
from crackkit.formats.drawing import Drawing
from crackkit.formats.labels import Segmentation, rasterise
from crackkit.imaging.tiles import Window
from crackkit.io.read import read_photo
from crackkit.structures.category import is_crack
from crackkit.structures.sound_names import means_sound

SOUND = 0
UNCLEAR = -1  # only a sliver of a defect, or a defect of another class: neither taught nor scored
MIN_CRACK_SHARE = 0.0015  # 86 px of a 320x180 tile: a 4 px crack that runs 22 px into it

_BOXED_CRACK_WIDTH_PX = 4


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo with the labels that its tiles get their classes from.

    Attributes:
        path: The photo.
        shape: The (height, width) that the labels are for.
        outlines: COCO segmentations by category, ignored regions included.
        class_name: Of the whole photo, in a set of class folders.
        boxes_xywh: By category, the defects of which only a box is known.
    """

    path: Path
    shape: tuple[int, int]
    outlines: Mapping[str, Sequence[Segmentation]]
    class_name: str | None = None
    boxes_xywh: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)

    @classmethod
    def of(cls, path: Path, drawing: Drawing) -> "LabelledPhoto":
        """The photo at `path`, with the labels of its `drawing`."""
        outlines, boxes_xywh = defaultdict(list), defaultdict(list)
        for instance in drawing.instances:
            if instance.box_name:
                boxes_xywh[instance.category].append(rle.box_xywh(instance.pixels))
            else:
                outlines[instance.category].append(instance.pixels)
        return cls(path, drawing.shape, outlines, drawing.class_name, boxes_xywh)

    def read(self) -> np.ndarray:
        """The upright photo as uint8 RGB. Raises `CrackkitError` if it has another size."""
        rgb = read_photo(self.path)
        if rgb.shape[:2] != self.shape:
            raise CrackkitError(
                f"{self.path} is {rgb.shape[1]}x{rgb.shape[0]} px when upright, but its labels "
                f"are for {self.shape[1]}x{self.shape[0]}. Label the upright photo."
            )
        return rgb

    def tile_classes(
        self, windows: Sequence[Window], class_names: Sequence[str], min_shares: Sequence[float]
    ) -> np.ndarray:
        """Each tile's class: `SOUND`, `UNCLEAR`, or k for the k-th of `class_names`.

        Args:
            windows: The tiles.
            class_names: The classes to tell apart.
            min_shares: How much of a tile each must cover. Of those that do, the largest names it.
        """
        if self.class_name is not None and not self.outlines and not self.boxes_xywh:
            return np.full(len(windows), self._whole_class(windows, class_names))
        shares = np.zeros((len(windows), len(class_names) + 1))  # the last is for other categories
        for category, outlines in self.outlines.items():
            if (class_id := class_of(category, class_names)) != SOUND:
                mask = rasterise(outlines, self.shape)
                column = -1 if class_id == UNCLEAR else class_id - 1
                shares[:, column] += [np.count_nonzero(mask[w]) / mask[w].size for w in windows]
        is_touched = shares.any(axis=1)
        for category, boxes_xywh in self.boxes_xywh.items():
            if (class_id := class_of(category, class_names)) != SOUND:
                for box_xywh in boxes_xywh:
                    is_in_box, sure_shares = _in_box(
                        box_xywh, windows, self.shape, is_crack(category)
                    )
                    is_touched |= is_in_box
                    shares[:, -1 if class_id == UNCLEAR else class_id - 1] += sure_shares
        enough = np.where(shares[:, :-1] >= min_shares, shares[:, :-1], 0)
        otherwise = np.where(is_touched, UNCLEAR, SOUND)
        return np.where(enough.any(axis=1), enough.argmax(axis=1) + 1, otherwise)

    def _whole_class(self, windows: Sequence[Window], class_names: Sequence[str]) -> int:
        name = str(self.class_name)
        class_id = 1 if name.casefold() == "positive" else class_of(name, class_names)
        if class_id == UNCLEAR:
            raise CrackkitError(
                f"{self.path} has the class {name!r}, which is none of "
                f"{['sound', *class_names]}. Rename its folder, and convert the set again."
            )
        if class_id != SOUND and len(windows) > 1:
            raise CrackkitError(
                f"{self.path} is {name!r} as a whole, but makes {len(windows)} tiles, and nothing "
                "says which of them show it. Outline its defects, or cut it into patches."
            )
        return class_id


def _in_box(
    box_xywh: Sequence[float], windows: Sequence[Window], shape: tuple[int, int], is_line: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which tiles a box reaches into, and how much of each its defect covers at the least."""
    spans = np.array([[w[1].indices(shape[1])[:2], w[0].indices(shape[0])[:2]] for w in windows])
    first_xy, size_xy = np.reshape(box_xywh, (2, 2))
    sides_px = np.diff(spans.clip(first_xy[:, None], (first_xy + size_xy)[:, None]))[..., 0]
    tiles_px, is_in_box = np.diff(spans).prod(axis=(1, 2)), sides_px.min(axis=1) > 0
    if is_line:
        # A crack runs from corner to corner. Whichever way, this share of it is in the tile.
        crossed = (sides_px / size_xy).sum(axis=1) - 1
        covered_px = crossed * np.hypot(*size_xy) * _BOXED_CRACK_WIDTH_PX
    else:
        # A patch may leave its box's corners empty, but not the middle.
        middle = np.column_stack([first_xy + size_xy / 6, first_xy + size_xy * 5 / 6])
        covered_px = np.diff(spans.clip(middle[:, :1], middle[:, 1:])).prod(axis=(1, 2))
    return is_in_box, is_in_box * covered_px.clip(min=0) / tiles_px


def class_of(name: str, class_names: Sequence[str]) -> int:
    """'Cracked' and 'longitudinal crack' are 'crack'; 'crack_free' is sound."""
    name = name.casefold()
    if means_sound(name):
        return SOUND
    wanted = [class_name.casefold() for class_name in class_names]
    if name in wanted:
        return wanted.index(name) + 1
    for class_id, class_name in enumerate(wanted, start=1):
        is_kind_of_crack = class_name == "crack" and is_crack(name)
        if is_kind_of_crack or class_name.removesuffix("ing") in name:
            return class_id
    return UNCLEAR
