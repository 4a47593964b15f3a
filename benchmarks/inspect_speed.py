"""Time `crackkit inspect` from process start, and the Python call, beside plain decoding."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import median_seconds, parser, print_table
from PIL import Image

import crackkit

CRACKKIT = Path(sys.executable).with_name("crackkit")


def run(*arguments):
    """Return the command's peak memory in megabytes."""
    process = subprocess.Popen([CRACKKIT, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1000


def decode(photos):
    """Return their megapixels."""
    megapixels = 0
    for path in photos:
        with Image.open(path) as image:
            image.load()
            megapixels += image.width * image.height / 1e6
    return megapixels


def command_row(title, photos, scratch):
    megapixels, peaks_mb = decode(photos), []
    command = ["inspect", *photos, "--out", scratch / title, "--mm-per-px", "0.1"]
    seconds = median_seconds(lambda: peaks_mb.append(run(*command)))
    decode_s = median_seconds(lambda: decode(photos))
    figures = [f"{seconds:.2f}", f"{megapixels / seconds:.1f}", f"{seconds / decode_s:.1f}"]
    return [title, f"{megapixels:.1f}", *figures, f"{max(peaks_mb):.0f}"]


def python_seconds(title, photos, scratch):
    return median_seconds(lambda: crackkit.inspect(photos, scratch / title, mm_per_px=0.1))


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    originals = sorted((data / "files/photos").glob("*.[jJ][pP][gG]"))
    small = sorted((data / "research/deepcrack/test/images").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        large = [
            shutil.copy(originals[k % len(originals)], scratch / f"{k}.jpg") for k in range(48)
        ]
        cases = {
            "48 large photos": large,
            "1 large photo": originals[-1:],
            f"{len(small)} small photos": small,
            "1 small photo": small[:1],
        }
        # Commands first: a child's peak memory starts from this process's.
        rows = [command_row(title, photos, scratch) for title, photos in cases.items()]
        for row, (title, photos) in zip(rows, cases.items(), strict=True):
            row.append(f"{python_seconds(title, photos, scratch):.2f}")
    header = ["Input", "Megapixels", "Seconds", "Megapixels/s", "Times decoding", "Peak MB"]
    print_table([*header, "Python call, seconds"], rows)
    print(f"crackkit --help: {median_seconds(lambda: run('--help'), 9):.2f} s")
