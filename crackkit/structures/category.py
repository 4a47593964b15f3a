"""What a category's name decides: how its defects are measured, and how masks show them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crackkit.structures.sound_names import means_sound

_CRACK_WORDS = ("crack", "fissur", "grieta", "riss", "裂", "трещин")
_LAYERS = {"corrosion": 1, "rebar": 2}


@dataclass(frozen=True)
class Category:
    """A kind of defect.

    Attributes:
        name: Such as `crack` or `pothole`.
        is_crack: Cracks get a length and widths. All else is an area, and gets caliper sizes.
        mask_value: Its grey level in masks.
        gap_px: A model's regions up to this far apart are joined.
        min_sure_px: How many pixels of a region the model must be sure of.
    """

    name: str
    is_crack: bool
    mask_value: int
    gap_px: int = 0
    min_sure_px: int = 1


def categories_of(
    names: Sequence[str], crack_classes: Iterable[str] = (), gap_px: int = 0, min_sure_px: int = 1
) -> list[Category]:
    """Describe a model's or a dataset's categories.

    Args:
        names: In the model's order. The first is white in masks, where black means sound.
        crack_classes: Those that are cracks though not named so.
        gap_px: The model's setting, which only cracks get.
        min_sure_px: Likewise, since an area defect may be small and yet plain.
    """
    crack_classes, count = list(crack_classes), len(names)
    return [
        Category(name, True, value, gap_px, min_sure_px)
        if is_crack(name, crack_classes)
        else Category(name, False, value)
        for name, value in zip(
            names, (255 * (count - k) // count for k in range(count)), strict=True
        )
    ]


def mask_values(names: Sequence[str]) -> dict[str, int]:
    """Each category's grey level in masks."""
    return {category.name: category.mask_value for category in categories_of(names)}


def layer(name: str) -> int:
    """Where defects overlap, a mask shows the highest: a crack or a bar lies within a spall."""
    return 3 if is_crack(name) else _LAYERS.get(name, 0)


def is_crack(name: str, crack_classes: Iterable[str] = ()) -> bool:
    """Whether a category is among `crack_classes`, or has a word for a crack in its name."""
    name = folded(name)
    is_named_so = any(word in name for word in _CRACK_WORDS) and not means_sound(name)
    return is_named_so or name in map(folded, crack_classes)


def folded(name: str) -> str:
    """The same for names that differ only in letter case or in how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()
