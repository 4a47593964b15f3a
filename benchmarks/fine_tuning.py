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
SPLITS = {"peer": ("val", "test"), "pothole": ("train", "valid")}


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


def source_of(data, name):
    """The folders of a set to train on and to test on."""
    (source,) = data.glob(f"*/{name}")
    train, test = SPLITS.get(name, ("train", "test"))
    return source / train, source / test


def crack_rows(data, name, folder, overrides):
    train, test = source_of(data, name)
    masks = "masks_crack" if name == "peer" else "masks"
    model = fine_tuned(train, 40, lambda p: {"crack": mask_of(p, masks)}, folder, overrides)
    before, after = (score(test, own) for own in (SHIPPED_MODEL, model))
    return [[name, key, cell(before[key]), cell(after[key])] for key in ("F1", "recall", "clIoU")]


def area_rows(data, name, folder, overrides):
    (train, test), columns = source_of(data, name), []

    def masks_of(photo):
        areas = {category: truth(photo) for category, truth in AREAS[name].items()}
        return hrcds_masks(photo) if name == "hrcds" else areas

    for model in SHIPPED_MODEL, fine_tuned(train, 20, masks_of, folder, overrides):
        with tempfile.TemporaryDirectory() as out:
            inspect(test, model, out)
            column, photos = {}, photos_in(test / "images")
            if name == "hrcds":
                hits = [found_mask(out, p)[hrcds_masks(p)["crack"]] for p in photos]
                column["crack recall"] = np.concatenate(hits).mean()
            for category, truth in AREAS[name].items():
                column[f"{category} IoU"] = area_scores(test, out, category, truth)[2]
        columns.append(column)
    return [[name, key, *(cell(column[key]) for column in columns)] for key in columns[0]]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--cracks", nargs="*", default=["uav75", "peer", "masonry", "crack500"])
    arguments.add_argument("--areas", nargs="*", default=["hrcds", "pothole", "corrosion", "peer"])
    arguments.add_argument("--steps", type=int, help="instead of the config's")
    arguments.add_argument("--out", type=Path, default=Path("output/fine_tuning"))
    args, rows = arguments.parse_args(), []
    steps = ["SOLVER.MAX_ITER", str(args.steps)] if args.steps else []
    for name in args.cracks:
        rows += crack_rows(args.data.resolve(), name, args.out / "cracks" / name, steps)
    for name in args.areas:
        rows += area_rows(args.data.resolve(), name, args.out / "areas" / name, steps)
    print_table(["Set", "Score", "Shipped", "Fine-tuned"], rows)
