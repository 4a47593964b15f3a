"""Time measuring beside scikit-image's skeletonize and SciPy's distance transform."""

import cv2
import numpy as np
from common import median_seconds, print_table
from scipy.ndimage import distance_transform_edt
from scipy.spatial import Voronoi
from skimage.morphology import skeletonize

from crackkit.measure import measure_mask

SHAPE = (4000, 6000)


def sparse(rng):
    mask = np.zeros(SHAPE, np.uint8)
    for width_px in (3, 5, 8, 12, 20):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.5, 300)
        path = 12 * np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(axis=0)
        path += rng.uniform(0.3, 0.7, 2) * SHAPE[::-1] - path[150]
        cv2.polylines(mask, [path.astype(np.int32)], False, 1, width_px)
    return mask > 0


def pattern(rng):
    """Cells about 100 px across."""
    mask = np.zeros(SHAPE, np.uint8)
    cells = Voronoi(rng.uniform(-0.05, 1.05, (2900, 2)) * SHAPE[::-1])
    for ridge in cells.ridge_vertices:
        if -1 not in ridge:
            ends = cells.vertices[ridge].clip(-1e5, 1e5).astype(np.int32)
            cv2.polylines(mask, [ends], False, 1, int(rng.integers(2, 8)))
    return mask > 0


def row(title, mask, with_peer):
    ours_s = median_seconds(lambda: measure_mask(mask, mm_per_px=0.1))
    figures = [title, f"{mask.size / 1e6:.0f}", f"{mask.mean():.1%}", f"{ours_s:.2f}"]
    if not with_peer:
        return [*figures, "", ""]
    peer_s = median_seconds(lambda: distance_transform_edt(mask)[skeletonize(mask)])
    return [*figures, f"{peer_s:.2f}", f"{peer_s / ours_s:.1f}x"]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    one_pixel = np.zeros(SHAPE, bool)
    one_pixel[5, 5] = True
    rows = [
        row("sparse", sparse(rng), True),
        row("pattern-cracked", pattern(rng), True),
        row("empty", np.zeros(SHAPE, bool), False),
        row("one pixel", one_pixel, False),
        row("full", np.ones(SHAPE, bool), False),
        row("10% noise", rng.random((1000, 1000)) < 0.1, False),
        row("50% noise", rng.random((1000, 1000)) < 0.5, False),
    ]
    print_table(["Mask", "Megapixels", "Defect", "crackkit, s", "Peer, s", "Speed-up"], rows)
