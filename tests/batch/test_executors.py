from pathlib import Path

import pytest

from crackkit.batch import executors
from crackkit.batch.jobs import Job


@pytest.mark.parametrize(
    ("cores", "count", "megapixels", "is_small", "threads", "helpers"),
    [
        (2, 50, 12, False, 3, 0),
        (16, 500, 12, False, 17, 0),
        (64, 500, 12, False, 17, 0),
        (16, 500, 50, False, 4, 0),
        (16, 500, 400, False, 2, 0),
        (16, 99, 1, True, 17, 0),
        (8, 120, 1, True, 3, 4),
        (16, 900, 1, True, 1, 15),
        (16, 900, 50, True, 1, 3),
    ],
)
def test_the_cores_are_used_as_far_as_memory_allows(
    monkeypatch, cores, count, megapixels, is_small, threads, helpers
):
    monkeypatch.setattr(executors, "core_count", lambda: cores)
    monkeypatch.setattr(executors, "read_header_shape", lambda _: (1000, 1000 * megapixels))
    monkeypatch.setattr(executors, "_are_small", lambda _: is_small)
    monkeypatch.setattr(executors, "Threads", lambda _, count: count)
    monkeypatch.setattr(executors, "Process", lambda *_: "helper")
    jobs = [Job(str(k), (Path("photo.jpg"),)) for k in range(count)]
    assert executors.local_executors(jobs, print, print) == [threads, *["helper"] * helpers]
