"""Crack Mask R-CNN."""

from typing import Any

from detectron2.config import CfgNode

from crackkit.data.instance_mapper import InstanceMapper
from crackkit.engine.tasks.anchors import fit_anchors
from crackkit.engine.tasks.dense import DenseTask
from crackkit.engine.tasks.task import Task
from crackkit.modeling import CrackRCNN


class InstanceTask(DenseTask):
    """Trains a Mask R-CNN on crops. It cannot be exported."""

    model_type = CrackRCNN
    mapper_type = InstanceMapper
    export = Task.export

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        model = cfg.MODEL
        selects = model.ROI_HEADS.NAME == "PixelSelectionROIHeads"
        return super().rules(cfg) | {
            "MODEL.MASK_ON must be True": model.MASK_ON,
            "MODEL.ROI_HEADS.IOU_GUIDED_NMS needs CrackROIHeads or PixelSelectionROIHeads": not (
                model.ROI_HEADS.IOU_GUIDED_NMS and model.ROI_HEADS.NAME == "StandardROIHeads"
            ),
            "PixelSelectionROIHeads needs MODEL.ROI_MASK_HEAD.CLS_AGNOSTIC_MASK True": not selects
            or model.ROI_MASK_HEAD.CLS_AGNOSTIC_MASK,
        }

    def prepare(self, model: Any, cfg: CfgNode) -> None:
        super().prepare(model, cfg)
        fit_anchors(model, cfg, self)
