"""Both networks' training data from SDNET2018's whole photos, as COCO files."""

from pathlib import Path

import numpy as np

from crackkit.data.cracknet_sets import Pictures, photos_in, saved
from crackkit.data.mining import false_alarms, square_round
from crackkit.data.sdnet import cracked_tiles, halved, outlined
from crackkit.formats.coco import write_coco
from crackkit.inference.segmenter import Segmenter
from crackkit.io.read import read_photo

_SIDE_PX = 320
# By reduction: how many squares a photo gives round false alarms, and round cracks.
_SQUARES = {1: (5, 4), 2: (3, 4), 4: (3, 3), 8: (2, 1)}
_WHOLE_REDUCTION = 4


def prepare_sdnet_sets(open_dir: Path, out_dir: Path, segmenter: Segmenter) -> None:
    """Write squares for the fine network, and reduced whole photos for the scene network.

    Args:
        open_dir: Holds the open sets, as datasets/README.md lays them out.
        out_dir: Gets `sdnet_squares_train.json` and `sdnet_photos_train.json`, with their pictures.
        segmenter: Traces the cracks, and shows where the false alarms are.
    """
    rng, wholes = np.random.default_rng(0), []

    def squares() -> Pictures:
        for path in photos_in(open_dir / "sdnet/train/images"):
            rgb = read_photo(path)
            scores = segmenter.scores(rgb)[0][0]
            labels = outlined(scores, int(segmenter.spec.threshold * 255), cracked_tiles(path))
            for reduction, (alarm_count, crack_count) in _SQUARES.items():
                if reduction > 1:
                    rgb, labels = halved(rgb, labels)
                    scores = segmenter.score(rgb)[0]
                if reduction == _WHOLE_REDUCTION:
                    wholes.append((rgb, labels))
                chosen = list(false_alarms(scores * (labels == 0), _SIDE_PX, alarm_count))
                cracks = np.argwhere(labels == 1)
                for y, x in rng.choice(cracks, min(crack_count, len(cracks) // _SIDE_PX)):
                    chosen.append(square_round(y, x, _SIDE_PX, labels.shape))
                yield from ((rgb[square], labels[square]) for square in chosen)

    for name, pictures in (("sdnet_squares", squares()), ("sdnet_photos", iter(wholes))):
        write_coco(out_dir / f"{name}_train.json", saved(out_dir / name, pictures), ["crack"])
        print(f"Wrote {out_dir / name}_train.json")
