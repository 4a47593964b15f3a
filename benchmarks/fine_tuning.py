"""The documented loop on a few photos of each set, against the shipped model on its test split."""

import tempfile
from pathlib import Path

import numpy as np
from common import parser, print_table
from model_accuracy import AREAS, area_scores, cell, found_mask, inspect, score

import crackkit
from crackkit.data.cracknet_sets import hrcds_masks, mask_of, photos_in
from crackkit.formats.coco import write_coco
from crackkit.weights import SHIPPED_MODEL

CONFIG = "configs/cracknet/finetune.yaml"


def fine_tuned(split_dir, count, masks_of, folder, overrides):
    """The exported model. One that is in the folder already is kept, and a killed run goes on."""
    if (model := folder / "mine.onnx").exists():
        return model
    photos = np.random.default_rng(0).choice(sorted((split_dir / "images").iterdir()), count, False)
    if not (folder / "mine").exists():
        labelled = (
            (photo, sum(np.uint8(k) * mask for k, mask in enumerate(masks_of(photo).values(), 1)))
            for photo in photos
        )
        write_coco(folder / "labelled.json", labelled, list(masks_of(photos[0])))
        crackkit.convert(folder / "labelled.json", folder / "mine")
    settings = ["DATASETS.TRAIN", str(folder / "mine"), "OUTPUT_DIR", str(folder / "run")]
    crackkit.train(CONFIG, [*settings, *overrides], resume=True)
    crackkit.export(folder / "run/config.yaml", folder / "run/model_best.pth", model)
    return model


def surface_rows(data, name, folder, overrides):
    source = data / "research" / name
    model = fine_tuned(source / "train", 40, lambda p: {"crack": mask_of(p)}, folder, overrides)
    before, after = (score(source / "test", own) for own in (SHIPPED_MODEL, model))
    return [[name, key, cell(before[key]), cell(after[key])] for key in ("F1", "recall", "clIoU")]


def added_class_rows(data, folder, overrides):
    source, columns = data / "open/hrcds", []
    for model in SHIPPED_MODEL, fine_tuned(source / "train", 20, hrcds_masks, folder, overrides):
        with tempfile.TemporaryDirectory() as out:
            inspect(source / "test", model, out)
            photos = photos_in(source / "test/images")
            hits = np.concatenate([found_mask(out, p)[hrcds_masks(p)["crack"]] for p in photos])
            column = {"crack recall": hits.mean()}
            for name, truth in AREAS["hrcds"].items():
                column[f"{name} IoU"] = area_scores(source / "test", out, name, truth)[2]
        columns.append(column)
    return [["hrcds", key, *(cell(column[key]) for column in columns)] for key in columns[0]]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=["crack500", "uav75", "hrcds"])
    arguments.add_argument("--steps", type=int, help="instead of the config's")
    arguments.add_argument("--out", type=Path, default=Path("output/fine_tuning"))
    args, rows = arguments.parse_args(), []
    steps = ["SOLVER.MAX_ITER", str(args.steps)] if args.steps else []
    for name in args.sets:
        if name == "hrcds":
            rows += added_class_rows(args.data.resolve(), args.out / name, steps)
        else:
            rows += surface_rows(args.data.resolve(), name, args.out / name, steps)
    print_table(["Set", "Score", "Shipped", "Fine-tuned"], rows)
