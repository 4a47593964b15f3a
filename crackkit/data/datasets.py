"""Registering COCO files with Detectron2, and refusing those that would fail mid-run."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from crackkit.errors import CrackkitError
from crackkit.files import read_text

Record = dict[str, Any]


def load_dataset(name: str, class_names: Sequence[str]) -> list[Record]:
    """Return every image's record, crack-free ones too, with `category_id` indexing `class_names`.

    `name` is a registered dataset or the path of a COCO file, whose image names are relative to it.
    """
    if name not in DatasetCatalog:
        _register(name)
    records: list[Record] = DatasetCatalog.get(name)
    if not records:
        raise CrackkitError(f"{name} lists no images. Add some, or take it out of DATASETS.")
    # By name, because ids differ from file to file.
    own_names = MetadataCatalog.get(name).thing_classes
    class_index = {class_name: index for index, class_name in enumerate(class_names)}

    def renumbered(annotation: Record) -> Record:
        class_name = own_names[annotation["category_id"]]
        if class_name not in class_index:
            raise CrackkitError(
                f"{name} has the class {class_name!r}, but the model has {list(class_names)}. "
                "Add it to MODEL.CLASS_NAMES, or rename it."
            )
        return {**annotation, "category_id": class_index[class_name]}

    return [{**r, "annotations": [renumbered(a) for a in r["annotations"]]} for r in records]


def _register(name: str) -> None:
    path = Path(name)
    if not path.is_file():
        raise CrackkitError(
            f"The dataset {name} is neither a COCO file nor a registered name. "
            "datasets/README.md says how to lay one out."
        )
    # Detectron2's own reader trips on a byte-order mark, and drops bad polygons in silence.
    try:
        document = json.loads(read_text(path))
        names = {c["id"]: c["name"] for c in sorted(document["categories"], key=lambda c: c["id"])}
        if problems := _problems(document, path.parent):
            more = f"\n... and {len(problems) - 10} more" if len(problems) > 10 else ""
            raise CrackkitError(f"Mend these in {name}:\n" + "\n".join(problems[:10]) + more)
    except (ValueError, KeyError, TypeError) as error:
        raise CrackkitError(f"{name} is not valid COCO ({error!r}). Export it again.") from error
    index_of_id = {category_id: index for index, category_id in enumerate(names)}
    records = _records(document, path.parent, index_of_id)
    DatasetCatalog.register(name, lambda: records)
    MetadataCatalog.get(name).set(
        json_file=name,
        image_root=str(path.parent),
        thing_classes=list(names.values()),
        thing_dataset_id_to_contiguous_id=index_of_id,
    )


def _records(document: Record, image_dir: Path, index_of_id: dict[int, int]) -> list[Record]:
    annotations = defaultdict(list)
    for annotation in document.get("annotations", []):
        own = {"category_id": index_of_id[annotation["category_id"]], "bbox_mode": BoxMode.XYWH_ABS}
        annotations[annotation["image_id"]].append(annotation | own)
    return [
        {
            "file_name": str(image_dir / image["file_name"]),
            "height": image["height"],
            "width": image["width"],
            "image_id": image["id"],
            "annotations": annotations[image["id"]],
        }
        for image in document["images"]
    ]


def _problems(document: Record, image_dir: Path) -> list[str]:
    images, annotations = document["images"], document.get("annotations", [])
    sizes = {image["id"]: [image["height"], image["width"]] for image in images}
    category_ids = {category["id"] for category in document["categories"]}
    problems = [
        f"the image {image_dir / image['file_name']} is missing"
        for image in images
        if not (image_dir / image["file_name"]).is_file()
    ]
    if len(sizes) < len(images) or len({a["id"] for a in annotations}) < len(annotations):
        problems.append("image or annotation ids are used twice")
    if annotations and all(annotation.get("iscrowd") for annotation in annotations):
        problems.append("every annotation has iscrowd 1, which means 'ignore this'; set it to 0")
    for annotation in annotations:
        number, outline = annotation["id"], annotation.get("segmentation")
        if annotation["image_id"] not in sizes or annotation["category_id"] not in category_ids:
            problems.append(f"annotation {number} names an image or category that is not listed")
        elif not outline:
            problems.append(f"annotation {number} has no segmentation")
        elif isinstance(outline, list):
            if any(len(polygon) < 6 or len(polygon) % 2 for polygon in outline):
                problems.append(f"annotation {number} has a polygon of under three whole points")
        elif outline["size"] != sizes[annotation["image_id"]]:
            problems.append(f"annotation {number} has a mask of another size than its image")
    return problems
