"""Names as people write them: which are the same file's, and which are of cracks."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from crackkit.images.read import IMAGE_SUFFIXES

_EXTENSIONS = IMAGE_SUFFIXES | {".json", ".txt"}
_CRACK_WORDS = ("crack", "fissur", "grieta", "riss", "裂", "трещин")


def folded(name: str) -> str:
    """The same for names that differ only in letter case or in how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def stem_of(name: str) -> str:
    """The folded file name without its extensions: `a` for `masks/A.jpg.png`."""
    return _stem(_tidy(name))


def is_crack(category: str, crack_classes: Iterable[str] = ()) -> bool:
    """Other categories are area defects, which get no width."""
    name = folded(category)
    return name in map(folded, crack_classes) or any(word in name for word in _CRACK_WORDS)


def pair_names(names: Sequence[str], candidates: Iterable[str]) -> dict[str, str]:
    """Give each name its candidate, leaving out those with none or with any doubt.

    Letter case, the kind of slash, extensions and leading folders may differ.
    """
    by_stem = defaultdict(list)
    for candidate in candidates:
        by_stem[stem_of(candidate)].append((candidate, _tidy(candidate)))
    best: dict[str, tuple[int, str]] = {}
    for name in names:
        path = _tidy(name)
        fits = [
            (_fit(path, tidy) + 8 * (name == other), other) for other, tidy in by_stem[_stem(path)]
        ]
        top = max((fit for fit, _ in fits), default=0)
        if top and len(closest := [pair for pair in fits if pair[0] == top]) == 1:
            best[name] = closest[0]
    # Of several names that want one candidate, only a single best fit may have it.
    claims = Counter(best.values())
    strongest = {other: fit for fit, other in sorted(claims)}
    return {
        n: other
        for n, (fit, other) in best.items()
        if fit == strongest[other] and claims[fit, other] == 1
    }


def _tidy(name: str) -> PurePosixPath:
    return PurePosixPath(folded(name).replace("\\", "/"))


def _stem(path: PurePosixPath) -> str:
    while path.suffix in _EXTENSIONS:
        path = path.with_suffix("")
    return path.name


def _fit(one: PurePosixPath, other: PurePosixPath) -> int:
    shorter, longer = sorted((one.parent.parts, other.parent.parts), key=len)
    if longer[len(longer) - len(shorter) :] != shorter:
        return 0
    return 1 + 2 * (shorter == longer) + (other.name in (one.name, one.stem))
