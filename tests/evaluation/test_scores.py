import numpy as np
from pytest import approx

from crackkit.evaluation.scores import count_matches, pooled_scores
from crackkit.formats.labels import IGNORED
from tests.builders import bar


def scores(*pairs):
    return pooled_scores(count_matches(a.astype(np.uint8), b.astype(np.uint8)) for a, b in pairs)


def test_pixels_are_pooled_over_images():
    result = scores((bar(50), bar(100)), (bar(25), bar(0)), (bar(0), bar(0)))
    expected = {"precision": 2 / 3, "recall": 1 / 2, "F1": 4 / 7, "IoU": 2 / 5, "flagged": 1 / 2}
    assert {name: result[name] for name in expected} == approx(expected)


def test_centreline_iou_allows_four_pixels_and_any_width():
    line = bar(width=1)
    assert scores((np.roll(line, 4, axis=0), line))["clIoU"] == 1
    assert scores((np.roll(line, 5, axis=0), line))["clIoU"] == 0
    assert scores((bar(width=7), line))["clIoU"] == approx(1, abs=0.05)
    assert scores((bar(46, 1), line))["clIoU"] == 0.5


def test_ignored_pixels_do_not_count():
    true = np.where(bar(50), 1, bar(100) * IGNORED)
    assert scores((bar(100), true))["F1"] == 1
