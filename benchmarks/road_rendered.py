"""`crackkit road` on a rendered drive over known distress, with changing speed and a stop.

The video is 1080p, from a camera that looks ahead over a bonnet. It is rendered into WORK once.
"""

import argparse
import itertools
from pathlib import Path

import av
import numpy as np
from common import print_table
from synthetic.drive import LANE_M, Camera, Road, ways_m, write_gpx

import crackkit
from crackkit.roads import indices

FPS = 30
SPEEDS = [(0, 9), (2, 15), (4, 9), (6, 0), (7.5, 0), (10, 12), (11, 12)]
FIRST_M, LAST_M = 10, 80


def known_road(seed):
    road = Road(125, seed=seed)
    road.add_crack((-0.9, 11), (-0.7, 27), 14)
    road.add_crack((-1.6, 24), (1.6, 24.3), 20)
    road.add_crack((0.1, 32), (0.2, 38), 7)
    road.add_crack((1.0, 41), (0.8, 48), 25)
    road.add_crack((-1.5, 44.5), (0.3, 44.4), 16)
    road.add_crack((-1.6, 63.5), (1.6, 63.2), 15)
    road.add_crack((-0.2, 62), (-0.4, 76), 12)
    road.add_alligator(0.4, 52, 1.3, 56.5)
    # One where the vehicle stands, and one on the border of two sections.
    for x_m, y_m, diameter_m in ((0.9, 35, 0.6), (-0.8, 60.5, 0.5), (0.8, 69.95, 0.7)):
        road.add_pothole(x_m, y_m, diameter_m)
    return road


def write_video(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "b": "16M", "g": "30"})
        stream.codec_context.height, stream.codec_context.width = Camera.shape
        for rgb in itertools.chain(frames, [None]):
            container.mux(stream.encode(rgb if rgb is None else av.VideoFrame.from_ndarray(rgb)))


def truth(road, start_m, border_m):
    """A section's quantities and indices, from the courses that were drawn.

    A pothole on a border belongs to either section. Moving the border by `border_m` says which.
    """
    own = dict.fromkeys(("longitudinal_m", "transverse_m"), 0.0)
    by_severity, cells = {("linear", "low"): 0.0, ("linear", "medium"): 0.0}, set()
    for course_m, width_mm in road.cracks:
        places = np.linspace(0, len(course_m) - 1, 20 * len(course_m))
        fine_m = np.column_stack(
            [np.interp(places, np.arange(len(course_m)), k) for k in course_m.T]
        )
        fine_m = fine_m[(fine_m[:, 1] >= start_m) & (fine_m[:, 1] < start_m + 10)]
        length_m = np.hypot(*np.diff(fine_m, axis=0).T).sum()
        own["transverse_m" if np.ptp(course_m, axis=0).argmax() == 0 else "longitudinal_m"] += (
            length_m
        )
        by_severity["linear", "low" if width_mm < 10 else "medium"] += length_m
        cells |= set(map(tuple, (fine_m + np.array([LANE_M / 2, 0])) // 0.1))
    patches = [box for box in road.alligator if start_m <= box[1] < start_m + 10]
    holes = [hole for hole in road.potholes if 0 <= hole[1] - border_m - start_m < 10]
    own["alligator_m2"] = sum((right - left) * (far - near) for left, near, right, far in patches)
    own["potholes"] = len(holes)
    x_m, y_m = np.meshgrid(np.arange(-17, 18) / 10, start_m + np.arange(100) / 10 + 0.05)
    hole_cells = sum(
        (np.hypot(x_m - x, y_m - y) < size / 2 + 0.06).sum() for x, y, size in road.potholes
    )
    areas_m2 = {
        "linear": len(cells) / 100,
        "alligator": own["alligator_m2"],
        "pothole": hole_cells / 100,
    }
    own["jtg_pci"] = indices.jtg_pci(indices.jtg_damage_ratio(areas_m2, 10 * LANE_M))
    others = {("alligator", "medium"): own["alligator_m2"], ("pothole", "medium"): len(holes)}
    own["astm_pci"] = indices.astm_pci(by_severity | others, 10 * LANE_M)
    return own


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the video and the results")
    parser.add_argument("--seed", type=int, default=0, help="of the road's grain and courses")
    args = parser.parse_args()
    road, places_m, video = (
        known_road(args.seed),
        ways_m(SPEEDS, FPS),
        args.work / f"drive-{args.seed}.mp4",
    )
    args.work.mkdir(parents=True, exist_ok=True)
    if not video.exists():
        write_video(part := video.with_stem("part"), Camera().drive(road, places_m - places_m[0]))
        part.rename(video)
    seconds = np.arange(SPEEDS[-1][0] + 1)
    track_m = np.interp(seconds, np.arange(len(places_m)) / FPS, places_m)
    gpx = write_gpx(args.work / "track.gpx", seconds, track_m, error_m=0.15)
    runs = {
        "Lane width, and GPS once a second": (crackkit.RoadCamera(lane_width_m=LANE_M), gpx),
        "Height and lens, no GPS": (
            crackkit.RoadCamera(
                height_m=Camera.height_m, field_of_view_deg=Camera.field_of_view_deg
            ),
            None,
        ),
    }
    for k, (name, (camera, track)) in enumerate(runs.items()):
        options = crackkit.VideoOptions(gpx=track, gpx_offset_s=0)
        result = crackkit.road(video, args.work / f"out-{k}", camera, video=options, overwrite=True)
        sections = [own for own in result.sections if FIRST_M <= own.start_m < LAST_M]
        border_m = -0.1 if sections[-1].potholes else 0
        truths = [truth(road, own.start_m, border_m) for own in sections]
        rows = [
            [
                f"{own.start_m:g}",
                *(
                    f"{getattr(own, column) or 0:.1f} ({value:.1f})"
                    for column, value in true.items()
                ),
            ]
            for own, true in zip(sections, truths, strict=True)
        ]
        sums = [
            f"{result.total(c):.1f} ({sum(t[c] for t in truths):.1f})" for c in list(truths[0])[:4]
        ]
        errors = [
            [abs(getattr(s, c) - t[c]) for s, t in zip(sections, truths, strict=True)]
            for c in ("jtg_pci", "astm_pci")
        ]
        rows.append(
            ["All", *sums, *(f"off by {np.mean(e):.1f}, at most {max(e):.1f}" for e in errors)]
        )
        print(f"{name}; the truth is in brackets. {result.method}\n")
        print_table(["From (m)", *truths[0]], rows)


if __name__ == "__main__":
    main()
