"""Seconds that `inspect` and `screen` take for 1080p video, against the time that it plays.

The clips are H.264 at 20 Mbit/s and 30 frames a second: the motorway of dashcam.mp4, enlarged and
driven to and fro, and a pan over a cracked floor at a third of the picture in each second.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from common import parser, print_table

from crackkit.io.read import read_photo
from crackkit.video.decoding import read_facts, read_frames

SIZE, FPS, SECONDS = (1920, 1080), 30, 20


def to_and_fro(count, step=1):
    return abs((np.arange(FPS * SECONDS) * step + count) % (2 * count) - count).astype(int)


def drive(data):
    frames = list(read_frames(data / "files/videos/dashcam.mp4"))
    for k in to_and_fro(len(frames) - 1, 25 / FPS):
        yield cv2.resize(frames[k].rgb(), SIZE, interpolation=cv2.INTER_CUBIC)


def pan(data):
    photo = read_photo(data / "files/photos/floor-branching.jpg")
    floor = np.hstack([photo[top : top + SIZE[1]] for top in (0, len(photo) - SIZE[1])])
    for left in to_and_fro(floor.shape[1] - SIZE[0], SIZE[0] / 3 / FPS):
        yield np.ascontiguousarray(floor[:, left : left + SIZE[0]])


def encode(path, views):
    with av.open(scratch := path.with_suffix(".part"), "w", format="mp4") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "g": "30"})
        codec = stream.codec_context
        (codec.width, codec.height), codec.bit_rate = SIZE, 20_000_000
        for rgb in views:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
        container.mux(stream.encode())
    scratch.replace(path)


def measure(command, clip):
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        arguments = [sys.executable, "-m", "crackkit", command, clip, "--out", out]
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0
        frames = len(list(Path(out, "frames").rglob("*.jpg")))
    plays_s = read_facts(clip).duration_s
    figures = plays_s, seconds, usage.ru_utime + usage.ru_stime, plays_s / seconds
    return [command, clip.stem, frames, *(f"{x:.1f}" for x in figures), usage.ru_maxrss // 1024]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("clips", type=Path, help="a folder to keep the clips in")
    args = arguments.parse_args()
    args.clips.mkdir(parents=True, exist_ok=True)
    clips = {args.clips / f"{views.__name__}.mp4": views for views in (drive, pan)}
    for path, views in clips.items():
        if not path.exists():
            encode(path, views(args.data))
    print_table(
        ["Command", "Clip", "Frames", "Plays, s", "Takes, s", "CPU, s", "Times its speed", "MB"],
        [measure(command, clip) for command in ("inspect", "screen") for clip in clips],
    )


if __name__ == "__main__":
    main()
