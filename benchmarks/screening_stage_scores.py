"""Score a trained stage on a dataset's val and test tiles in torch, for screening_accuracy.py."""

import argparse
from pathlib import Path

import numpy as np
import torch

from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.engine.tasks.tile_task import cutting_of
from crackkit.screening.scored_tiles import read_labelled, score_tiles
from crackkit.screening.stages import TILE_PX, SegmenterStage


@torch.inference_mode()
def logits_of(model, tiles):
    batches = torch.from_numpy(np.array(tiles)).to(model.pixel_mean.device).split(32)
    return torch.cat([model.outputs(batch) for batch in batches]).cpu().numpy()


def trained_model(run, checkpoint="model_final.pth"):
    return load_trained_model(load_config(run / "config.yaml"), str(run / checkpoint))


def scores(run, model, photos):
    if hasattr(model, "segmenter"):
        return score_tiles(photos, [SegmenterStage(run.name, model.segmenter())], TILE_PX).scores[0]
    cutting = cutting_of(load_config(run / "config.yaml"))
    logits = logits_of(model, [tile for photo in photos for tile, _ in cutting.tiles(photo)])
    return logits[:, 1] - logits[:, 0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="folder with val.json and test.json")
    parser.add_argument("run", type=Path, help="the stage's OUTPUT_DIR; gets scores.npz")
    args = parser.parse_args()
    model = trained_model(args.run)
    sets = {split: read_labelled(args.dataset / f"{split}.json") for split in ("val", "test")}
    np.savez(args.run / "scores.npz", **{k: scores(args.run, model, v) for k, v in sets.items()})


if __name__ == "__main__":
    main()
