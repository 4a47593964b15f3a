"""A dataset cut into labelled tiles once, so that no step decodes a whole photo for one tile."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from crackkit.data.datasets import dataset_class_names, load_dataset
from crackkit.errors import CrackkitError
from crackkit.formats.drawing import IGNORE
from crackkit.imaging.grid import Grid
from crackkit.imaging.sampling import resized
from crackkit.inference.tile_spec import grey_corrected
from crackkit.screening.tile_labels import SOUND, UNCLEAR, LabelledPhoto


@dataclass(frozen=True)
class Cutting:
    """`INPUT.TILES` in `config/defaults.py` explains each field."""

    class_names: tuple[str, ...]
    min_shares: tuple[float, ...]
    grid: str
    sizes_px: tuple[int, ...]
    input_px: int
    grey_correction: bool
    steps_per_tile: int = 1
    sound_only: bool = False

    def tiles(self, photo: LabelledPhoto) -> Iterator[tuple[np.ndarray, int]]:
        """Each usable tile of `photo`, resized for the network, with its class."""
        plan = Grid.of_frame if self.grid == "frame" else Grid.of_squares
        grids = list(dict.fromkeys(plan(photo.shape, size_px) for size_px in self.sizes_px))
        windows = [window for grid in grids for window in grid.windows(self.steps_per_tile)]
        classes = photo.tile_classes(windows, self.class_names, self.min_shares)
        wanted = np.flatnonzero(classes == SOUND if self.sound_only else classes != UNCLEAR)
        if wanted.size:
            rgb = grey_corrected(photo.read(), grids[0]) if self.grey_correction else photo.read()
            for index in wanted:
                yield resized(rgb[windows[index]], self.input_px, self.input_px), classes[index]


@dataclass(frozen=True)
class TileBank:
    """A dataset's tiles.

    Attributes:
        pixels: (tiles, side, side, 3) uint8, in a temporary file.
        classes: Each tile's, 0 being sound.
        photo_ranks: Each tile's photo, numbered so that like photos are neighbours.
    """

    pixels: np.ndarray
    classes: np.ndarray
    photo_ranks: np.ndarray

    def fold_of_each(self, fold_count: int) -> np.ndarray:
        """Photos are dealt out like cards, so each fold gets its share of every class."""
        return self.photo_ranks % fold_count


def labelled_photos(name: str) -> list[LabelledPhoto]:
    """The photos of the dataset `name`, with their outlines by category."""
    categories, photos = dataset_class_names([name]), []
    for record in load_dataset(name, categories, with_boxes=True):
        outlines, boxes_xywh = defaultdict(list), defaultdict(list)
        for fields in record["annotations"]:
            category = IGNORE if fields.get("iscrowd") else categories[fields["category_id"]]
            if fields.get("segmentation"):
                outlines[category].append(fields["segmentation"])
            else:
                boxes_xywh[category].append(fields["bbox"])
        path, shape = Path(record["file_name"]), (record["height"], record["width"])
        photos.append(LabelledPhoto(path, shape, outlines, record.get("class_name"), boxes_xywh))
    return photos


@lru_cache(maxsize=8)  # each validation and each fold asks again
def tile_bank(name: str, cutting: Cutting) -> TileBank:
    """The tiles of the dataset `name`, as `cutting` makes them."""
    photos = labelled_photos(name)
    photos.sort(
        key=lambda photo: (photo.class_name or "", sorted(photo.outlines), sorted(photo.boxes_xywh))
    )
    classes, photo_ranks = [], []
    with tempfile.TemporaryFile() as store:
        for rank, photo in enumerate(photos):
            for pixels, class_id in cutting.tiles(photo):
                store.write(pixels.data)
                classes.append(class_id)
                photo_ranks.append(rank)
        if not classes:
            wanted = ["sound", *(() if cutting.sound_only else cutting.class_names)]
            raise CrackkitError(
                f"{name} has no tile that is {' or '.join(wanted)}. "
                "Add such photos, or check MODEL.CLASS_NAMES."
            )
        store.flush()
        shape = len(classes), cutting.input_px, cutting.input_px, 3
        stored = np.memmap(store, np.uint8, "r", shape=shape)
    return TileBank(stored, np.array(classes), np.array(photo_ranks))
