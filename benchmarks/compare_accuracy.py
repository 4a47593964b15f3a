"""Whether `compare` finds growth, and only growth: on real pairs, and on simulated revisits."""

import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import parser, print_table
from PIL import Image
from synthetic import revisits

import crackkit
from crackkit.io.read import read_photo
from crackkit.io.write import write_jpeg
from crackkit.registration.mapping import projected
from crackkit.weights import SHIPPED_MODEL
from crackkit.workflows.photo_jobs import loaded_model

SETS = "deepcrack", "cfd", "crack500", "uav75"
# The greatest tilt in degrees, and the least resolution, of one visit beside the other.
REVISITS = {"like": (10, 0.85), "unlike": (25, 0.5)}
GROWTHS = {
    "real crack, 50 px longer": (revisits.real_extension, "length", revisits.EXTENSION_PX),
    "drawn crack, 50 px longer": (revisits.drawn_extension, "length", revisits.EXTENSION_PX),
    "real crack, 1 px wider": (revisits.real_widening, "width", revisits.WIDENING_PX),
    "drawn crack, 1 px wider": (revisits.drawn_widening, "width", revisits.WIDENING_PX),
}


shipped_model = cache(lambda: loaded_model(SHIPPED_MODEL))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test", help="val was used to set the thresholds")
    arguments.add_argument("--photos", type=int, default=40, help="for each row of growth")
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the surveys for reruns")
    arguments.add_argument("--only", choices=["real", "unchanged", "growth"])
    args = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = args.keep or Path(scratch)
        if args.only in (None, "real"):
            real_pairs(args.data, work / "real")
        photos = labelled_photos(args.data, args.split)
        if args.only in (None, "unchanged"):
            unchanged(photos[: 3 * args.photos], work / args.split)
        if args.only in (None, "growth"):
            growth(photos, args.photos, work / args.split)


def real_pairs(data, work):
    def cfd(number):
        return next(data.glob(f"research/cfd/*/images/{number}.jpg"))

    files = data / "files"
    growing = sorted((files / "growing").glob("*.jpg"))
    pairs = [(files / "photos/panel-with-gauge.JPG", files / "panel-again/panel.JPG")]
    pairs += [(cfd("012"), cfd("013")), (cfd("084"), cfd("085"))]
    pairs += [pair[::-1] for pair in pairs] + list(pairwise(growing))
    rows = []
    for pair in pairs:
        surveys = [crackkit.inspect(photo, work / photo.stem).folder for photo in pair]
        name = " to ".join(photo.stem for photo in pair)
        for crack in crackkit.compare(*surveys, work / name).changes:
            changes = (in_px(crack, size) for size in ("length", "width"))
            rows.append([name, crack.change, *changes, f"{crack.compared_percent:.0f}%"])
    print_table(["Photos", "Change", "Length, px", "Width, px", "Compared"], rows)


def in_px(crack, size):
    change, doubt = (getattr(crack, f"{size}_change_{k}px") for k in ("", "uncertainty_"))
    return "" if change is None else f"{change:+.1f} ± {doubt:.1f}"


def labelled_photos(data, split):
    """From each set in turn, in an order that a seed fixes."""
    rng = np.random.default_rng(0)
    sets = [rng.permutation(sorted(data.glob(f"research/{s}/{split}/images/*"))) for s in SETS]
    return [own[k] for k in range(max(map(len, sets))) for own in sets if k < len(own)]


def unchanged(photos, work):
    cracks = []
    for photo in photos:
        folder = work / "unchanged" / photo.stem
        cracks += compared(photo, revisits.no_growth, "unlike", folder)[0]
    counts = [
        sum(c.change in kinds for c in cracks)
        for kinds in (("grown", "new"), ("gone",), ("not_compared",))
    ]
    shares = (f"{count} ({count / len(cracks):.1%})" for count in counts)
    print_table(
        ["Photos", "Cracks", "Grown or new", "Gone", "Not compared"],
        [[len(photos), len(cracks), *shares]],
    )


def growth(photos, count, work):
    rows = []
    for name, (grow, size, truth) in GROWTHS.items():
        for revisit in REVISITS:
            outcomes = []
            for photo in photos:
                folder = work / grow.__name__ / revisit / photo.stem
                if len(outcomes) < count and (result := compared(photo, grow, revisit, folder)):
                    outcomes.append(result[1])
            listed = [crack for crack in outcomes if crack]
            sizes = [measured(crack, size) for crack in listed]
            errors = np.array([abs(own / truth - 1) for own in sizes if own])
            rows.append(
                [
                    *(name, revisit, len(outcomes), len(listed)),
                    f"{len(errors)} ({len(errors) / len(listed):.0%})",
                    f"{np.mean(errors <= 0.15):.0%}",
                    f"{np.median(errors):.0%}",
                ]
            )
    header = (
        "Growth",
        "Revisit",
        "Cases",
        "Crack detected",
        "Growth found",
        "Within 15%",
        "Median error",
    )
    print_table(header, rows)


def measured(crack, size):
    """The change in pixels of the real photo, if that is why the crack is said to have grown."""
    change, doubt = (getattr(crack, f"{size}_change_{k}mm") for k in ("", "uncertainty_"))
    return change if crack.change == "grown" and change and change > doubt else None


def compared(photo, grow, revisit, folder):
    """All rows, and that of the crack that grew if either survey has it. None if none can grow."""
    if not (folder / "course.npy").exists() and not simulate(photo, grow, revisit, folder):
        return None
    changes = crackkit.compare(folder / "before", folder / "after", folder / "changes").changes
    hits = {}
    for visit, course_xy in zip(("before", "after"), np.load(folder / "course.npy"), strict=True):
        record = crackkit.open_survey(folder / visit).record(f"{visit}.jpg")
        for finding in record.findings:
            if finding.trace and len(course_xy):
                apart = np.linalg.norm(course_xy[:, None] - finding.trace.stations["xy"], axis=2)
                hits[f"{visit}.jpg#{finding.defect_id}"] = np.sum(apart.min(axis=1) < 8)

    def hits_of(crack):
        names = f"{crack.before_defects}; {crack.after_defects}".split("; ")
        return sum(hits.get(name, 0) for name in names)

    return changes, max(filter(hits_of, changes), key=hits_of, default=None)


def simulate(photo, grow, revisit, folder):
    """Inspect two visits. The one that is seen as the real photo has 1 mm to the pixel."""
    rng = np.random.default_rng(list("/".join([photo.stem, grow.__name__, revisit]).encode()))
    mask = np.asarray(Image.open(photo.parents[1] / f"masks/{photo.stem}.png").convert("L")) > 127
    grown = grow(rng, read_photo(photo).astype(np.float32), mask)
    if grown is None:
        return False
    moved, courses_xy = rng.choice(["before", "after"]), []
    for visit in ("before", "after"):
        surface = getattr(grown, visit)
        view, homography = revisits.exposed(rng, surface), np.eye(3)
        if visit == moved:
            view, homography = revisits.revisit(rng, surface, *REVISITS[revisit])
        write_jpeg(folder / f"{visit}.jpg", view, 90)
        crackkit.inspect(
            folder / f"{visit}.jpg",
            folder / visit,
            model=shipped_model(),
            mm_per_px=None if visit == moved else 1,
        )
        courses_xy.append(projected(homography, grown.course_xy))
    np.save(folder / "course.npy", courses_xy)
    return True


if __name__ == "__main__":
    main()
