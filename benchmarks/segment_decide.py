"""Segment-and-decide on datasets/pothole and corrosion, on generated scenes, and its denoiser."""

from pathlib import Path

import cv2
import numpy as np
from common import print_table
from synthetic.road_defects import CLASS_NAMES, road_scene
from trials import Trial, arguments, run_trials

from crackkit.data.augmentation import sound_square
from crackkit.data.datasets import load_dataset
from crackkit.data.mapper import label_map, read_labelled_photo
from crackkit.data.noisy_mapper import noisy_copy
from crackkit.formats.coco import write_coco
from crackkit.io.write import write_jpeg

REAL = ("pothole", "corrosion")
MADE = Path("datasets/segment_decide")
PHOTOS = [f"datasets/{name}/test.json" for name in REAL]
SOUND = [str(MADE / "sound/test.json")]
TESTS = {
    "photos": PHOTOS,
    "with sound crops": PHOTOS + SOUND,
    "noisy": [str(MADE / "noisy/test.json")],
}
PAPER = "segment_decide/cpu_paper_networks.yaml"
OURS, BY_IMAGE = "segment_decide/cpu.yaml", ["MODEL.DENSE.DICE_BY_IMAGE", "True"]
DEFAULT, FAST = "segment_decide/cpu_dinov2.yaml", ["SOLVER.BFLOAT16", "True"]
ROWS = {
    "`cpu_dinov2.yaml`": ("dinov2", DEFAULT, FAST),
    "The paper's networks": ("paper_networks", PAPER, []),
    "with the denoiser": (
        "denoised",
        PAPER,
        ["MODEL.PREPARATION", "['equalise', 'sharpen', 'denoise']"],
    ),
    "with no preparation": ("unprepared", PAPER, ["MODEL.PREPARATION", "[]"]),
    "`cpu.yaml`": ("cpu", OURS, []),
    "with Dice by image": ("by_image", OURS, BY_IMAGE),
    "and no sound crops": ("no_sound_crops", OURS, [*BY_IMAGE, "INPUT.SOUND_CROP_SHARE", "0"]),
    "CrackNet alone, Dice by image": ("cracknet", "segment_decide/cpu_cracknet.yaml", BY_IMAGE),
}
TRIALS = {
    title: Trial(
        f"segment_decide/{folder}", config, [f"datasets/{n}" for n in REAL], TESTS, (), more
    )
    for title, (folder, config, more) in ROWS.items()
}
FOUR = Trial(
    "segment_decide/four_classes",
    DEFAULT,
    [str(MADE / "generated")],
    {"photos": [str(MADE / "generated/test.json")]},
    overrides=[*FAST, "SOLVER.MAX_ITER", "250"],
)
DENOISER = Trial(
    "segment_decide/denoiser",
    "segment_decide/cpu_denoiser.yaml",
    [f"datasets/{name}" for name in REAL],
    {"photos": PHOTOS},
)
FILTERS = {
    "Gaussian": [
        lambda rgb, s=s: cv2.GaussianBlur(rgb, (0, 0), s) for s in (0.6, 0.8, 1, 1.3, 1.7)
    ],
    "Median": [lambda rgb, side=side: cv2.medianBlur(rgb, side) for side in (3, 5)],
    "Bilateral": [
        lambda rgb, colour=colour, space=space: cv2.bilateralFilter(rgb, 9, colour, space)
        for colour in (75, 110, 150, 200)
        for space in (1, 1.5, 2.5)
    ],
}


def labelled_photos(split):
    for name in REAL:
        for record in load_dataset(f"datasets/{name}/{split}.json", REAL):
            yield read_labelled_photo(record), label_map(record)


def write_set(path, pairs, class_names):
    def saved(number, rgb):
        write_jpeg(photo := path.with_suffix("") / f"{number}.jpg", rgb, quality=97)
        return photo

    if not path.exists():
        write_coco(path, ((saved(k, rgb), of) for k, (rgb, of) in enumerate(pairs)), class_names)


def sound_crops():
    for rgb, labels in labelled_photos("test"):
        if square := sound_square(labels, 0.5):
            x, y, side = square
            window = np.s_[y - side // 2 : y + side // 2, x - side // 2 : x + side // 2]
            yield np.ascontiguousarray(rgb[window]), labels[window]


def mean_psnr(clean, work):
    return np.mean([cv2.PSNR(rgb, work(noisy_copy(rgb, 25))) for rgb in clean])


def class_cells(scores, name):
    keys = f"class_{name}/accuracy", f"class_{name}/recall", f"class_{name}/IoU"
    return [f"{scores[key]:.3f}" for key in (*keys, f"verdict_{name}/F1")]


if __name__ == "__main__":
    args = arguments(__doc__)
    write_set(MADE / "sound/test.json", sound_crops(), REAL)
    noisy = ((noisy_copy(rgb, 25), labels) for rgb, labels in labelled_photos("test"))
    write_set(MADE / "noisy/test.json", noisy, REAL)
    for seed, (split, count) in enumerate({"train": 300, "val": 50, "test": 200}.items()):
        scenes = (road_scene(np.random.default_rng([seed, k]), (256, 256)) for k in range(count))
        write_set(MADE / f"generated/{split}.json", scenes, CLASS_NAMES)
    run_trials([*TRIALS.values(), FOUR, DENOISER], args)

    header = ["Pixel accuracy", "Recall", "IoU", "Verdict F1"]
    rows = [
        [
            *(title, name, *class_cells((scores := trial.scores())["photos"], name)),
            f"{scores['with sound crops'][f'verdict_{name}/F1']:.3f}",
            f"{scores['noisy'][f'class_{name}/IoU']:.3f}",
        ]
        for title, trial in TRIALS.items()
        for name in REAL
    ]
    print_table(["Model", "Class", *header, "Verdict F1 with sound crops", "IoU with noise"], rows)
    scores, names = TRIALS["`cpu_dinov2.yaml`"].scores()["with sound crops"], [*REAL, "sound"]
    rows = [[a, *(int(scores[f"confusion/{a} as {b}"]) for b in names)] for a in names]
    print_table(["True", *(f"Called {name}" for name in names)], rows)
    rows = [[name, *class_cells(FOUR.scores()["photos"], name)] for name in CLASS_NAMES]
    print_table(["Generated class", *header], rows)

    val, test = ([rgb for rgb, _ in labelled_photos(split)] for split in ("val", "test"))
    learned = DENOISER.scores()["photos"]
    ratios_db = {"None": learned["PSNR/noisy"]}
    for name, settings in FILTERS.items():
        ratios_db[name] = mean_psnr(test, max(settings, key=lambda work: mean_psnr(val, work)))
    ratios_db["`cpu_denoiser.yaml`"] = learned["PSNR/denoised"]
    print_table(["Filter", "PSNR, dB"], [[name, f"{db:.2f}"] for name, db in ratios_db.items()])
