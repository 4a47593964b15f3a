"""YOLO: a row per instance, of a class number and a polygon or a box in shares of the size."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import yaml

from crackkit.errors import CrackkitError
from crackkit.formats.drawing import MALFORMED, Drawing, cause_of
from crackkit.formats.labels import category_name
from crackkit.formats.shapes import rectangle_xy
from crackkit.io.files import read_text

FORMAT = "YOLO"

_CORNER_ROUNDING = 1e-3  # of the photo's side, since tools round a box's corners to pixels


def read_class_names(path: Path) -> dict[int, str]:
    """From `names` in a data.yaml (none if it has none), or from a text file of one a line."""
    try:
        if path.suffix.lower() not in (".yaml", ".yml"):
            names = [line for line in read_text(path).splitlines() if line.strip()]
        else:
            # The base loader keeps a class called `no` or `1.10` as it is spelled.
            document = yaml.load(read_text(path), yaml.BaseLoader)
            names = document.get("names", []) if isinstance(document, dict) else []
        if isinstance(names, str):
            raise ValueError("its `names` are not a list")
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): category_name(name) for number, name in numbered}
    except (yaml.YAMLError, *MALFORMED) as error:
        cause = " ".join(cause_of(error).split())
        raise CrackkitError(f"{path} is broken: {cause}. Mend it, or export it again.") from error


def are_oriented_boxes(texts: Iterable[str]) -> bool:
    """Whether every row in a set's files is the four corners of a box.

    The format writes those just as it writes polygons, so only the whole set can tell. In shares
    of a photo that is not square, a turned rectangle is a parallelogram.
    """
    for line in (line for text in texts for line in text.splitlines() if line.strip()):
        try:
            shares = np.array(line.split(), float)[1:]
        except ValueError:
            continue  # reading it gives the error
        if len(shares) not in (8, 9):  # a prediction ends with its confidence
            return False
        first, second, third, fourth = shares[:8].reshape(4, 2)
        if abs(first + third - second - fourth).max() > _CORNER_ROUNDING:
            return False
    return True


def read_yolo(
    text: str, shape: tuple[int, int], names: Mapping[int, str], *, are_boxes: bool = False
) -> Drawing:
    """The labels in a YOLO file.

    Args:
        text: The file's content.
        shape: The photo's (height, width).
        names: Class names by number. Without any, classes are named by their numbers.
        are_boxes: What `are_oriented_boxes` says of its set.
    """
    drawing = Drawing(shape)
    for line_number, line in enumerate(text.splitlines(), start=1):
        if line.strip():
            with drawing.reading(f"line {line_number}"):
                row = np.array(line.split(), float)
                _add_row(drawing, f"line {line_number}", row, names, are_boxes)
    return drawing


def _add_row(
    drawing: Drawing, what: str, row: np.ndarray, names: Mapping[int, str], is_box: bool
) -> None:
    number, shares = int(row[0]), row[1:]
    # Predictions end with their confidence.
    shares, score = (shares[:-1], float(shares[-1])) if len(shares) % 2 else (shares, None)
    if number != row[0] or (names and number not in names):
        drawing.faults.append(
            f"{what} has the unknown class {row[0]:g}. Correct it, or add it to the class names."
        )
    elif len(shares) < 4 or not abs(row[1:] - 0.5).max() <= 0.6:
        raise ValueError("it needs a box, or three or more points, each from 0 to 1")
    else:
        category = names.get(number, str(number))
        pairs_xy = np.round(shares.reshape(-1, 2) * drawing.shape[::-1], 3)
        if is_box:
            drawing.add_box(what, category, pairs_xy, score)
        elif len(pairs_xy) > 2:
            drawing.add(what, category, polygons_xy=[pairs_xy], score=score)
        else:
            centre_xy, size_xy = pairs_xy
            corners_xy = rectangle_xy(centre_xy - size_xy / 2, centre_xy + size_xy / 2)
            drawing.add_box(what, category, corners_xy, score)
