"""The segmentation-models-pytorch peer, an untrained ResNet-34 U-Net. peers.py runs it.

`PHOTOS OUT` writes a mask for each photo.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import segmentation_models_pytorch as smp
import torch

from crackkit.imaging.tiles import plan_tiles

TILE_PX, STRIDE_PX = 1024, 32


@torch.inference_mode()
def predict(photos, out):
    model = smp.Unet("resnet34", encoder_weights=None).eval().to(memory_format=torch.channels_last)
    Path(out).mkdir()
    for photo in sorted(Path(photos).iterdir()):
        bgr = cv2.imread(str(photo))
        mask = np.zeros(bgr.shape[:2], np.uint8)
        for tile in plan_tiles(mask.shape, TILE_PX, STRIDE_PX, STRIDE_PX):
            below, right = (-side % STRIDE_PX for side in mask[tile.seen].shape)
            padded = cv2.copyMakeBorder(bgr[tile.seen], 0, below, 0, right, cv2.BORDER_REFLECT)
            logits = model(torch.from_numpy(padded)[None].permute(0, 3, 1, 2) / 255)[0, 0]
            # Untrained, it would mark noise, which is slow to write.
            mask[tile.kept] = (logits[tile.kept_in_tile] > 100).numpy() * np.uint8(255)
        cv2.imwrite(str(Path(out, f"{photo.name}.png")), mask)


if __name__ == "__main__":
    predict(*sys.argv[1:])
