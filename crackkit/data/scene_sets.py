"""The scene network's training data as COCO files: open photos, and composites of them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from crackkit.data.cracknet_sets import (
    hrcds_masks,
    mask_of,
    photo_with_polygons,
    photos_in,
    saved,
)
from crackkit.data.datasets import Record, load_dataset
from crackkit.data.mapper import label_map, read_labelled_photo
from crackkit.data.mining import square_round
from crackkit.data.scene_views import (
    CLASS_NAMES,
    CLUTTER,
    CORROSION,
    CRACK,
    POTHOLE,
    REBAR,
    SIDE_PX,
    SPALLING,
    View,
)
from crackkit.data.site_sets import brick_photos
from crackkit.data.tightening import grown, without_specks
from crackkit.datasets.synthetic import area_defects, surfaces
from crackkit.datasets.synthetic.cracks import add_crack, add_smooth_crack
from crackkit.datasets.synthetic.noise import shaded, smooth_noise, softened, sunlit, tinted
from crackkit.datasets.synthetic.sites import bare_wall, cluttered, cracked_masonry
from crackkit.formats.coco import write_coco
from crackkit.formats.labels import IGNORED
from crackkit.inference.segmenter import Segmenter
from crackkit.io.read import read_photo

_Item = TypeVar("_Item")

_SHAPE = SIDE_PX, SIDE_PX
_TRIES = 8
# By the name of the method of `_Views` that makes them: how many pictures each set has.
SET_SIZES = {
    "facades": 1100,
    "steelwork": 900,
    "roads": 700,
    "potholes": 700,
    "spalls": 600,
    "textures": 400,
    "cracks": 1200,
    "sites": 2000,
    "cracked_scenes": 1200,
    "drawn_spalls": 1400,
    "drawn_potholes": 800,
    "drawn_rust": 400,
    "wide_cracks": 450,
    "rust_colours": 350,
    "close_potholes": 700,
    "rough_surfaces": 600,
    "lanes_from_above": 600,
    "small_potholes": 600,
    "concrete": 1500,
    "concrete_scenes": 1000,
    "holes_and_joints": 900,
    "bricks": 600,
    "rare_cracks": 300,
}


def prepare_scene_sets(
    open_dir: Path, out_dir: Path, segmenter: Segmenter, sizes: dict[str, int] = SET_SIZES
) -> None:
    """Write the files that `configs/cracknet/scene.yaml` names. Only `train` splits are read.

    Args:
        open_dir: Holds the open sets, as datasets/README.md lays them out.
        out_dir: Holds CrackNet's own training files, and gets the new ones under `scene`.
        segmenter: A crack model. What it marks on a sound photo is labelled clutter.
        sizes: How many pictures to make for each set.
    """
    views = _Views(open_dir, out_dir, segmenter)
    for name, count in sizes.items():
        make: Callable[[Generator], View] = getattr(views, name)
        rng = np.random.default_rng(list(name.encode()))
        made = (make(rng).with_bold_cracks() for _ in range(count))
        labelled = saved(out_dir / "scene" / name, ((view.rgb, view.labels) for view in made))
        write_coco(out_dir / f"scene/{name}.json", labelled, CLASS_NAMES)
        print(f"Wrote {out_dir / 'scene' / name}.json")


class _Views:
    """Each public method makes one picture of the set of its name."""

    def __init__(self, open_dir: Path, sets_dir: Path, segmenter: Segmenter) -> None:
        def photos(name: str) -> list[Path]:
            return photos_in(open_dir / name / "train/images")

        def records(*names: str) -> list[list[Record]]:
            return [load_dataset(str(sets_dir / f"{n}_train.json"), ["crack"]) for n in names]

        self._segmenter, self._read = segmenter, lru_cache(256)(read_photo)
        self._facades, self._textures = photos("facades"), photos("textures")
        self._bricks = brick_photos(self._textures)
        self._steelwork, self._roads = photos("rust"), photos("roads")
        self._holed_roads = [path for path in self._roads if mask_of(path, "masks_pothole").any()]
        self._frames = photos("pothole-frames")
        self._stereo = photos_in(open_dir / "stereo-potholes/train/images", "png")
        self._tiles = photos_in(open_dir / "sdnet/train/crack_free")
        self._spalls = [_hrcds(path) for path in photos("hrcds")]
        self._cracked = records("crack-seg", "crack-seg", "uavcrack", "hairlines", "metu")
        self._generated = records("sites", "sites", "sites", "generated")
        self._concrete, self._rare = records("sdnet_photos"), records("rare_cracks")

    def facades(self, rng: Generator) -> View:
        return self._with_clutter(self._facade(rng))

    def steelwork(self, rng: Generator) -> View:
        view = self._steel(rng)
        if rng.random() < 0.5:
            view = view.under(View(_painted(rng, view.rgb), view.labels), view.labels == 0)
        return self._with_clutter(view)

    def roads(self, rng: Generator) -> View:
        return self._with_unlabelled_cracks(_road(_one(rng, self._roads)).square(rng, 0.45))

    def potholes(self, rng: Generator) -> View:
        return self._with_unlabelled_cracks(self._pothole(rng))

    def spalls(self, rng: Generator) -> View:
        view = _one(rng, self._spalls).square(rng, 0.4, on=rng.choice([0, SPALLING, REBAR]))
        if rng.random() < 0.5:
            view = view.under(View(_painted(rng, view.rgb), view.labels), view.labels <= CRACK)
        return self._cluttered(rng, view) if rng.random() < 0.3 else view

    def textures(self, rng: Generator) -> View:
        return self._with_clutter(self._texture(rng))

    def cracks(self, rng: Generator) -> View:
        if rng.random() < 0.15:
            return View.sound(read_photo(_one(rng, self._tiles))).square(rng, 0.8)
        view = self._real_crack(rng)
        return view.marked(view.suspects(self._segmenter), IGNORED)

    def sites(self, rng: Generator) -> View:
        return self._with_clutter(_of_record(rng, self._generated).square(rng, 0.9))

    def cracked_scenes(self, rng: Generator) -> View:
        """Real cracks among real objects, which no open set has together."""
        view = self._real_crack(rng)
        if rng.random() < 0.5:  # from further off
            parts = [view] + [self._real_crack(rng) for _ in range(3)]
            rgb = _quilt(
                [cv2.convertScaleAbs(p.rgb, alpha=150 / max(p.rgb.mean(), 1)) for p in parts]
            )
            view = View(rgb, _quilt([part.labels for part in parts])).square(rng, 0.8)
        if rng.random() < 0.4:
            view = View(_painted(rng, view.rgb), view.labels)
        view = self._in_a_scene(rng, view)
        return self._cluttered(rng, view) if rng.random() < 0.6 else view

    def drawn_spalls(self, rng: Generator) -> View:
        view = self._facade(rng) if rng.random() < 0.2 else self._wall(rng)
        allowed = grown(bare_wall(view.rgb), 6)
        if rng.random() < 0.3:
            real = self._smaller(rng, _one(rng, self._spalls).square(rng, 0.6, on=SPALLING))
            view = view.under(real, allowed & (real.labels > CLUTTER))
        else:
            core = self._texture(rng).rgb if rng.random() < 0.3 else None
            scene, spall = area_defects.add_spall(rng, view.rgb.astype(np.float32), allowed, core)
            view = view.drawn(scene, spall, SPALLING)
            if core is None and rng.random() < 0.5:
                view = view.drawn(*area_defects.add_bars(rng, scene, spall), REBAR)
        if rng.random() < 0.35:
            view = self._in_a_scene(rng, view)
        return view.marked(view.edges(), CLUTTER)

    def drawn_potholes(self, rng: Generator) -> View:
        view, street = self._lane(rng), self._facade(rng)
        road = np.ones(_SHAPE, bool)
        if rng.random() < 0.4:
            road[: rng.integers(SIDE_PX // 3)] = False
            rolled = View.sound(np.roll(street.rgb, SIDE_PX - road[:, 0].sum(), axis=0))
            view = view.under(rolled.marked(rolled.edges(), CLUTTER), ~road)
        for _ in range(rng.choice([1, 1, 2, 3])):
            scene = view.rgb.astype(np.float32)
            view = view.drawn(*area_defects.add_pothole(rng, scene, road, street.rgb), POTHOLE)
        return view

    def drawn_rust(self, rng: Generator) -> View:
        view = self._steel(rng)
        paint = np.broadcast_to(view.rgb.mean(axis=(0, 1)), view.rgb.shape)
        smooth = (paint + (view.rgb - paint) * rng.uniform(0.1, 0.8)).astype(np.uint8)
        view = view.under(View(_painted(rng, smooth), view.labels), view.labels == 0)
        return view.drawn(*area_defects.add_rust(rng, view.rgb.astype(np.float32)), CORROSION)

    def wide_cracks(self, rng: Generator) -> View:
        if rng.random() < 0.35:
            return _of_record(rng, self._cracked[::4]).square(rng, 0.2, on=CRACK)
        view = self._wall(rng) if rng.random() < 0.6 else self._lane(rng)
        crack = add_crack if rng.random() < 0.6 else add_smooth_crack
        scene, mask = crack(rng, view.rgb.astype(np.float32), rng.uniform(10, 70))
        if rng.random() < 0.3:  # too deep for any light
            scene[mask] = rng.uniform(5, 50)
        return view.drawn(scene, mask, CRACK)

    def rust_colours(self, rng: Generator) -> View:
        """Clay, timber, brick and lamplight, which have rust's colour and are sound."""
        view = (self._wall, self._wall, self._texture, self._facade)[rng.integers(4)](rng)
        colour = rng.uniform(90, 220) * np.array([1, 0.6, 0.3]) ** rng.uniform(0.4, 1.5)
        brown = View(_painted(rng, view.rgb, colour), view.labels)
        view = view.under(brown, smooth_noise(rng, _SHAPE, SIDE_PX) > rng.uniform(-2, 0))
        return view.marked(view.edges(), CLUTTER)

    def close_potholes(self, rng: Generator) -> View:
        """The open sets' potholes are far, dry and dull. People photograph near, wet, deep ones."""
        for _ in range(_TRIES):
            view = self._pothole(rng)
            if 0.08 < np.mean(view.labels == POTHOLE) < 0.7:
                break
        hole, scene = (view.labels == POTHOLE).astype(np.float32), view.rgb.astype(np.float32)
        scene += (scene - scene.mean(axis=(0, 1))) * rng.uniform(0, 1.5)
        scene = shaded(scene, sunlit(rng, -softened(hole, 3) * rng.uniform(2, 14)))
        if rng.random() < 0.6:
            scene = area_defects.with_water(rng, scene, hole, self._facade(rng).rgb)
        return view.drawn(scene, hole > 0, POTHOLE)

    def rough_surfaces(self, rng: Generator) -> View:
        """Coarse stones, pits and masonry from close by, cracked or not, but with nothing lost."""
        if (kind := rng.random()) < 0.25:
            return View.sound(read_photo(_one(rng, self._tiles))).square(rng, 0.5)
        if kind < 0.45:
            path = _one(rng, self._stereo)
            view = View(read_photo(path), mask_of(path) * np.uint8(POTHOLE)).square(rng, 0.15)
        else:
            view = self._texture(rng, least_share=0.1)
        view = view.marked(view.edges(), CLUTTER)
        if rng.random() < 0.4:
            return view
        if kind > 0.6:
            rgb, mask = cracked_masonry(rng, view.rgb)
            return view.drawn(rgb, mask, CRACK)
        return view.drawn(*add_crack(rng, view.rgb.astype(np.float32), rng.uniform(4, 25)), CRACK)

    def lanes_from_above(self, rng: Generator) -> View:
        """The near road, stretched much as `crackkit road` sees it, with its potholes round."""
        view = _road(_one(rng, self._holed_roads if rng.random() < 0.6 else self._roads))
        near, stretch = np.s_[len(view.rgb) // 4 :], rng.uniform(2, 3.5)
        rgb, labels = (
            cv2.resize(part[near], None, fx=1, fy=stretch, interpolation=method)
            for part, method in ((view.rgb, cv2.INTER_LINEAR), (view.labels, cv2.INTER_NEAREST))
        )
        return self._with_unlabelled_cracks(View(rgb, labels).square(rng, 0.6, on=POTHOLE))

    def small_potholes(self, rng: Generator) -> View:
        view = self.lanes_from_above(rng) if rng.random() < 0.7 else self._lane(rng)
        scene, holes = view.rgb.astype(np.float32), np.zeros(_SHAPE, bool)
        for _ in range(rng.choice([1, 1, 2, 3])):
            side_px = int(rng.integers(SIDE_PX // 4, SIDE_PX // 2))
            y, x = rng.integers(SIDE_PX, size=2)
            part = square_round(y, x, side_px, _SHAPE)
            road, sky = view.labels[part] != CLUTTER, self._facade(rng).rgb[part]
            scene[part], hole = area_defects.add_pothole(rng, scene[part], road, sky)
            holes[part] |= hole
        return view.drawn(scene, holes, POTHOLE)

    def concrete(self, rng: Generator) -> View:
        """Real cracks from a distance, among real joints, tie holes and shadows."""
        view = _of_record(rng, self._concrete).square(rng, 0.3, on=rng.choice([0, CRACK]))
        return self._with_clutter(view)

    def concrete_scenes(self, rng: Generator) -> View:
        view = self.concrete(rng)
        if rng.random() < 0.5:
            view = View(_painted(rng, view.rgb), view.labels)
        if rng.random() < 0.6:
            view = self._in_a_scene(rng, view)
        return self._cluttered(rng, view) if rng.random() < 0.7 else view

    def holes_and_joints(self, rng: Generator) -> View:
        """From close by, a tie hole looks like a pothole, and a joint like a wide crack."""
        view = _of_record(rng, self._concrete)
        view = view.marked(view.edges(), CLUTTER).square(rng, 0.12, on=CLUTTER, most_share=0.4)
        view = View(view.rgb, np.where(view.labels == CLUTTER, np.uint8(0), view.labels))
        if rng.random() < 0.3:
            view = View(_painted(rng, view.rgb), view.labels)
        return self._with_clutter(view)

    def bricks(self, rng: Generator) -> View:
        """Of every clay's colour, and mottled as rust is."""
        rgb = View.sound(self._read(_one(rng, self._bricks))).square(rng, 0.08, most_share=0.6).rgb
        scene = rgb * np.float32(rng.uniform(90, 170) / rgb.mean())
        grey = scene.mean(axis=2, keepdims=True)
        scene = grey + (scene - grey) * rng.uniform(0.7, 2.2)
        mottling = smooth_noise(rng, _SHAPE, rng.uniform(6, 60)) * rng.uniform(0, 0.2)
        view = View.sound(shaded(scene.clip(0), np.exp(mottling)).clip(0, 255).astype(np.uint8))
        view = view.marked(view.edges(), CLUTTER)
        return view.drawn(*cracked_masonry(rng, view.rgb), CRACK) if rng.random() < 0.6 else view

    def rare_cracks(self, rng: Generator) -> View:
        return self._with_clutter(_of_record(rng, self._rare).square(rng, 0.9))

    def _facade(self, rng: Generator) -> View:
        return View.sound(self._read(_one(rng, self._facades))).square(rng, 0.25)

    def _steel(self, rng: Generator) -> View:
        rgb, rust = photo_with_polygons(_one(rng, self._steelwork))
        # The publishers stretched the contrast, which made rust nearly black.
        rgb = cv2.LUT(rgb, np.linspace(rng.uniform(0, 70), rng.uniform(200, 255), 256).astype("B"))
        view = View(rgb, rust * np.uint8(CORROSION))
        return view.square(rng, 0.35, on=rng.choice([0, CORROSION]))

    def _texture(self, rng: Generator, least_share: float = 0.2) -> View:
        rgb = View.sound(self._read(_one(rng, self._textures))).square(rng, least_share).rgb
        return View.sound(cv2.convertScaleAbs(rgb, alpha=rng.uniform(95, 170) / rgb.mean()))

    def _pothole(self, rng: Generator) -> View:
        if (kind := rng.random()) < 0.2:
            path = _one(rng, self._stereo)
            view = View(read_photo(path), mask_of(path) * np.uint8(POTHOLE))
        elif kind < 0.6:
            view = _road(_one(rng, self._holed_roads))
        else:
            view = self._frame(rng)
        return view.square(rng, 0.25, on=POTHOLE)

    def _frame(self, rng: Generator) -> View:
        rgb, holes = photo_with_polygons(_one(rng, self._frames))
        return View(rgb, holes * np.uint8(POTHOLE))

    def _lane(self, rng: Generator) -> View:
        view = _road(_one(rng, self._roads)) if rng.random() < 0.5 else self._frame(rng)
        return self._with_unlabelled_cracks(view.square(rng, 0.3))

    def _real_crack(self, rng: Generator) -> View:
        return _of_record(rng, self._cracked).square(rng, 0.7, on=CRACK)

    def _wall(self, rng: Generator) -> View:
        if rng.random() < 0.4:
            view = self._real_crack(rng)
        elif rng.random() < 0.5:
            view = View.sound(read_photo(_one(rng, self._tiles))).square(rng, 0.8)
        else:
            view = View.sound(surfaces.fair_faced(rng, _SHAPE).clip(0, 255).astype(np.uint8))
        return View(_painted(rng, view.rgb), view.labels) if rng.random() < 0.6 else view

    def _smaller(self, rng: Generator, view: View) -> View:
        below, right = rng.integers(SIDE_PX, size=2)
        margins = (below // 2, below - below // 2), (right // 2, right - right // 2)
        padded = View(np.pad(view.rgb, (*margins, (0, 0)), "edge"), np.pad(view.labels, margins))
        return padded.square(rng, 1)

    def _in_a_scene(self, rng: Generator, view: View) -> View:
        """With the windows, pipes and railings of a sound photo in front of it."""
        front = self._facade(rng) if rng.random() < 0.65 else self._steel(rng)
        front = front.marked(front.edges(), CLUTTER)
        objects = ~bare_wall(front.rgb)
        if objects.mean() > 0.5:
            objects &= smooth_noise(rng, _SHAPE, SIDE_PX) > 0
        light = 1 - softened(objects.astype(np.float32), 6) * rng.uniform(0, 0.6)
        rgb = shaded(view.rgb.astype(np.float32), light).astype(np.uint8)
        seam = grown(objects, 3) & grown(~objects, 3)
        return View(rgb, view.labels).under(front, objects).marked(seam, CLUTTER)

    def _cluttered(self, rng: Generator, view: View) -> View:
        scene, street = view.rgb.astype(np.float32), self._steel(rng).rgb
        changed, in_view = cluttered(rng, scene, np.ones(_SHAPE, bool), street)
        view = view.drawn(changed, ~in_view, CLUTTER)
        return view.marked(view.edges() & (abs(changed - scene).max(axis=2) > 12), CLUTTER)

    def _with_clutter(self, view: View) -> View:
        return view.marked(view.edges() | view.suspects(self._segmenter), CLUTTER)

    def _with_unlabelled_cracks(self, view: View) -> View:
        """On a road, what the crack model suspects may be a crack that nobody marked."""
        return view.marked(view.suspects(self._segmenter), IGNORED).marked(view.edges(), CLUTTER)


def _one(rng: Generator, items: Sequence[_Item]) -> _Item:
    return items[int(rng.integers(len(items)))]


def _of_record(rng: Generator, sets: list[list[Record]]) -> View:
    record = _one(rng, _one(rng, sets))
    return View(read_labelled_photo(record), label_map(record))


def _road(path: Path) -> View:
    labels = without_specks(mask_of(path, "masks_crack"))
    labels[mask_of(path, "masks_pothole")] = POTHOLE
    return View(read_photo(path), labels)


def _hrcds(path: Path) -> View:
    view = View.sound(read_photo(path))
    for name, mask in hrcds_masks(path).items():
        view.labels[mask] = CLASS_NAMES.index(name) + 1
    return view


def _quilt(parts: list[np.ndarray]) -> np.ndarray:
    return np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])


def _painted(rng: Generator, rgb: np.ndarray, colour: np.ndarray | None = None) -> np.ndarray:
    """The same relief under a coat of paint, by default mostly a pale one."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    if colour is None:
        colour = rng.uniform(130, 230) * rng.uniform(1 - rng.choice([0.08, 0.2, 0.6]), 1, 3)
    brightness = (grey / max(float(np.median(grey)), 1)) ** rng.uniform(0.5, 1)
    return tinted(brightness, colour).clip(0, 255).astype(np.uint8)
