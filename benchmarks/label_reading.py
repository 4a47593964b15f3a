"""How well labels that say less than a mask are read, judged by real masks.

python benchmarks/label_reading.py DATA
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from crackkit.datasets.turned_labels import fits_unturned_photo
from crackkit.formats import rle
from crackkit.formats.drawing import Drawing
from crackkit.formats.label_files import mask_image
from crackkit.formats.mask_images import read_mask_image
from crackkit.formats.yolo import read_yolo
from crackkit.imaging.grid import Grid
from crackkit.io.read import read_photo
from crackkit.screening.tile_labels import MIN_CRACK_SHARE, SOUND, LabelledPhoto

SETS = ("research/cfd", "research/deepcrack", "research/uav75", "research/nha12d")
PHOTOS_OF_A_SET = 30


def samples(data: Path) -> Iterator[tuple[Path, Path, Drawing]]:
    """Each photo that has a crack, with its mask's file and its labels."""
    for name in SETS:
        for mask in sorted((data / name / "train/masks").iterdir())[:PHOTOS_OF_A_SET]:
            if (drawing := read_mask_image(mask)).instances:
                yield mask.parents[1] / "images" / f"{mask.stem}.jpg", mask, drawing


def traced(drawing: Drawing) -> Counter[str]:
    """Pixels of cracks without holes, once OpenCV has traced them into YOLO rows."""
    counts: Counter[str] = Counter()
    for instance in drawing.instances:
        mask = rle.to_mask(instance.pixels)
        rings = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        if len(rings) == 1 and len(ring_xy := rings[0][:, 0]) > 2:
            row = " ".join(f"{share:.6f}" for share in (ring_xy / drawing.shape[::-1]).ravel())
            (read,) = read_yolo(f"0 {row}", drawing.shape, {}).instances
            plain = rle.from_polygons([ring_xy.ravel().tolist()], drawing.shape)
            counts["traced: true pixels"] += rle.area_px(instance.pixels)
            counts["traced: pixels as read"] += rle.area_px(read.pixels)
            counts["traced: pixels by pycocotools"] += rle.area_px(plain)
    return counts


def boxed(photo: Path, drawing: Drawing) -> Counter[str]:
    """Tiles as the box round each connected crack labels them, against the mask's."""
    boxes = Drawing(drawing.shape)
    for instance in drawing.instances:
        corner_xy, size_xy = np.reshape(rle.box_xywh(instance.pixels), (2, 2))
        boxes.add_box("box", "crack", np.array([corner_xy, corner_xy + size_xy]))
    windows = Grid(drawing.shape, 6, 6).windows()
    true, given = (
        LabelledPhoto.of(photo, own).tile_classes(windows, ["crack"], [MIN_CRACK_SHARE])
        for own in (drawing, boxes)
    )
    return Counter(
        {
            "boxes: cracked tiles": np.count_nonzero(true == 1),
            "boxes: tiles called cracked": np.count_nonzero(given == 1),
            "boxes: of those, sound": np.count_nonzero((given == 1) & (true == SOUND)),
            "boxes: tiles that a box reaches": np.count_nonzero(given != SOUND),
            "boxes: of these, sound": np.count_nonzero((given != SOUND) & (true == SOUND)),
            "boxes: cracked tiles called sound": np.count_nonzero((given == SOUND) & (true == 1)),
        }
    )


def turned(photo: Path, mask: Path, drawing: Drawing, scratch: Path) -> Counter[str]:
    """Warnings when the photo gets a tag for half a turn, with right and with wrong labels."""
    exif, image, rgb = Image.Exif(), mask_image("", [(mask, "crack")], None), read_photo(photo)
    exif[ExifTags.Base.Orientation], image.photo = 3, scratch / "turned.jpg"
    counts = Counter(["turned: photos"])
    for outcome, stored in (("noticed", rgb), ("false warnings", rgb[::-1, ::-1])):
        Image.fromarray(stored).save(image.photo, exif=exif, quality=90)
        counts[f"turned: {outcome}"] = fits_unturned_photo(image, drawing)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for photo, mask, drawing in samples(parser.parse_args().data):
            totals.update(traced(drawing))
            totals.update(boxed(photo, drawing))
            totals.update(turned(photo, mask, drawing, Path(scratch)))
    for name, count in totals.items():
        print(f"{name:40}{count:>10,}")


if __name__ == "__main__":
    main()
