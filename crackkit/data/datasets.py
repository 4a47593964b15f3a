"""Registering COCO files with Detectron2, and refusing those that would fail mid-run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.data.datasets import register_coco_instances
from pycocotools.coco import COCO

from crackkit.errors import CrackkitError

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
    try:
        problems = _problems(COCO(path), path.parent)
    except (ValueError, KeyError, TypeError, AssertionError) as error:
        raise CrackkitError(f"{name} is not valid COCO ({error!r}). Export it again.") from error
    if problems:
        more = f"\n... and {len(problems) - 10} more" if len(problems) > 10 else ""
        raise CrackkitError(f"Mend these in {name}:\n" + "\n".join(problems[:10]) + more)
    register_coco_instances(name, {}, name, str(path.parent))


def _problems(coco: COCO, image_dir: Path) -> list[str]:
    """What Detectron2's loader would drop in silence, or trip over only once it gets there."""
    problems = [
        f"the image {image_dir / image['file_name']} is missing"
        for image in coco.imgs.values()
        if not (image_dir / image["file_name"]).is_file()
    ]
    if len(coco.anns) < len(coco.dataset.get("annotations", [])):
        problems.append("annotation ids are used twice")
    if coco.anns and all(annotation.get("iscrowd") for annotation in coco.anns.values()):
        problems.append("every annotation has iscrowd 1, which means 'ignore this'; set it to 0")
    for number, annotation in coco.anns.items():
        image, outline = coco.imgs.get(annotation["image_id"]), annotation.get("segmentation")
        if image is None or annotation["category_id"] not in coco.cats:
            problems.append(f"annotation {number} names an image or category that is not listed")
        elif not outline:
            problems.append(f"annotation {number} has no segmentation")
        elif isinstance(outline, list):
            if any(len(polygon) < 6 or len(polygon) % 2 for polygon in outline):
                problems.append(f"annotation {number} has a polygon of under three whole points")
        elif outline["size"] != [image["height"], image["width"]]:
            problems.append(f"annotation {number} has a mask of another size than its image")
    return problems
