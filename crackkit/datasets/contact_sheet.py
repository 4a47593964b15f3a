"""One picture of a labelled set: its class counts, and a sample of photos with their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from crackkit.datasets.summary import SplitCounts
from crackkit.formats import rle
from crackkit.formats.class_colours import class_rgb
from crackkit.formats.drawing import IGNORE, Drawing
from crackkit.outputs.wording import counted

TILE_PX = 256
COLUMNS, ROWS = 6, 6

_ROW_PX, _GAP_PX = 22, 6
_CLASSES_LISTED = 20
_IGNORED_RGB = (255, 255, 255)


@dataclass(frozen=True)
class Thumbnail:
    """One photo of a contact sheet: its RGB `picture`, and the `caption` below it."""

    picture: np.ndarray
    caption: str


def labelled_picture(rgb: np.ndarray | None, drawing: Drawing, names: Sequence[str]) -> np.ndarray:
    """A small picture with outlines just outside each defect. A hairline always shows.

    Args:
        rgb: The photo at any size, or None for a grey ground.
        drawing: Its labels.
        names: The set's classes, whose order gives their colours.
    """
    zoom = TILE_PX / max(drawing.shape)
    size = max(round(drawing.shape[1] * zoom), 1), max(round(drawing.shape[0] * zoom), 1)
    picture: np.ndarray = np.full((size[1], size[0], 3), 90, np.uint8)
    if rgb is not None:
        picture = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    for name in dict.fromkeys(instance.category for instance in drawing.instances):
        parts = [instance.pixels for instance in drawing.instances if instance.category == name]
        columns_first = rle.decoded(rle.union(parts, drawing.shape)).T.astype(np.float32)
        share = cv2.resize(columns_first, size[::-1], interpolation=cv2.INTER_AREA).T
        inside, colour = np.ascontiguousarray(share > 0), _colour(name, names)
        picture[cv2.dilate(inside.view(np.uint8), np.ones((3, 3), np.uint8)) > inside] = colour
        picture[inside] = 0.8 * picture[inside] + 0.2 * np.array(colour)
    if drawing.class_name in names:
        picture[-_GAP_PX:] = _colour(drawing.class_name, names)
    return picture


def contact_sheet(
    tiles: Sequence[Thumbnail], names: Sequence[str], splits: Mapping[str, SplitCounts]
) -> Image.Image:
    """A table of class counts above a grid of photos.

    Args:
        tiles: The photos.
        names: The classes. They are numbered as in the printed summary, since the font has Latin
            letters only.
        splits: The counts of each split.
    """
    header = [
        ("", None, [f"{split}: {counted(c.images, 'image')}" for split, c in splits.items()]),
        ("without defects", None, [str(c.sound_images) for c in splits.values()]),
    ] + [
        (
            f"{k}. {name}",
            _colour(name, names),
            [
                f"{c.instances[name]} in {counted(c.images_with[name], 'image')}"
                for c in splits.values()
            ],
        )
        for k, name in enumerate(names[:_CLASSES_LISTED], start=1)
    ]
    step_x = TILE_PX + _GAP_PX
    step_y = max((len(tile.picture) for tile in tiles), default=0) + _ROW_PX + _GAP_PX
    top = _ROW_PX * len(header) + 2 * _GAP_PX
    size = COLUMNS * step_x + _GAP_PX, top + -(-len(tiles) // COLUMNS) * step_y
    sheet = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)

    def write(x: int, y: int, text: str) -> None:
        shown = text.encode("ascii", "replace").decode()
        while pen.textlength(shown, font) > TILE_PX - _ROW_PX:
            shown = shown[:-3] + ".."
        pen.text((x, y + 2), shown, "black", font)

    for row, (title, colour, cells) in enumerate(header):
        y = _GAP_PX + row * _ROW_PX
        if colour:
            pen.rectangle((_GAP_PX, y + 3, _ROW_PX, y + _ROW_PX - 3), colour)
        write(_ROW_PX + _GAP_PX, y, title)
        for column, cell in enumerate(cells, start=1):
            write(_GAP_PX + column * step_x, y, cell)
    for k, tile in enumerate(tiles):
        x, y = _GAP_PX + k % COLUMNS * step_x, top + k // COLUMNS * step_y
        sheet.paste(Image.fromarray(tile.picture), (x, y))
        write(x, y + len(tile.picture), tile.caption)
    return sheet


def _colour(name: str | None, names: Sequence[str]) -> tuple[int, int, int]:
    if name == IGNORE or name not in names:
        return _IGNORED_RGB
    return class_rgb(names.index(name))
