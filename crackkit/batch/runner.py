"""Working through many images into a result folder, whatever fails and wherever it runs.

A command says what is done to one image, and what is made of all the results. It gets the lock,
the refusal to overwrite, error rows, resuming after a kill, and Dask:

    def count(model, job):                  # raises CrackkitError for an error row
        rgb = read_photo(job.files[0])      # job.files, since a Dask worker gets copies
        return Outcome({"count": 2}, {result_path("maps", job.name, ".jpg"): jpeg_bytes(rgb)})

    def finish(folder):
        return sum(result["count"] for _, result in folder.database.results() if result)

    batch = Batch(
        description={"command": "count", "model": {"sha256": ...}, "settings": {...}},
        jobs=[Job(name, (path,)) for name, path in find_inputs(photos, IMAGE_SUFFIXES).items()],
        work=partial(count, model),
        reload=lambda: partial(count, load_model(model_bytes)),
        outputs=["maps"],
    )
    total = run_batch(batch, out, finish, overwrite=False, scheduler=None, progress=True)
"""

import errno
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import cv2

from crackkit.batch.cluster import Cluster
from crackkit.batch.executors import Executor, as_done, local_executors
from crackkit.batch.jobs import Job, Outcome, Work, attempt
from crackkit.batch.resume import JobMaker, claimed, entry_of
from crackkit.cores import core_count
from crackkit.store.database import Entry
from crackkit.store.folder import ResultFolder
from crackkit.store.run_file import result_key
from crackkit.video.options import VideoOptions, is_video

Result = TypeVar("Result")

_BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)


@dataclass(frozen=True, kw_only=True)
class Batch:
    """A planned run.

    Attributes:
        description: For run.json: all that decides the results, bar the images.
        jobs: In the order of the tables.
        work: Is called from several threads at once.
        outputs: The files and folders that are written at the folder's top.
        editable_outputs: Those for the user to correct, which are never deleted.
        reload: Makes `work` again in another process, and is sent there with cloudpickle. Without
            it, no other processes are used, and Dask is sent `work` itself.
        video: With it, a job may be for a video. Jobs for its frames then take its place.
        regroup: Makes the run's jobs from those, for a command that works on several frames at a
            time. It is called with the folder locked, and must pass on the jobs with an `error`.
    """

    description: dict[str, Any]
    jobs: Sequence[Job]
    work: Work
    outputs: Sequence[str]
    editable_outputs: Sequence[str] = ()
    reload: Callable[[], Work] | None = None
    video: VideoOptions | None = None
    regroup: Callable[[ResultFolder, list[Job]], list[Job]] | None = None


def run_batch(
    batch: Batch,
    out: Path,
    finish: Callable[[ResultFolder], Result],
    *,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: bool = False,
) -> Result:
    """Do the jobs that `out` has no result for, and return what `finish` makes of the folder.

    Args:
        batch: The run.
        out: The result folder.
        finish: Writes the tables and the page, once every image is stored.
        overwrite: Whether results of another run are replaced, and not refused.
        scheduler: The address of a Dask cluster to work on.
        progress: Whether to show a bar on a terminal.
    """
    outputs = {"outputs": list(batch.outputs), "editable_outputs": list(batch.editable_outputs)}
    make_jobs = _job_maker(batch, overwrite, progress)
    with ExitStack() as stack:
        cluster = None
        if scheduler is not None:
            cluster = stack.enter_context(closing(Cluster(scheduler, batch.work, batch.reload)))
        claim = claimed(out, batch.description | outputs, batch.jobs, overwrite, make_jobs)
        folder, jobs, done = stack.enter_context(claim)
        _work_through(replace(batch, jobs=jobs), folder, done, cluster, progress)
        result = finish(folder)
        folder.run["finished"] = True
        folder.write_run()
        return result


def _job_maker(batch: Batch, overwrite: bool, progress: bool) -> JobMaker | None:
    """None if the batch's jobs are the run's as they are."""
    options, regroup = batch.video, batch.regroup
    if options is None:
        return None
    if options == VideoOptions() and not (regroup or any(is_video(j.files[0]) for j in batch.jobs)):
        return None
    from crackkit.batch.footage import FootageJobs

    frames = FootageJobs(batch.jobs, options, overwrite, progress)
    return (lambda folder: regroup(folder, frames(folder))) if regroup else frames


def _work_through(
    batch: Batch, folder: ResultFolder, done: set[str], cluster: Executor | None, progress: bool
) -> None:
    positions = {job.name: k for k, job in enumerate(batch.jobs) if job.name not in done}
    pending = [batch.jobs[position] for position in positions.values()]
    together = [job for job in pending if not job.alone]
    entries: dict[str, Entry] = {}
    database, key = folder.database, result_key(folder.run)

    def prepared(jobs: Iterable[Job]) -> Iterator[Job]:
        for job in jobs:
            entry = entries[job.name] = entry_of(job)
            earlier = database.earlier_findings(job.name, entry.sha256)
            next_id = database.next_defect_id(job.name) if earlier else 1
            outlines = [replace(finding, trace=None, reported=None) for finding in earlier]
            yield replace(job, earlier=outlines, next_defect_id=next_id)

    with ExitStack() as stack:
        if len(together) > core_count():
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(0)  # the cores are busy already
        executors = [cluster] if cluster else local_executors(together, batch.work, batch.reload)
        for executor in [] if cluster else executors:
            stack.callback(executor.close)
        alone = prepared(job for job in pending if job.alone)
        outcomes: Iterable[tuple[Job, Outcome]] = chain(
            as_done(prepared(together), executors),
            ((job, attempt(batch.work, job)) for job in alone),
        )
        if progress and sys.stderr.isatty():
            from tqdm import tqdm

            bar = tqdm(outcomes, total=len(batch.jobs), initial=len(done), unit="image")
            outcomes = stack.enter_context(bar)
        for job, outcome in outcomes:
            _store(folder, positions[job.name], entries.pop(job.name), outcome, key)


def _store(folder: ResultFolder, position: int, entry: Entry, outcome: Outcome, key: str) -> None:
    """An image counts as done once the database has it and its files are whole."""
    database = folder.database
    database.add(position, replace(entry, error=outcome.error), outcome.record)
    # The work knew no corrections, so a corrected image's outputs are still to be made.
    is_corrected = any(database.corrections_in_force(entry.name, entry.sha256))
    database.set_result(entry.name, outcome.result, None if is_corrected else key)
    try:
        folder.files.write(outcome.files, entry.name)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        cause = f"The results of {entry.name} cannot be named after it ({error.strerror})."
        database.add(position, replace(entry, error=f"{cause} Rename it."), None)
        folder.files.remove(folder.files.of(entry.name))
        database.commit()
