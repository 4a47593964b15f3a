"""The Ultralytics peer, an untrained YOLO26n-seg. peers.py runs it.

`export PHOTOS OUT` makes the 8-bit OpenVINO model, and `predict MODEL PHOTOS OUT` writes masks.
"""

import contextlib
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import cv2
import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.nn.tasks import SegmentationModel

TILE_PX, STEP_PX = 640, 608
CONFIDENCE = 1.0  # untrained, it would outline noise everywhere, which is slow


def export(photos, out):
    """The photos set its batch statistics and its 8-bit ranges, as training would."""
    model = YOLO("yolo26n-seg.yaml")
    network = SegmentationModel("yolo26n-seg.yaml", nc=1, verbose=False)
    network.args, network.task, model.model = model.model.args, "segment", network
    paths = sorted(Path(photos).iterdir())[:8]
    batch = np.array([cv2.resize(cv2.imread(str(path)), (256, 256)) for path in paths])
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        network.train()(torch.from_numpy(batch).permute(0, 3, 1, 2) / 255)
    out = Path(out).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("images").mkdir()
        for number, bgr in enumerate(batch):
            cv2.imwrite(f"images/{number}.jpg", bgr)
        Path("data.yaml").write_text(f"path: {scratch}\ntrain: images\nval: images\nnames: [crack]")
        made = model.export(format="openvino", quantize=8, imgsz=TILE_PX, data="data.yaml")
        shutil.move(made, out)


def predict(weights, photos, out):
    model = YOLO(weights, task="segment")
    Path(out).mkdir()
    for photo in sorted(Path(photos).iterdir()):
        bgr = cv2.imread(str(photo))
        mask = np.zeros(bgr.shape[:2], np.uint8)
        starts = (range(0, max(side - TILE_PX, 0) + STEP_PX, STEP_PX) for side in mask.shape)
        for top, left in itertools.product(*starts):
            window = np.s_[top : top + TILE_PX, left : left + TILE_PX]
            height, width = mask[window].shape
            tile = cv2.copyMakeBorder(bgr[window], 0, TILE_PX - height, 0, TILE_PX - width, 0)
            (result,) = model.predict(tile, imgsz=TILE_PX, conf=CONFIDENCE, verbose=False)
            if result.masks:
                mask[window] |= result.masks.data.amax(dim=0)[:height, :width].byte().numpy() * 255
        cv2.imwrite(str(Path(out, f"{photo.name}.png")), mask)


if __name__ == "__main__":
    {f.__name__: f for f in (export, predict)}[sys.argv[1]](*sys.argv[2:])
