"""crackkit beside a tiled YOLO26n-seg and a ResNet-34 U-Net, from JPEG files to full-size masks.

The peers need an environment of their own, with ultralytics (AGPL) and segmentation-models-pytorch
on top of the training one. docs/benchmarks.md gives the commands that train them.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import median_seconds, parser, print_table
from inspect_speed import decode
from model_accuracy import HEADLINE, scores_of_masks

HERE = Path(__file__).parent


def run(command, photos, out):
    shutil.rmtree(out, ignore_errors=True)
    subprocess.run(command(photos, out), check=True, stdout=subprocess.DEVNULL)


def inspect_with(*model):
    return lambda photos, out: [
        sys.executable,
        "-m",
        "crackkit",
        "inspect",
        photos,
        "--out",
        out,
        *model,
    ]


def peer(python, script, weights):
    return lambda photos, out: [python, HERE / script, "predict", weights, photos, out]


def speed_rows(commands, cases, out):
    for title, command in commands.items():
        cells = []
        for photos in cases.values():
            # Two large photos take the U-Net long enough for its start-up not to count.
            photos = cases["2 large photos"] if title == "U-Net" and photos.name == "24" else photos
            repeats = 1 if title == "U-Net" else 3
            seconds = median_seconds(lambda p=photos, c=command: run(c, p, out), repeats)
            cells.append(f"{decode(photos) / seconds:.2f}")
        yield [title, *cells]


def accuracy_rows(commands, research, out):
    for title, command in commands.items():
        cells = []
        for name, score in HEADLINE.items():
            run(command, research / name / "test/images", out)
            cells.append(f"{scores_of_masks(research / name / 'test', out)[score]:.3f}")
        yield [title, *cells]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--python", required=True, help="of the peers' environment")
    arguments.add_argument("--yolo", required=True, help="the exported model's folder")
    arguments.add_argument("--unet", required=True, help="the checkpoint")
    arguments.add_argument("--cracknet", help="an export trained at the peers' budget")
    arguments.add_argument("--only", choices=["speed", "accuracy"])
    args = arguments.parse_args()
    commands = {
        "crackkit": inspect_with(),
        "YOLO26n-seg": peer(args.python, "peer_yolo.py", args.yolo),
        "U-Net": peer(args.python, "peer_unet.py", args.unet),
    }
    with tempfile.TemporaryDirectory() as folder:
        scratch, cases = Path(folder), {}
        large = sorted((args.data / "files/photos").glob("*.[jJ][pP][gG]"))
        small = sorted((args.data / "research/deepcrack/test/images").iterdir())
        for kind, photos in (("large", large * 6), ("large", large[:2]), ("small", small[:60])):
            (copies := scratch / str(len(photos))).mkdir()
            for number, photo in enumerate(photos):
                shutil.copy(photo, copies / f"{number}.jpg")
            cases[f"{len(photos)} {kind} photos"] = copies
        if args.only != "accuracy":
            print_table(["Megapixels/s", *cases], speed_rows(commands, cases, scratch / "out"))
        if args.cracknet:
            commands["CrackNet, the peers' budget"] = inspect_with("--model", args.cracknet)
        if args.only != "speed":
            header = ["", *(f"{name} {score}" for name, score in HEADLINE.items())]
            print_table(header, accuracy_rows(commands, args.data / "research", scratch / "out"))
