"""The shipped model. MODEL_CARD.md beside this file describes it."""

from pathlib import Path

WEIGHTS_DIR = Path(__file__).parent
SHIPPED_MODEL = WEIGHTS_DIR / "cracknet.onnx"
