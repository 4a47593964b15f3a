"""Registering COCO files with Detectron2, and refusing those that would fail mid-run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from crackkit.errors import CrackkitError
from crackkit.formats.coco import CocoFile, annotation, read_coco
from crackkit.formats.drawing import IGNORE, Drawing, Instance
from crackkit.formats.label_files import blaming, format_of, read_json

Record = dict[str, Any]

_FAULTS_SHOWN = 10


def load_dataset(
    name: str, class_names: Sequence[str], *, with_boxes: bool = False
) -> list[Record]:
    """Every image's Detectron2 record, crack-free ones too.

    A drawn line is a one-pixel annotation with `lines`, in a crowd region of unknown pixels.

    Args:
        name: A registered dataset, or the path of a COCO file whose image names are relative to it.
        class_names: The model's classes, which each `category_id` then indexes.
        with_boxes: Whether annotations may have only a box, which can label tiles but no outline.
    """
    records = _registered(name)
    if not records:
        raise CrackkitError(f"{name} lists no images. Add some, or take it out of DATASETS.")
    own_names = _class_names(name)
    if "annotations" not in records[0]:
        if own_names != list(class_names):
            raise CrackkitError(
                f"{name} has label images of {own_names}, after the background, but the model has "
                f"{list(class_names)}. Give MODEL.CLASS_NAMES the same ones in the same order."
            )
        return [record | {"annotations": []} for record in records]
    # By name, because ids differ from file to file.
    class_index = {class_name: index for index, class_name in enumerate(class_names)}

    def renumbered(fields: Record) -> Record:
        class_name = own_names[fields["category_id"]]
        if class_name not in class_index and not fields.get("iscrowd"):
            raise CrackkitError(
                f"{name} has the class {class_name!r}, but the model has {list(class_names)}. "
                "Add it to MODEL.CLASS_NAMES, or rename it."
            )
        if not with_boxes and not fields.get("segmentation"):
            raise CrackkitError(
                f"{name} has boxes with no segmentation. Those serve only for screening, and this "
                "model learns outlines. Outline the defects, or export outlines."
            )
        return {**fields, "category_id": class_index.get(class_name, 0)}

    return [{**r, "annotations": [renumbered(a) for a in r["annotations"]]} for r in records]


def dataset_class_names(names: Sequence[str]) -> list[str]:
    """The classes of these datasets together, in order of first appearance."""
    found: list[str] = []
    for name in names:
        _registered(name)
        found += _class_names(name)
    return list(dict.fromkeys(found))


def _class_names(name: str) -> list[str]:
    """A set of label images has `stuff_classes` instead, of which the first is the background."""
    metadata = MetadataCatalog.get(name)
    return list(metadata.get("thing_classes", metadata.get("stuff_classes", [])[1:]))


def _registered(name: str) -> list[Record]:
    if name not in DatasetCatalog:
        _register(name)
    return DatasetCatalog.get(name)


def _register(name: str) -> None:
    # Detectron2's own reader trips on a byte-order mark, and drops bad polygons in silence.
    path = Path(name)
    if not path.is_file() or format_of(document := read_json(path)) != "COCO":
        raise CrackkitError(
            f"The dataset {name} is neither a COCO file nor a registered name. "
            "`crackkit convert` makes one from your labels."
        )
    with blaming(path):
        coco = read_coco(document)
        drawings = [image.read(as_is=True, with_boxes=True) for image in coco.images]
        faults = _faults(coco, drawings, path.parent)
    if faults:
        more = len(faults) - _FAULTS_SHOWN
        rest = [f"... and {more} more, which `crackkit check` lists"] if more > 0 else []
        raise CrackkitError("\n".join([f"Mend these in {name}:", *faults[:_FAULTS_SHOWN], *rest]))
    index_of = {class_name: index for index, class_name in enumerate(coco.class_names)}
    records = [
        {
            "file_name": str(path.parent / image.file_name),
            "height": drawing.shape[0],
            "width": drawing.shape[1],
            "image_id": image.fields["id"],
            "annotations": _annotations(drawing, index_of),
            **({} if drawing.class_name is None else {"class_name": drawing.class_name}),
        }
        for image, drawing in zip(coco.images, drawings, strict=True)
    ]
    names = coco.images[0].names if coco.images else {}
    DatasetCatalog.register(name, lambda: records)
    MetadataCatalog.get(name).set(
        json_file=name,
        image_root=str(path.parent),
        thing_classes=coco.class_names,
        thing_dataset_id_to_contiguous_id={
            category_id: index_of[known]
            for category_id, known in names.items()
            if known in index_of
        },
    )


def _annotations(drawing: Drawing, index_of: dict[str, int]) -> list[Record]:
    margins = [Instance(IGNORE, line.line_margin()) for line in drawing.instances if line.lines_xy]
    return [
        annotation(instance)
        | {"category_id": index_of.get(instance.category, 0), "bbox_mode": BoxMode.XYWH_ABS}
        for instance in drawing.instances + margins
    ]


def _faults(coco: CocoFile, drawings: list[Drawing], folder: Path) -> list[str]:
    faults = [
        f"the image {folder / image.file_name} is missing. Put it there, or convert again."
        for image in coco.images
        if not (folder / image.file_name).is_file()
    ]
    faults += coco.faults + [fault for drawing in drawings for fault in drawing.faults]
    annotations = [fields for image in coco.images for fields in image.annotations]
    if len({fields["id"] for fields in annotations}) < len(annotations):
        faults.append("annotation ids are used twice. `crackkit convert` numbers them afresh.")
    crowds = [
        fields for fields in annotations if fields.get("iscrowd") and not fields.get("ignore")
    ]
    # CVAT, which writes `attributes`, marks every brush mask as a crowd.
    if crowds and (len(crowds) == len(annotations) or any("attributes" in a for a in crowds)):
        faults.append(
            f"{len(crowds)} annotations have iscrowd 1, which means 'ignore this'. "
            "`crackkit convert` makes them defects."
        )
    return faults
