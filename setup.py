"""Puts the configs into the built package. The metadata is in pyproject.toml."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    """Copies `configs/`, since a link to it would not survive a clone on Windows."""

    def run(self) -> None:
        super().run()
        target = Path(self.build_lib, "crackkit/model_zoo/configs")
        shutil.rmtree(target, ignore_errors=True)  # an earlier build's
        shutil.copytree("configs", target)


setup(cmdclass={"build_py": BuildWithConfigs})
