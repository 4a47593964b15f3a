"""COCO files. Pixels marked `IGNORED` in a label map are written as a crowd region."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle_tools

from crackkit.files import replacing
from crackkit.formats.labels import IGNORED, Labels, Segmentation, category_name, rasterise


def write_coco(
    path: Path, labelled_images: Iterable[tuple[Path, np.ndarray]], class_names: Sequence[str]
) -> None:
    """Write one annotation per connected defect, as RLE so that holes and thin lines survive."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    # Ids start at 1: COCO's evaluator reads an annotation id of 0 as "no match".
    for image_id, (image_path, labels) in enumerate(labelled_images, start=1):
        file_name = Path(os.path.relpath(image_path.resolve(), path.resolve().parent)).as_posix()
        height, width = labels.shape
        images.append({"id": image_id, "file_name": file_name, "height": height, "width": width})
        for annotation in _annotations(labels, len(class_names)):
            annotations.append({"id": len(annotations) + 1, "image_id": image_id, **annotation})
    categories = [{"id": k, "name": name} for k, name in enumerate(class_names, start=1)]
    document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document), encoding="utf-8")


def read_coco(document: dict[str, Any]) -> list[tuple[str, Callable[[], Labels]]]:
    """Each image's file name, and a function that draws its labels when they are wanted."""
    names = {category["id"]: category_name(category["name"]) for category in document["categories"]}
    annotations: dict[Any, list[dict[str, Any]]] = {image["id"]: [] for image in document["images"]}
    if len(annotations) < len(document["images"]):
        raise ValueError("an image id is used twice")
    for annotation in document.get("annotations", []):
        if annotation["image_id"] not in annotations:
            raise ValueError(f"annotation {annotation.get('id')} names an image that is not listed")
        annotations[annotation["image_id"]].append(annotation)
    return [
        (str(image["file_name"]), partial(_labels, image, annotations[image["id"]], names))
        for image in document["images"]
    ]


def _labels(
    image: dict[str, Any], annotations: list[dict[str, Any]], names: dict[Any, str]
) -> Labels:
    shape = int(image["height"]), int(image["width"])
    labels = Labels(shape)
    outlines: dict[str, list[Segmentation]] = defaultdict(list)
    for annotation in annotations:
        category, segmentation = names[annotation["category_id"]], annotation.get("segmentation")
        if not segmentation:
            raise ValueError(f"annotation {annotation.get('id')} has a box but no segmentation")
        if isinstance(segmentation, dict):
            outlines[category].append(segmentation)
            continue
        for polygon in segmentation:
            if len(polygon) >= 6:
                outlines[category].append([polygon])
            else:
                labels.add_line(category, np.reshape(polygon, (-1, 2)))
    labels.masks = {category: rasterise(parts, shape) for category, parts in outlines.items()}
    return labels


def _annotations(labels: np.ndarray, class_count: int) -> Iterable[dict[str, Any]]:
    for category_id in range(1, class_count + 1):
        count, pieces = cv2.connectedComponents((labels == category_id).view(np.uint8))
        for piece in range(1, count):
            yield _annotation(pieces == piece, category_id, is_crowd=False)
    if (ignored := labels == IGNORED).any():
        yield _annotation(ignored, 1, is_crowd=True)


def _annotation(mask: np.ndarray, category_id: int, *, is_crowd: bool) -> dict[str, Any]:
    rle = rle_tools.encode(np.asfortranarray(mask.view(np.uint8)))
    return {
        "category_id": category_id,
        "iscrowd": int(is_crowd),
        "area": int(rle_tools.area(rle)),
        "bbox": rle_tools.toBbox(rle).tolist(),
        "segmentation": {"size": rle["size"], "counts": rle["counts"].decode("ascii")},
    }
