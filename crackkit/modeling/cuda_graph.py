"""Replaying a training step's kernels, since launching them is most of a small network's time."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


class Method(nn.Module):
    """One of a model's methods as a module, for tools that call only `forward`."""

    def __init__(self, model: nn.Module, name: str) -> None:
        super().__init__()
        self.model, self._name = model, name

    def forward(self, *inputs: Tensor) -> Any:
        return getattr(self.model, self._name)(*inputs)


def recorded(model: nn.Module, method: str, *examples: Tensor) -> Callable[..., Any]:
    """The method and its backward pass, for inputs of the examples' shapes only."""
    graphed: Any = torch.cuda.make_graphed_callables(
        Method(model, method), examples, allow_unused_input=True
    )
    return graphed.forward
