"""Small labelled sets."""

import json

import cv2
import numpy as np

from crackkit.formats.coco import read_coco
from tests.builders import bar, save

MASK = bar()
CORNERS = [[30, 40], [130, 40], [130, 46], [30, 46]]
# With a fifth point, since a set of nothing but four-cornered rectangles is one of boxes.
YOLO_ROW = "0 " + " ".join(map(str, (np.array([*CORNERS, [30, 43]]) / (160, 96)).ravel()))


def scene(seed, shape=(96, 160)):
    """A photo unlike any other seed's."""
    blotches = np.random.default_rng(seed).integers(40, 220, (12, 20, 3), np.uint8)
    return cv2.resize(blotches, shape[::-1], interpolation=cv2.INTER_CUBIC)


def write(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = (
        content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False)
    )
    path.write_text(text, **{"encoding": "utf-8"} | options)
    return path


def shape(points=CORNERS, kind="polygon", label="crack", **more):
    return {"label": label, "shape_type": kind, "points": points, **more}


def labelme(photo, *shapes, **more):
    return {"shapes": shapes, "imagePath": photo, "imageHeight": 96, "imageWidth": 160, **more}


def coco(file_name, *annotations, categories=({"id": 1, "name": "crack"},)):
    whole = {"image_id": 0, "category_id": 1, "segmentation": [np.ravel(CORNERS).tolist()]}
    return {
        "images": [{"id": 0, "file_name": file_name, "height": 96, "width": 160}],
        "categories": categories,
        "annotations": [whole | {"id": k} | own for k, own in enumerate(annotations or [{}])],
    }


def mask_folder(folder, names, masks=None):
    for k, name in enumerate(names):
        save(folder / f"images/{name}.jpg", scene(k))
        save(folder / f"masks/{name}.png", MASK if masks is None else masks[k])
    return folder


def drawings(path):
    """By the photo's stem. Every photo must be where the file says."""
    images = read_coco(json.loads(path.read_text())).images
    assert all((path.parent / image.file_name).is_file() for image in images)
    return {(path.parent / image.file_name).stem: image.read() for image in images}
