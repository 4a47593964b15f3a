"""The model as it inspects top views."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from crackkit.inference.segmenter import Model

# A pothole spans a twentieth of a top view, which is less than a defect does in a photo of it.
_MORE_PATCHES = 2


def looking_closer(model: Model) -> Model:
    """With its scene network, if it has one, shown the picture less reduced."""
    if (network := model.segmenter.scene_network) is None:
        return model
    patches = round(_MORE_PATCHES * network.spec.patches_at_1_mp)
    network = replace(network, spec=replace(network.spec, patches_at_1_mp=patches))
    segmenter = replace(model.segmenter, scene_network=network)
    return replace(
        model, segmenter=segmenter, reload=model.reload and partial(_reloaded, model.reload)
    )


def _reloaded(reload: Callable[[], Model]) -> Model:
    return looking_closer(reload())
