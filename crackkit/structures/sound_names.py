"""Class names that say there is no defect."""

import re

_DEFECT = "(crack|defect|damage|spall|pothole|rust|corro|fissur|grieta|riss|трещин|裂)"
_SOUND_NAME = re.compile(
    rf"^(no|non|not|un|without|sans|sin|keine?|ohne|без|无)[\W_]*{_DEFECT}"
    rf"|{_DEFECT}\w*?[\W_]?(free|less|frei)$"
    r"|^(sound|negative|intact|normal|healthy|good|ok|background)$"
)


def means_sound(name: str) -> bool:
    """Whether a class's `name`, such as `no_crack`, `crack-free` or `intact`, denies a defect."""
    return bool(_SOUND_NAME.search(name.casefold()))
