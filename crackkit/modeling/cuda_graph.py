"""Replaying a training step's kernels, since launching them is most of a small network's time."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from crackkit.modeling.method import Method


def recorded(model: nn.Module, method: str, *examples: Tensor) -> Callable[..., Any]:
    """The method and its backward pass, for inputs of the examples' shapes only."""
    graphed: Any = torch.cuda.make_graphed_callables(
        Method(model, method), examples, allow_unused_input=True
    )
    return graphed.forward
