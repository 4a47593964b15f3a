"""Score a trained stage on a dataset's val and test tiles in torch, for screening_accuracy.py."""

import argparse
from pathlib import Path

import numpy as np
import torch

from crackkit.engine.config import load_config
from crackkit.engine.models import load_trained_model
from crackkit.screening.scored_tiles import read_labelled, score_tiles
from crackkit.screening.stages import TILE_PX, ClassifierStage, SegmenterStage


def torch_network(model):
    @torch.inference_mode()
    def network(rgb):
        tiles = torch.from_numpy(rgb)[None].to(next(model.buffers()).device)
        return model.outputs(tiles)[0].cpu().numpy()

    return network


def trained_model(run, checkpoint="model_final.pth"):
    return load_trained_model(load_config(run / "config.yaml"), str(run / checkpoint))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="folder with val.json and test.json")
    parser.add_argument("run", type=Path, help="the stage's OUTPUT_DIR; gets scores.npz")
    args = parser.parse_args()
    model = trained_model(args.run)
    if hasattr(model, "segmenter"):
        stage = SegmenterStage(args.run.name, model.segmenter())
    else:
        stage = ClassifierStage(args.run.name, torch_network(model), model.spec)
    scores = {
        split: score_tiles(read_labelled(args.dataset / f"{split}.json"), [stage], TILE_PX).scores[
            0
        ]
        for split in ("val", "test")
    }
    np.savez(args.run / "scores.npz", **scores)


if __name__ == "__main__":
    main()
