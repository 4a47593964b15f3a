"""Config, checkpoints, training and export."""

from importlib.util import find_spec

from crackkit.errors import CrackkitError

if find_spec("detectron2") is None:
    raise CrackkitError(
        "This needs Detectron2, which pip cannot install. In a clone of crackkit, run "
        "`make train-env` and use .envs/train/bin/crackkit; or, with conda, run "
        "`conda env create -f environment.yml` and activate it."
    )
