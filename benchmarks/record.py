"""F1 on DeepCrack's 237 test images after training on its training split, at two thresholds."""

import numpy as np
from common import print_table
from trials import Trial, arguments, f1_by_threshold, run_trials

from crackkit.engine.models import load_for_inspection

TRIAL = Trial("cracknet_deepcrack", "cracknet/deepcrack.yaml", ["datasets/deepcrack"], {})
THRESHOLDS = np.arange(0.1, 0.91, 0.05)


if __name__ == "__main__":
    run_trials([TRIAL], arguments(__doc__))
    model = load_for_inspection(TRIAL.out / "config.yaml", TRIAL.out / "model_best.pth")
    val, test = (
        f1_by_threshold(model.segmenter, [f"datasets/deepcrack/{split}.json"], THRESHOLDS)
        for split in ("val", "test")
    )
    rows = [
        [title, f"{THRESHOLDS[f1s.argmax()]:.2f}", f"{test[f1s.argmax()]:.4f}"]
        for title, f1s in (("Fixed on `val`", val), ("Best on `test`", test))
    ]
    print_table(["Threshold", "Value", "Test F1"], rows)
