"""crackkit inside stock Detectron2.

Importing this package registers crackkit's components, lets Detectron2's checkpointer open
`crackkit://cracknet.safetensors`, and lets its `SemSegEvaluator` run under today's NumPy.
"""

import crackkit.config.stock_support
import crackkit.modeling  # noqa: F401
from crackkit.config.defaults import add_crackkit_config

__all__ = ["add_crackkit_config"]
