"""How long `crackkit road` takes on 1080p video at 30 frames a second, beside how long it plays.

Each video repeats a rendered drive over a cracked road, which is made in WORK once.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from common import print_table
from road_rendered import FPS, known_road, write_video
from synthetic.drive import LANE_M, Camera

LAP_M, PLAYS_S = 36, 24  # the lane's dashes repeat every 9 m
CAMERA_OPTIONS = f"--lane-width-m={LANE_M}", f"--field-of-view-deg={Camera.field_of_view_deg}"


def prepare(path, speed_kmh):
    count = round(LAP_M / (speed_kmh / 3.6) * FPS)
    places_m = 20 + np.arange(count) * LAP_M / count
    write_video(lap := path.with_stem("lap"), Camera().drive(known_road(0), places_m))
    with av.open(str(path), "w") as whole:
        for k in range(round(PLAYS_S * FPS / count)):
            with av.open(str(lap)) as part:
                source = part.streams.video[0]
                target = whole.streams.video[0] if k else whole.add_stream_from_template(source)
                later = k * round(count / FPS / source.time_base)
                for packet in (own for own in part.demux(source) if own.dts is not None):
                    packet.pts, packet.dts = packet.pts + later, packet.dts + later
                    packet.stream = target
                    whole.mux(packet)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the videos and the results")
    parser.add_argument("--km-h", type=int, nargs="+", default=[50, 90])
    args, rows = parser.parse_args(), []
    args.work.mkdir(parents=True, exist_ok=True)
    for speed_kmh in args.km_h:
        if not (video := args.work / f"{speed_kmh}.mp4").exists():
            prepare(video, speed_kmh)
        with av.open(str(video)) as container:
            plays_s = container.duration / av.time_base
        with tempfile.TemporaryDirectory(dir=args.work) as out:
            command = [sys.executable, "-m", "crackkit", "road", video, "--out", out]
            start, cpu_s = (
                time.perf_counter(),
                sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]),
            )
            subprocess.run([*command, *CAMERA_OPTIONS], check=True)
            wall_s = time.perf_counter() - start
        cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_s
        rows.append([speed_kmh, *(f"{seconds:.1f}" for seconds in (plays_s, wall_s, cpu_s))])
    print_table(["km/h", "Plays (s)", "Takes (s)", "CPU (s)"], rows)


if __name__ == "__main__":
    main()
