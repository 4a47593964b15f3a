"""Time and peak memory of `crackkit convert` on generated sets of each layout."""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import print_table

SIDE_PX = 448


def write_sets(root, count):
    """Different photos with two cracks each, labelled in every layout. Links share the photos."""
    rng = np.random.default_rng(0)
    grain = rng.integers(0, 40, (SIDE_PX, SIDE_PX, 3), np.uint8)
    for folder in ("images", "masks/masks", "YOLO/labels", "LabelMe", "LabelMe, embedded", "COCO"):
        (root / folder).mkdir(parents=True)
    for layout in ("masks", "YOLO", "COCO"):
        (root / layout / "images").symlink_to(root / "images")
    (root / "YOLO/classes.txt").write_text("crack")
    coco = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "crack"}]}
    for k in range(count):
        walks = np.clip(
            rng.normal(4, 5, (2, 30, 2)).cumsum(1) + rng.uniform(20, 300, (2, 1, 2)), 0, 440
        )
        polygons = np.concatenate([walks, walks[:, ::-1] + (5, 0)], axis=1).round(1)
        mask = cv2.fillPoly(np.zeros((SIDE_PX, SIDE_PX), np.uint8), polygons.astype(np.int32), 255)
        photo = cv2.resize(rng.integers(80, 200, (16, 16, 3), np.uint8), mask.shape) + grain
        jpeg = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        (root / f"images/{k}.jpg").write_bytes(jpeg)
        cv2.imwrite(root / f"masks/masks/{k}.png", mask)
        rows = ("0 " + " ".join(f"{v:.5f}" for v in p.ravel() / SIDE_PX) for p in polygons)
        (root / f"YOLO/labels/{k}.txt").write_text("\n".join(rows))
        shapes = [{"label": "crack", "points": polygon.tolist()} for polygon in polygons]
        labelme = {"shapes": shapes, "imagePath": f"../images/{k}.jpg"}
        (root / f"LabelMe/{k}.json").write_text(json.dumps(labelme))
        labelme |= {"imagePath": f"{k}.jpg", "imageData": base64.b64encode(jpeg).decode()}
        (root / f"LabelMe, embedded/{k}.json").write_text(json.dumps(labelme))
        image = {"id": k, "file_name": f"images/{k}.jpg", "height": SIDE_PX, "width": SIDE_PX}
        coco["images"].append(image)
        for polygon in polygons.reshape(2, 1, -1).tolist():
            ids = {"id": len(coco["annotations"]), "image_id": k, "category_id": 1}
            coco["annotations"].append(ids | {"segmentation": polygon})
    (root / "COCO/all.json").write_text(json.dumps(coco))


def convert(source, out):
    start = time.perf_counter()
    command = [sys.executable, "-m", "crackkit", "convert", source, "--out", out]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f}", f"{cpu_seconds:.1f}", usage.ru_maxrss // 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--write", type=Path, help="only write the sets, to this folder")
    args = parser.parse_args()
    if args.write:
        sys.exit(write_sets(args.write, args.images))
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, *sys.argv, "--write", root], check=True)
        layouts = ("masks", "YOLO", "LabelMe", "LabelMe, embedded", "COCO")
        rows = [[name, *convert(root / name, root / "out" / name)] for name in layouts]
    print_table([f"{args.images:,} images", "Seconds", "CPU seconds", "Peak MB"], rows)
