"""Compiled models on disk, since compiling takes longer than a photo does.

OpenVINO's own cache changes the whole process's locale, and never deletes anything.
"""

import hashlib
import io
import locale
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import openvino

from crackkit import __version__
from crackkit.io.files import write_bytes

_MOST_MODELS = 16


def compile_or_recall(
    core: openvino.Core, graph: openvino.Model, settings: dict[str, Any], sha256: str | None
) -> openvino.CompiledModel:
    """Compile a graph for the CPU. A cache that is damaged or cannot be written is done without.

    Args:
        core: The process's.
        graph: What to compile.
        settings: For OpenVINO.
        sha256: Of the file that the graph is from. Without it, nothing is kept.
    """
    # OpenVINO's XML library follows the locale, which a program may have given a decimal comma.
    if sha256 is None or locale.localeconv()["decimal_point"] != ".":
        return core.compile_model(graph, "CPU", settings)
    cpu = [core.get_property("CPU", k) for k in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = repr([sha256, settings, cpu, openvino.__version__, __version__]).encode()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "crackkit")
    path = folder / f"{hashlib.sha256(key).hexdigest()[:32]}.blob"
    with suppress(OSError, RuntimeError), path.open("rb") as stream:
        checksum, content = stream.read(4), stream.read()
        if checksum == _checksum(content):
            return core.import_model(io.BytesIO(content), "CPU", settings)
    model = core.compile_model(graph, "CPU", settings)
    with suppress(OSError, RuntimeError):
        content = model.export_model().getvalue()
        write_bytes(path, _checksum(content) + content)
        for old in sorted(folder.glob("*.blob"), key=os.path.getmtime)[:-_MOST_MODELS]:
            old.unlink()
    return model


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
