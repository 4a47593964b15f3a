"""Why an image failed, for a client: with no local path and no decoder's message."""

import re
from pathlib import PurePosixPath

# By a phrase of the error, which images.csv holds in full.
_CAUSES = {
    "is cut off after |is damaged from ": (
        "is cut off or damaged; only the frames that could be read were examined"
    ),
    "is empty or is not a ": "is empty or is not an image",
    r"cannot be read \(": "could not be read; it may be damaged or incomplete",
    "; the limit is |over the limit of ": "is too large or too crowded to examine",
    "like an elevation model": "holds no picture",
    "is named like |the photo that was labelled": "could not be matched with its photo",
    "its scale another way|the scale another way|EXIF data|--sensor-width-mm|--mm-per-px|"
    "gives no scale|is cropped|has been cropped": "gave no scale",
}


def plain_failure(name: str, error: str) -> str:
    """A sentence that names the image as the tables do, and says what kind of fault it has."""
    after_path = error.partition(PurePosixPath(name).name)[2] or error
    causes = (cause for phrase, cause in _CAUSES.items() if re.search(phrase, after_path))
    return f"{name} {next(causes, 'could not be examined')}."
