"""Running jobs on a Dask cluster. Workers are sent what they need, so no disk is shared."""

import os
import pickle
import re
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path, PureWindowsPath
from typing import Any

from crackkit import __version__
from crackkit.batch.executors import Executor
from crackkit.batch.jobs import Job, Outcome, Work, attempt
from crackkit.errors import CrackkitError

_WAIT_S = 15  # for the scheduler, and then for its first worker
_ONE_LOADS = threading.Lock()
_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*]')  # in a file's name


class Cluster(Executor):
    """The workers of the Dask scheduler at `address`. `Batch` explains `work` and `reload`."""

    def __init__(self, address: str, work: Work, reload: Callable[[], Work] | None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise CrackkitError(
                "--scheduler needs Dask. Install crackkit with its `dask` extra."
            ) from error
        try:
            packed = _pickled(reload or (lambda: work))
        except Exception as error:
            raise CrackkitError(
                f"This model cannot be sent to Dask workers ({error}). "
                "Export it with `crackkit export`, or leave out --scheduler."
            ) from error
        self._address, self._counted_at, self._threads = address, -1.0, 0
        try:
            self._client = Client(address, timeout=_WAIT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CrackkitError(
                f"No Dask scheduler answers at {address}. Check the address, and that it runs."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_S)
            # As a task's result, it is sent once and is made again if its worker dies.
            self._packed = self._submit(bytes, packed)
            self._submit(_check_worker, self._packed, __version__).result()
        except Exception as error:
            self.close()
            raise self._failure(error) from error

    def capacity(self) -> int:
        if time.monotonic() > self._counted_at + 2:  # workers come and go
            try:
                self._threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise self._failure(error) from error
            self._counted_at = time.monotonic()
        return 2 * self._threads + 2

    def submit(self, job: Job) -> Any:
        try:
            contents = [path.read_bytes() for path in job.files]
        except OSError as error:
            cause = f"{error.filename} cannot be read ({error.strerror})."
            return self._submit(_failed, f"{cause} Copy it again from its source.")
        # Dask would search the job's own lists and dicts for tasks.
        sent = _pickled((job, contents, [os.fspath(path) for path in job.files]))
        return self._submit(_run, self._packed, __version__, sent)

    def result(self, job: Job, future: Any) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return _failed(f"Each worker that took {job.name} died. Give the workers more memory.")
        except Exception as error:
            raise self._failure(error) from error

    def close(self) -> None:
        self._client.close()

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                return self._client.submit(function, *arguments, pure=False)
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> CrackkitError:
        return CrackkitError(
            f"The cluster at {self._address} cannot do the work ({type(error).__name__}: {error}). "
            f"Its scheduler and workers must be running, with crackkit {__version__} installed. "
            "Then run the same command, which resumes."
        )


def _pickled(thing: object) -> bytes:
    """Its paths become the worker's own kind, since Linux cannot make a WindowsPath."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, Path | PureWindowsPath):
                return _local_path, (part.as_posix(),)
            return super().reducer_override(part)

    Pickler(stream := BytesIO()).dump(thing)
    return stream.getvalue()


def _local_path(spelled: str) -> Path:
    return Path(spelled)  # the class itself is pickled under another name from Python 3.13 on


def _failed(error: str) -> Outcome:
    return Outcome(error=error)


def _check_worker(packed: bytes, version: str) -> None:
    if version != __version__:
        raise CrackkitError(f"a worker has crackkit {__version__}")
    with _ONE_LOADS:
        _unpacked(packed)


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Work:
    return pickle.loads(packed)()


def _run(packed: bytes, version: str, packed_job: bytes) -> Outcome:
    """Do a job on copies of its files. Files that lay side by side still do."""
    _check_worker(packed, version)
    job, contents, spellings = pickle.loads(packed_job)
    folders = list(dict.fromkeys(path.parent for path in job.files))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copies = [
            Path(scratch, str(folders.index(path.parent)), _NOT_ON_WINDOWS.sub("_", path.name))
            for path in job.files
        ]
        for copy, content in zip(copies, contents, strict=True):
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(content)
        done = attempt(_unpacked(packed), replace(job, files=tuple(copies)))
    if done.error:
        for copy, original in zip(copies, spellings, strict=True):
            done.error = done.error.replace(os.fspath(copy), original)
    return done
