"""One image's work and what comes of it, in forms that can travel between processes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crackkit.errors import CrackkitError
from crackkit.structures.records import Finding, ImageRecord
from crackkit.video.frames import Frame

FRAMES_FOLDER = "frames"  # of a result folder, for the frames that were chosen from videos
FRAMES_JOURNAL = ".journal"  # beside each video's


@dataclass(frozen=True, slots=True)
class Job:
    """One image to work on.

    Attributes:
        name: Its name in the results.
        files: What the work reads. Changes to these are noticed, and a Dask worker is sent copies.
        detail: Whatever else the work needs for this image.
        photo: Which of the files is the photo, as the user's machine names it.
        listed_in: The digest of files that list this image among others.
        setting: What decides its scale besides its files and the run's settings.
        alone: Whether it is too large to send, or to hold beside another image.
        earlier: The photo's stored findings, whose ids and corrections are to last.
        next_defect_id: The first id that is free for a new defect.
        frame: Its place along the route, in a run that has videos or options about them.
        error: Why there is nothing to work on, as for the missing end of a video.
    """

    name: str
    files: tuple[Path, ...]
    detail: Any = None
    photo: Path | None = None
    listed_in: str = ""
    setting: str = ""
    alone: bool = False
    earlier: Sequence[Finding] = ()
    next_defect_id: int = 1
    frame: Frame | None = None
    error: str | None = None


@dataclass
class Outcome:
    """What came of a job. The work writes nothing: the process that holds the folder does.

    Attributes:
        result: Whatever JSON can hold. The command gets it back for its tables and its page.
        files: By path inside the result folder.
        record: The image's findings, if the command has any.
        error: Why there is none of these.
    """

    result: Any = None
    files: dict[str, bytes] = field(default_factory=dict)
    record: ImageRecord | None = None
    error: str | None = None


Work = Callable[[Job], Outcome]


def attempt(work: Work, job: Job) -> Outcome:
    """Do a job, and turn any failure into its outcome's error."""
    if job.error is not None:
        return Outcome(error=job.error)
    try:
        return work(job)
    except CrackkitError as error:
        return Outcome(error=str(error))
    except Exception as error:  # one image must not cost a day's survey
        return Outcome(error=f"{job.name} failed with {type(error).__name__}: {error}")
