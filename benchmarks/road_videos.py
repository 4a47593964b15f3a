"""`crackkit road` on two real videos of sound surfaces: a dashcam's, and a GoPro's with GPS."""

import tempfile

import numpy as np
from common import parser, print_table

import crackkit
from crackkit.video.gpmf import read_gpmf
from crackkit.video.track import distances_along

# Neither is stated: the first is the usual width of a freeway's lane, and the second a guess.
WIDTHS_M = {"dashcam.mp4": 3.66, "gopro-walk.mp4": 1.5}


def off_track_m(road, video):
    """How far the first section's line is from the nearest of the video's own fixes, at most."""
    if (fixes := read_gpmf(video)) is None:
        return "no GPS"
    nearest_m = (
        min(distances_along(np.array([place, fix]))[1] for fix in fixes[:, 1:])
        for place in road.sections[0].line
    )
    return f"{max(nearest_m):.2f}"


def main():
    args, rows = parser(__doc__).parse_args(), []
    for name, width_m in WIDTHS_M.items():
        video = args.data / "files/videos" / name
        with tempfile.TemporaryDirectory() as out:
            road = crackkit.road(video, out, crackkit.RoadCamera(lane_width_m=width_m))
        cracks_m = road.total("longitudinal_m") + road.total("transverse_m")
        figures = road.mean("astm_pci"), road.mean("jtg_pci"), cracks_m, road.total("potholes")
        texts = (f"{figure:.1f}" for figure in figures)
        rows.append([name, len(road.sections), *texts, off_track_m(road, video)])
    header = ["Video", "Sections", "ASTM", "JTG", "Cracks (m)", "Potholes", "Off its GPS (m)"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
