"""SDNET2018's tiles as the whole photos that they were cut from, with model-labelled outlines.

No other open set shows real cracks at a distance, among real joints, tie holes and shadows.
"""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from crackkit.data.tightening import grown
from crackkit.datasets.synthetic.noise import blurred
from crackkit.formats.labels import IGNORED
from crackkit.imaging.sampling import resized, shrunk
from crackkit.io.files import write_bytes
from crackkit.io.read import read_mask_values, read_photo
from crackkit.io.write import mask_bytes, write_jpeg
from crackkit.measure.thinning import thin
from crackkit.structures.regions import Regions, find_regions

TILE_PX, TILES_A_ROW = 256, 18

_WIDE_REDUCTION, _WIDE_RADIUS_PX = 4, 12
_LEAST_CRACKED_SHARE = 0.6  # of a wide mark that lies in cracked tiles, unless it is a joint
_ROUND = 0.55  # the least ratio of a hole's shorter axis to its longer one
_STRAIGHT = 0.025  # the most for a saw cut or a trowel's mark
_SHORTEST_PX, _FEWEST_SURE_PX = 120, 30
_SURE_SCORE, _SUSPECT_SCORE = 230, 30  # of 255
_LEAST_DEPTH_TO_GRAIN = 0.8


def split_of(tile: Path) -> str:
    """The split of a published tile, `PHOTO-N.jpg`, which is that of its photo."""
    return "train" if int(tile.stem.split("-")[0]) % 10 else "val"


def assemble_photos(clone: Path, sdnet_dir: Path) -> None:
    """Write each complete photo into `images`, and a pixel for each tile's label into `tiles`."""
    photos: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in clone.glob("Dataset/*/*/*.jpg"):
        photo, number = path.stem.removesuffix("_2").split("-")
        photos[f"{path.parts[-3]}-{photo}"][int(number) - 1] = path
    for name, tiles in photos.items():
        if len(tiles) != max(tiles) + 1 or len(tiles) % TILES_A_ROW:
            continue
        paths = np.reshape(np.array([tiles[k] for k in sorted(tiles)]), (-1, TILES_A_ROW))
        rgb = np.vstack([np.hstack([read_photo(path) for path in row]) for row in paths])
        is_cracked = np.array([[path.parent.name == "Cracked" for path in row] for row in paths])
        split_dir = sdnet_dir / split_of(tiles[0])
        write_jpeg(split_dir / f"images/{name}.jpg", rgb, quality=95)
        write_bytes(split_dir / f"tiles/{name}.png", mask_bytes(is_cracked * np.uint8(255)))


def cracked_tiles(photo: Path) -> np.ndarray:
    """For an assembled photo, a boolean for each tile: whether its authors called it cracked."""
    return read_mask_values(photo.parents[1] / "tiles" / f"{photo.stem}.png") > 0


def outlined(scores: np.ndarray, level: int, is_cracked: np.ndarray) -> np.ndarray:
    """A label map from a model's scores of a photo, and its authors' labels of the tiles.

    A long, sure line in cracked tiles is a crack. A joint or a hole is sound, even where a crack
    runs through it. What the two sources disagree on otherwise is `IGNORED`.

    Args:
        scores: (height, width) uint8.
        level: The model's threshold, from 0 to 255.
        is_cracked: A boolean for each tile.
    """
    shape = scores.shape
    cracked = _by_pixel(is_cracked)
    lookalikes = _joints_and_holes(scores > level, cracked)
    marked = (scores > level) & ~lookalikes

    def sure_lines(regions: Regions) -> Regions:
        is_sure = regions.total(regions.run_counts(scores, _SURE_SCORE)) >= _FEWEST_SURE_PX
        return regions.only(is_sure & (regions.spans_px() >= _SHORTEST_PX))

    crack = sure_lines(find_regions(marked & cracked)).picture(shape) > 0
    # Some tiles that are labelled sound do have a crack.
    disputed = sure_lines(find_regions(marked & ~cracked))
    disputed = disputed.only(_axis_ratios(disputed) > _STRAIGHT)
    doubted = (disputed.picture(shape) > 0) | ((scores > _SUSPECT_SCORE) & cracked & ~lookalikes)
    untraced = _by_pixel(is_cracked & (shrunk(crack * np.float32(1), TILE_PX) == 0)) & ~lookalikes
    is_ignored = (grown(doubted, 3) & ~grown(crack, 4)) | untraced
    return np.where(is_ignored, np.uint8(IGNORED), crack.view(np.uint8))


def halved(rgb: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A photo and its label map at half the size.

    A crack that was traced up close stays labelled, 3 px wide, for as long as it still shows. That
    teaches fainter lines than the model that traced it could find.
    """
    rgb, cover = shrunk(rgb, 2), shrunk((labels == 1) * np.uint8(255), 2)
    line = thin(cover > 0)
    crack = (cover > 128) | grown(line, 1)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    depths = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((15, 15)))
    mean, spread = cv2.meanStdDev(depths)
    along, weights = (blurred(own.astype(np.float32), 4) for own in (depths * line, line))
    is_wide = cv2.erode(cover, np.ones((5, 5))) == 255
    shows = along > (mean.item() + _LEAST_DEPTH_TO_GRAIN * spread.item()) * weights
    crack &= shows | grown(is_wide, 6)
    is_ignored = (shrunk((labels > 0) * np.uint8(255), 2) > 0) & ~grown(crack, 1)
    return rgb, np.where(grown(is_ignored, 1) & ~crack, np.uint8(IGNORED), crack.view(np.uint8))


def _by_pixel(tiles: np.ndarray) -> np.ndarray:
    return tiles.repeat(TILE_PX, axis=1).repeat(TILE_PX, axis=0)


def _joints_and_holes(marked: np.ndarray, cracked: np.ndarray) -> np.ndarray:
    """The wide marks that are round, or that run through sound tiles, with a rim round them."""
    radius_px = _WIDE_RADIUS_PX // _WIDE_REDUCTION
    small = shrunk(marked * np.uint8(255), _WIDE_REDUCTION) > 127
    wide = find_regions(grown(~grown(~small, radius_px), radius_px))
    in_cracked = wide.total(wide.run_sums(cracked[::_WIDE_REDUCTION, ::_WIDE_REDUCTION].copy()))
    is_hole = (_axis_ratios(wide) > _ROUND) & (wide.areas_px() > 0.6 * _box_areas_px(wide))
    is_hole &= wide.spans_px() > 6 * radius_px
    others = wide.only(is_hole | (in_cracked < _LEAST_CRACKED_SHARE * wide.areas_px()))
    rimmed = grown(others.picture(small.shape) > 0, radius_px)
    return resized(rimmed * np.uint8(255), *marked.shape) > 127


def _box_areas_px(regions: Regions) -> np.ndarray:
    return regions.boxes_xywh()[:, 2:].prod(axis=1)


def _axis_ratios(regions: Regions) -> np.ndarray:
    """For each region, its spread across its main direction over its spread along it."""
    spreads = [np.linalg.eigvalsh(np.cov(own.pixels())) for own in regions.split()]
    return np.array([np.sqrt(max(across, 0) / along) for across, along in spreads])
