"""Reading a model's standard output."""

from typing import Any

import numpy as np

_LEAST_SCORE = 0.5


def predicted_labels(output: dict[str, Any]) -> np.ndarray | None:
    """One image's (height, width) uint8 label map, or None if `output` outlines nothing.

    It is of `sem_seg`, or else of the masks of the `instances` that score over a half.
    """
    if "sem_seg" in output:
        return output["sem_seg"].max(dim=0).indices.byte().cpu().numpy()
    if "instances" not in output or not (instances := output["instances"]).has("pred_masks"):
        return None
    instances, labels = instances.to("cpu"), np.zeros(instances.image_size, np.uint8)
    for k in instances.scores.argsort().tolist():
        if instances.scores[k] > _LEAST_SCORE:
            labels[instances.pred_masks[k].bool().numpy()] = int(instances.pred_classes[k]) + 1
    return labels
