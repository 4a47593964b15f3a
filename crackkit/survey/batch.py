"""Working through many images at once, in order, whatever fails."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
from tqdm import tqdm

from crackkit.cores import core_count
from crackkit.errors import CrackkitError
from crackkit.report.page import write_report
from crackkit.results import ImageResult, Survey
from crackkit.survey.folder import write_run
from crackkit.survey.image_work import Outcome
from crackkit.survey.tables import Tables

Job = tuple[str, Callable[[], Outcome]]

_MOST_IMAGES_AT_ONCE = 6  # bounds memory on machines with many cores


def run_batch(jobs: Sequence[Job], out: Path, run: dict[str, Any], *, progress: bool) -> Survey:
    """Do the jobs, and fill a folder that `claim_folder` has claimed."""
    survey = Survey(out, [])
    tables = Tables(out, profiles=run["settings"]["profiles"])
    with closing(tables), closing(_outcomes(jobs)) as outcomes:
        # `None` shows the bar on a terminal only.
        for outcome in tqdm(
            outcomes, total=len(jobs), unit="image", disable=None if progress else True
        ):
            tables.add(outcome)
            survey.images.append(outcome.result)
        tables.save()
    write_report(survey, run)
    write_run(out, {**run, "finished": True})
    return survey


def _outcomes(jobs: Sequence[Job]) -> Generator[Outcome, None, None]:
    # One more than the cores, so that some image always has tiles ready for the network.
    workers = min(core_count() + 1, _MOST_IMAGES_AT_ONCE)
    pool = ThreadPoolExecutor(workers)
    waiting: deque[Future[Outcome]] = deque()
    opencv_threads = cv2.getNumThreads()
    if len(jobs) >= workers:
        cv2.setNumThreads(0)  # the cores are busy already
    try:
        for job in jobs:
            waiting.append(pool.submit(_attempt, *job))
            if len(waiting) > 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(opencv_threads)


def _attempt(name: str, work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except CrackkitError as error:
        return Outcome(ImageResult(name, str(error)))
    except Exception as error:  # one image must not cost a day's survey
        return Outcome(ImageResult(name, f"{name} failed with {type(error).__name__}: {error}"))
