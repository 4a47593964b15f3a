"""The Ultralytics peer, YOLO26n-seg. peers.py says how to run it.

`prepare OUT` writes CrackNet's data as polygons, `train OUT MINUTES WORKERS` trains on them,
`export OUT` makes the 8-bit OpenVINO model, and `predict MODEL PHOTOS OUT` writes masks.
"""

import itertools
import os
import sys
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import cv2
import numpy as np
from ultralytics import YOLO

TILE_PX, STEP_PX = 640, 608
TRAINING_IMAGES = 8000


def prepare(out):
    """Each set gets its share of CrackNet's batches, by repeating or leaving out images."""
    from crackkit.data.datasets import load_dataset
    from crackkit.data.mapper import label_map
    from crackkit.engine.config import load_config

    sets = load_config(Path(__file__).parents[1] / "configs/cracknet/open-data.yaml").DATASETS
    records = []
    for name, share in zip(sets.TRAIN, sets.TRAIN_SHARES, strict=True):
        count = TRAINING_IMAGES * share // sum(sets.TRAIN_SHARES)
        records += itertools.islice(itertools.cycle(load_dataset(name, ["crack"])), count)
    for number, record in enumerate(records):
        split = "train" if number % 50 else "val"
        for kind in ("images", "labels"):
            Path(out, kind, split).mkdir(parents=True, exist_ok=True)
        Path(out, "images", split, f"{number}.jpg").symlink_to(Path(record["file_name"]).resolve())
        mask = (label_map(record) == 1).view("u1")
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rows = [((c + 0.5) / mask.shape[::-1]).ravel() for c in outlines if len(c) > 2]
        text = "".join("0 " + " ".join(f"{value:.4f}" for value in row) + "\n" for row in rows)
        Path(out, "labels", split, f"{number}.txt").write_text(text)
    data = f"path: {Path(out).resolve()}\ntrain: images/train\nval: images/val\nnames: [crack]\n"
    Path(out, "data.yaml").write_text(data)


def train(out, minutes, workers):
    YOLO("yolo26n-seg.yaml").train(
        data=Path(out, "data.yaml"),
        project=Path(out).resolve(),
        name="run",
        imgsz=320,
        batch=32,
        time=float(minutes) / 60,
        workers=int(workers),
        mask_ratio=2,
        optimizer="AdamW",
        lr0=0.002,
        nbs=32,
        warmup_epochs=0.3,
        warmup_bias_lr=0,
        mosaic=0,
        amp=False,  # its check downloads weights
        plots=False,
        val=False,
    )


def export(out):
    model = YOLO(Path(out, "run/weights/last.pt"))
    print(model.export(format="openvino", quantize=8, imgsz=TILE_PX, data=Path(out, "data.yaml")))


def predict(weights, photos, out):
    model = YOLO(weights, task="segment")
    Path(out, "masks").mkdir(parents=True, exist_ok=True)
    for photo in sorted(Path(photos).iterdir()):
        bgr = cv2.imread(str(photo))
        mask = np.zeros(bgr.shape[:2], np.uint8)
        starts = (range(0, max(side - TILE_PX, 0) + STEP_PX, STEP_PX) for side in mask.shape)
        for top, left in itertools.product(*starts):
            window = np.s_[top : top + TILE_PX, left : left + TILE_PX]
            height, width = mask[window].shape
            tile = cv2.copyMakeBorder(bgr[window], 0, TILE_PX - height, 0, TILE_PX - width, 0)
            (result,) = model.predict(tile, imgsz=TILE_PX, conf=0.1, verbose=False)
            if result.masks:
                mask[window] |= result.masks.data.amax(dim=0)[:height, :width].byte().numpy() * 255
        cv2.imwrite(str(Path(out, "masks", f"{photo.name}.png")), mask)


if __name__ == "__main__":
    {f.__name__: f for f in (prepare, train, export, predict)}[sys.argv[1]](*sys.argv[2:])
