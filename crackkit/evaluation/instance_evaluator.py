"""COCO's AP of a model's instances."""

from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.structures import BoxMode, Instances
from detectron2.utils import comm

from crackkit.datasets.average_precision import Annotation, ImageInstances, coco_ap
from crackkit.formats import rle


class InstanceEvaluator(DatasetEvaluator):
    """Gives `coco`, if the outputs have `instances`; its mask scores, if those have masks.

    Unlike `COCOEvaluator`, it needs no file, and so takes the classes in the model's order.

    Args:
        class_count: How many classes the model has.
    """

    def __init__(self, class_count: int) -> None:
        self._class_count = class_count
        self.reset()

    def reset(self) -> None:
        self._images: list[tuple[ImageInstances, bool]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for example, output in zip(inputs, outputs, strict=True):
            if "instances" in output:
                found = output["instances"].to("cpu")
                true = [_outlined(fields) for fields in example["annotations"]]
                image = ImageInstances(found.image_size, _annotations(found), true)
                self._images.append((image, found.has("pred_masks")))

    def evaluate(self) -> dict[str, dict[str, float]] | None:
        if not (seen := [image for part in comm.gather(self._images) for image in part]):
            return {} if comm.is_main_process() else None
        images, have_masks = zip(*seen, strict=True)
        scores, kinds = coco_ap(images, self._class_count), ("box", *["mask"] * all(have_masks))
        return {"coco": {name: ap for name, ap in scores.items() if name.startswith(kinds)}}


def _annotations(found: Instances) -> list[Annotation]:
    masks = found.get_fields().get("pred_masks")
    boxes = zip(found.pred_boxes.tensor.tolist(), found.pred_classes.tolist(), strict=True)
    return [
        _outlined(
            {
                "category_id": class_id,
                "segmentation": None if masks is None else rle.from_mask(masks[k].bool().numpy()),
                "bbox": box,
                "bbox_mode": BoxMode.XYXY_ABS,
                "score": float(found.scores[k]),
            }
        )
        for k, (box, class_id) in enumerate(boxes)
    ]


def _outlined(fields: Annotation) -> Annotation:
    """With COCO's kind of box, which also stands in for a missing outline."""
    box = left, top, width, height = BoxMode.convert(
        list(fields["bbox"]), fields["bbox_mode"], BoxMode.XYWH_ABS
    )
    corners = [left, top, left + width, top, left + width, top + height, left, top + height]
    return fields | {"bbox": box, "segmentation": fields.get("segmentation") or [corners]}
