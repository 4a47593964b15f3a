"""What every format's reader makes of a file: the photos that it lists, with their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crackkit.formats.drawing import Drawing

Shape = tuple[int, int]  # (height, width)


@dataclass(frozen=True)
class ListedPhoto:
    """One photo of a label file.

    Attributes:
        path: Where the file says that it is, from the file's own folder.
        parse: Given the photo's shape or None, returns the labels with their faults.
        shape: The shape that the file states, if any.
        split: The name of the subset that the file puts it in, if any.
        original_name: Its name before the tool renamed it, if it did.
    """

    path: str
    parse: Callable[[Shape | None], Drawing]
    shape: Shape | None = None
    split: str | None = None
    original_name: str | None = None


@dataclass(frozen=True)
class Listing:
    """A label file's content.

    Attributes:
        format: Such as "COCO" or "CVAT".
        photos: In the file's order.
        class_names: The classes that it declares.
        faults: Those of no one photo, as sentences that end with the remedy.
        remarks: The same for what is doubtful, but could be used.
    """

    format: str
    photos: Sequence[ListedPhoto]
    class_names: Sequence[str] = ()
    faults: Sequence[str] = ()
    remarks: Sequence[str] = ()


class UnknownSizeError(Exception):
    """The labels state no size, and their photo is not at hand."""


def known(shape: Shape | None) -> Shape:
    """The `shape` itself. Raises `UnknownSizeError` for None."""
    if shape is None:
        raise UnknownSizeError
    return shape


def stated_shape(height: object, width: object) -> Shape | None:
    """The `height` and `width` that a file states, or None if one is missing or no size."""
    try:
        shape = int(float(str(height))), int(float(str(width)))
    except (ValueError, OverflowError):
        return None
    return shape if min(shape) > 0 else None
