"""Fitting a detector's anchors to its training data."""

import itertools

import numpy as np
from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from crackkit.engine.config_changes import changed
from crackkit.engine.tasks.task import Task
from crackkit.modeling import FittedAnchorGenerator

_EXAMPLES = 600


def fit_anchors(model: nn.Module, cfg: CfgNode, task: Task) -> None:
    """Fit any `FittedAnchorGenerator` in `model` to the boxes that `task` trains it on."""
    for anchors in model.modules():
        if isinstance(anchors, FittedAnchorGenerator):
            # The examples' boxes, not the files': cropping, zooming and turning change them.
            batches = task.train_loader(changed(cfg, ["DATALOADER.NUM_WORKERS", 0]))
            examples = itertools.islice(
                itertools.chain.from_iterable(batches),
                min(_EXAMPLES, cfg.SOLVER.MAX_ITER * cfg.SOLVER.IMS_PER_BATCH),
            )
            boxes = np.vstack([e["instances"].gt_boxes.tensor.numpy() for e in examples])
            boxes = np.vstack(comm.all_gather(boxes))
            anchors.fit(boxes[:, 2:] - boxes[:, :2])
