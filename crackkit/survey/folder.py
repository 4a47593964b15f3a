"""Claiming a result folder without losing what is in it."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crackkit import __version__
from crackkit.errors import CrackkitError
from crackkit.files import replacing

FORMAT_VERSION = 1
RUN_FILE = "run.json"
WRITTEN_FOLDERS = ("masks", "overlays")
_WRITTEN_FILES = ("defects.csv", "branches.csv", "profiles.csv", "images.csv", "report.html")


def is_result_folder(folder: Path) -> bool:
    return "crackkit_version" in _read_run(folder)


def claim_folder(
    out: Path, description: dict[str, Any], inputs: Iterable[Path], overwrite: bool
) -> dict[str, Any]:
    """Start `run.json` and return it. Only the very same run may be repeated unasked."""
    inputs = list(inputs)
    run = {
        "format_version": FORMAT_VERSION,
        "crackkit_version": __version__,
        **json.loads(json.dumps(description)),
        "inputs_fingerprint": _fingerprint(inputs),
        "finished": False,
    }
    present = [out / name for name in (*WRITTEN_FOLDERS, *_WRITTEN_FILES) if (out / name).exists()]
    if not is_result_folder(out):
        if present or (out / RUN_FILE).exists():
            clash = present[0] if present else out / RUN_FILE
            raise CrackkitError(
                f"{clash} is not crackkit's and would be replaced. Choose another --out."
            )
    elif {**_read_run(out), "finished": False} != run:
        folders = [(out / name).resolve() for name in WRITTEN_FOLDERS]
        if any(path.resolve().is_relative_to(folder) for path in inputs for folder in folders):
            raise CrackkitError(f"{out} holds this run's own input. Choose another --out.")
        if not overwrite:
            raise CrackkitError(
                f"{out} holds results of other files or settings. "
                "Choose another --out, or add --overwrite to replace them."
            )
        for path in present:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_run(out, run)
    return run


def write_run(out: Path, run: dict[str, Any]) -> None:
    with replacing(out / RUN_FILE) as scratch:
        scratch.write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")


def _read_run(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RUN_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _fingerprint(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(os.fsencode(path.resolve()))
        if path.exists():
            digest.update(f"|{path.stat().st_size}|{path.stat().st_mtime_ns}|".encode())
    return digest.hexdigest()
