"""CrackNet's training data as COCO files: the openly licensed sets, and generated scenes."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from crackkit.data.tightening import label_obvious_crack, tighten
from crackkit.datasets.synthetic.noise import log_uniform
from crackkit.datasets.synthetic.ribbons import Ribbon
from crackkit.datasets.synthetic.scenes import random_scene
from crackkit.errors import CrackkitError
from crackkit.formats.coco import write_coco
from crackkit.formats.labels import IGNORED, rasterise
from crackkit.io.read import read_mask_values, read_photo
from crackkit.io.write import write_jpeg

Labelled = Iterator[tuple[Path, np.ndarray]]
Pictures = Iterator[tuple[np.ndarray, np.ndarray]]  # uint8 RGB and its label map

_SCENE_PX = 320
_HRCDS_RGB = {
    "crack": (255, 0, 0),
    "spalling": (128, 128, 128),
    "rebar": (0, 255, 0),
    "corrosion": (0, 255, 255),
}


def prepare_cracknet_sets(open_dir: Path, out_dir: Path, scene_count: int) -> None:
    """Write the files that `configs/cracknet/` names. The sets' test splits are never read."""
    surfaces = photos_in(open_dir / "metu/train/crack_free")
    roads = [path for path, _ in _sound_roads(open_dir / "dnit/train")]
    scene = partial(
        _write_scene,
        out_dir / "generated",
        surfaces + roads * 3,
        photos_in(open_dir / "crack-seg/train/images"),
    )
    sets = {
        "uavcrack_train": _uavcrack(open_dir / "uavcrack/train"),
        "uavcrack_val": _uavcrack(open_dir / "uavcrack/val"),
        "crack-seg_train": _crack_seg(open_dir / "crack-seg/train"),
        "metu_train": _metu(open_dir / "metu/train"),
        "metu_val": _metu(open_dir / "metu/val"),
        "dnit_train": _sound_roads(open_dir / "dnit/train"),
        "hrcds_train": _hrcds(open_dir / "hrcds/train"),
        "generated_train": _generated(scene, scene_count),
    }
    for name, labelled in sets.items():
        write_coco(out_dir / f"{name}.json", labelled, ["crack"])
        print(f"Wrote {out_dir / name}.json")


def photos_in(folder: Path, ending: str = "jpg") -> list[Path]:
    """The folder's files with that ending, sorted. Raises `CrackkitError` if it has none."""
    if photos := sorted(folder.glob(f"*.{ending}")):
        return photos
    raise CrackkitError(f"{folder} holds no .{ending} photos. datasets/README.md gives the layout.")


def saved(folder: Path, pictures: Pictures) -> Labelled:
    """Write each picture into `folder` as a numbered JPEG, and give its path with its labels."""
    for number, (rgb, labels) in enumerate(pictures):
        write_jpeg(path := folder / f"{number:05}.jpg", np.ascontiguousarray(rgb), quality=93)
        yield path, labels


def _uavcrack(split_dir: Path) -> Labelled:
    for path in photos_in(split_dir / "images"):
        yield path, tighten(read_photo(path), mask_of(path))


def _crack_seg(split_dir: Path) -> Labelled:
    for path in photos_in(split_dir / "images"):
        yield path, crack_seg_photo(path)[1]


def crack_seg_photo(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A photo of the crack-seg set as uint8 RGB, and its tightened label map."""
    rgb, drawn = photo_with_polygons(path)
    return rgb, tighten(rgb, drawn)


def photo_with_polygons(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A photo of a YOLO set as uint8 RGB, and the boolean mask of all its polygons."""
    rgb = read_photo(path)
    height, width = rgb.shape[:2]
    drawn = np.zeros((height, width), bool)
    for line in (path.parents[1] / "labels" / f"{path.stem}.txt").read_text().splitlines():
        polygon_xy = np.array(line.split()[1:], float).reshape(-1, 2) * (width, height)
        if len(polygon_xy) >= 3:
            drawn |= rasterise([[polygon_xy.ravel().tolist()]], (height, width))
    return rgb, drawn


def mask_of(photo: Path, folder: str = "masks") -> np.ndarray:
    """The boolean mask of a photo in `images`, from the `folder` beside that one."""
    values = read_mask_values(photo.parents[1] / folder / f"{photo.stem}.png")
    return np.atleast_3d(values)[..., 0] > 0


def _metu(split_dir: Path) -> Labelled:
    for path in photos_in(split_dir / "cracked"):
        if (labels := label_obvious_crack(read_photo(path))) is not None:
            yield path, labels
    # The rest serve as surfaces for generated cracks.
    for path in photos_in(split_dir / "crack_free")[::6]:
        yield path, np.zeros(read_photo(path).shape[:2], np.uint8)


def _sound_roads(split_dir: Path) -> Labelled:
    """The set's crack labels are scribbles, so only frames without any are used."""
    for path in photos_in(split_dir / "images"):
        cracks = mask_of(path, "masks_crack")
        if not cracks.any():
            yield path, np.zeros(cracks.shape[:2], np.uint8)


def hrcds_masks(photo: Path) -> dict[str, np.ndarray]:
    """The boolean masks of a photo of the HRCDS set, by category."""
    colours = read_photo(photo.parents[1] / "masks" / f"{photo.stem}.png")
    return {name: (colours == rgb).all(axis=2) for name, rgb in _HRCDS_RGB.items()}


def _hrcds(split_dir: Path) -> Labelled:
    for path in photos_in(split_dir / "images"):
        masks = hrcds_masks(path)
        labels = tighten(read_photo(path), masks["crack"])
        # Cracks inside a spall were not labelled.
        labels[masks["spalling"]] = IGNORED
        yield path, labels


def _generated(write_scene: Callable[[int], tuple[Path, np.ndarray]], count: int) -> Labelled:
    # A forked process hangs on the OpenCV threads that it inherits.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(None, spawn, initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        yield from pool.map(write_scene, range(count), chunksize=100)


def _write_scene(
    folder: Path, surfaces: list[Path], cracked: list[Path], seed: int
) -> tuple[Path, np.ndarray]:
    rng = np.random.default_rng(seed)
    surface = ribbon = None
    if rng.random() < 0.25:
        photo, labels = crack_seg_photo(cracked[rng.integers(len(cracked))])
        ribbon = Ribbon.cut_from(photo, labels == 1)
    if rng.random() < 0.3:
        photo = read_photo(surfaces[rng.integers(len(surfaces))])
        zoom = log_uniform(rng, 0.6, 1.3)
        photo = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        photo = np.pad(photo, ((0, _SCENE_PX), (0, _SCENE_PX), (0, 0)), "reflect")
        top, left = (rng.integers(max(side - 2 * _SCENE_PX, 1)) for side in photo.shape[:2])
        surface = photo[top : top + _SCENE_PX, left : left + _SCENE_PX]
    rgb, mask = random_scene(rng, (_SCENE_PX, _SCENE_PX), surface, ribbon)
    path = folder / f"{seed:05}.jpg"
    write_jpeg(path, rgb, quality=int(rng.integers(70, 97)))
    return path, mask.view(np.uint8)
