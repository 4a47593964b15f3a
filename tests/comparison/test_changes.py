import cv2
import numpy as np
import pytest
from pytest import approx

import crackkit
from crackkit.comparison.cuts import OFFSETS
from crackkit.comparison.stretches import SWITCH_COST, _is_absent, _Lines, best_runs
from crackkit.measure.polylines import Polylines
from tests.comparison.visits import changes, cracked, seen_again, survey, wall

WALL = wall()


def test_a_crack_seen_from_elsewhere_in_other_light_is_unchanged(tmp_path):
    (crack,) = changes(tmp_path, cracked(WALL), seen_again(cracked(WALL), 10, 0.8))
    assert (crack.change, crack.before_defect_id, crack.after_defect_id) == ("unchanged", 1, 1)
    assert crack.length_change_px == 0
    assert crack.width_change_px == approx(0, abs=0.15)
    assert crack.compared_percent > 90


@pytest.mark.parametrize("is_detected", [True, False])
def test_an_extension_is_measured_though_the_model_miss_it(tmp_path, is_detected):
    longer = cracked(cracked(WALL), 240, 290, is_detected=is_detected)
    (crack,) = changes(tmp_path, cracked(WALL), seen_again(longer), mm_per_px=0.5)
    assert (crack.change, crack.remark) == ("grown", "longer")
    assert crack.length_change_px == approx(50, abs=5)
    # The earlier visit's scale is carried over.
    assert crack.length_change_mm == approx(25, abs=2.5)


@pytest.mark.parametrize(("length_px", "change"), [(45, "unchanged"), (90, "grown")])
def test_a_stubby_dark_patch_at_a_cracks_end_is_no_extension(tmp_path, length_px, change):
    before = cracked(WALL, width=18)
    (crack,) = changes(tmp_path, before, cracked(before, 240, 240 + length_px, width=18))
    assert crack.change == change


def test_a_crack_whose_edges_crumble_has_widened(tmp_path):
    (crack,) = changes(tmp_path, cracked(WALL), seen_again(cracked(WALL, width=4)))
    assert (crack.change, crack.remark) == ("grown", "wider")
    assert crack.width_change_px == approx(1, abs=0.15)


def test_a_wide_crack_whose_sides_move_apart_has_widened(tmp_path):
    apart = np.vstack([WALL[:120], WALL[119:-1]])
    (crack,) = changes(tmp_path, cracked(WALL, width=12), cracked(apart, y=120.5, width=13))
    assert crack.change == "grown"
    assert crack.width_change_px == approx(1, abs=0.15)


@pytest.mark.parametrize("right", [140, 390])
def test_a_wide_crack_that_shows_more_of_its_wall_has_not_widened(tmp_path, right):
    """Its sides stay where they are, whether that part is all of its outline or a piece."""
    before = cracked(WALL, 10, right, width=20)
    after = cracked(cracked(WALL, 10, min(right, 200), width=23), 200, right, width=20)
    (crack,) = changes(tmp_path, before, after)
    assert crack.change == "unchanged"


def test_a_crack_that_is_only_darker_has_not_widened(tmp_path):
    dusty = (cracked(WALL) * 4 + WALL) / 5
    (crack,) = changes(tmp_path, dusty, seen_again(cracked(WALL)))
    assert crack.change == "unchanged"


def test_a_new_crack_that_has_pushed_its_sides_far_apart_is_new(tmp_path):
    rows, columns = np.indices(WALL.shape[:2], np.float32)
    moves = 7 * np.sign(rows - 120) * np.exp(-(((rows - 120) / 60) ** 2)) * (columns < 130)
    apart = cv2.remap(WALL, columns, rows - moves, cv2.INTER_LINEAR)
    (crack,) = changes(tmp_path, WALL, cracked(apart, 0, 130, width=14))
    assert (crack.change, crack.length_change_px) == ("new", approx(130, rel=0.15))


def test_new_and_gone_cracks(tmp_path):
    new, gone = changes(tmp_path, cracked(WALL, y=70), seen_again(cracked(WALL, y=180)))
    assert (new.change, new.crack_id, new.before_defect_id) == ("new", 2, None)
    assert (gone.change, gone.crack_id, gone.after_defect_id) == ("gone", 1, None)
    assert (new.length_change_px, gone.length_change_px) == approx((180, -180), abs=9)


def test_what_the_model_missed_before_is_not_growth(tmp_path):
    partly = cracked(cracked(WALL, right=150), left=150, is_detected=False)
    before = cracked(partly, y=190, is_detected=False)
    rows = changes(tmp_path, before, seen_again(cracked(cracked(WALL), y=190)))
    assert [(row.change, row.remark) for row in rows] == [
        ("unchanged", None),
        ("unchanged", "the earlier survey missed it"),
    ]


def test_what_lay_outside_the_earlier_view_is_not_growth(tmp_path):
    photo = cracked(cracked(WALL, right=380), 300, 380, y=200)
    cut_off, outside = changes(tmp_path, photo[:, :260], photo)
    assert (cut_off.change, cut_off.length_change_px) == ("unchanged", 0)
    assert cut_off.compared_percent == approx(60, abs=5)
    assert (outside.change, outside.length_change_px) == ("not_compared", None)


@pytest.mark.parametrize("hidden_by", ["card", "leaves", "blur"])
def test_what_could_not_be_seen_before_is_not_growth(tmp_path, hidden_by):
    photo, part = cracked(WALL, right=300, width=2), np.s_[80:160, 200:330]
    before = photo.copy()
    covers = {
        "card": photo * 0 + 200,
        "leaves": wall(1),
        "blur": cv2.GaussianBlur(photo, (0, 0), 4),
    }
    before[part] = covers[hidden_by][part]
    (crack,) = changes(tmp_path, before, seen_again(photo))
    assert (crack.change, crack.length_change_px) == ("unchanged", 0)


@pytest.mark.parametrize(("beside", "is_new"), [(0.1, True), (0.5, False)])
def test_a_faint_line_beside_a_far_bolder_one_is_not_judged(beside, is_new):
    rims, texture = np.full((2, 20), beside), np.full(20, 0.01)
    bare = _Lines(np.zeros((20, len(OFFSETS))), np.zeros(20), rims, texture)
    line = _Lines(bare.depths + 0.06 * (OFFSETS == 0), np.full(20, 0.03), rims, texture)
    assert _is_absent(line, bare, slice(20), depth=0.06, noise=0.01) is is_new


def test_corrections_count(tmp_path):
    before = survey(tmp_path / "before", cracked(WALL, y=60))
    after = survey(tmp_path / "after", cracked(cracked(WALL, right=310, y=60), y=190))
    earlier, later = crackkit.open_survey(before), crackkit.open_survey(after)

    def verdicts():
        return [
            (c.change, c.remark) for c in crackkit.compare(before, after, tmp_path / "c").changes
        ]

    assert verdicts() == [("grown", "longer"), ("new", None)]
    later.reject("0.png", 2)
    later.trim("0.png", 1, [(240, 30), (330, 30), (330, 90), (240, 90)])
    assert verdicts() == [("unchanged", None)]
    later.undo()
    earlier.exclude("0.png", [(240, 30), (330, 30), (330, 90), (240, 90)])
    assert verdicts() == [("unchanged", None)]
    earlier.set_gauge("0.png", 1, 0.2)
    later.set_gauge("0.png", 1, 0.35)
    assert verdicts() == [("grown", "wider; the width is by gauge")]


def test_a_crack_that_a_person_drew_before_is_not_new(tmp_path):
    before, after = survey(tmp_path / "before", WALL), survey(tmp_path / "after", cracked(WALL))
    crackkit.open_survey(before).add_defect("0.png", cracked(WALL)[..., 0] < 128)
    (crack,) = crackkit.compare(before, after, tmp_path / "changes").changes
    assert (crack.before_defect_id, crack.after_defect_id, crack.change) == (1, 1, "not_compared")


def test_the_best_runs_beat_every_other_marking():
    rng = np.random.default_rng(0)
    markings = (np.arange(2**10)[:, None] >> np.arange(10) & 1).astype(bool)

    def worth(marked, scores):
        switches = np.diff(marked, axis=-1, prepend=False, append=False).sum(axis=-1)
        return marked @ scores - SWITCH_COST * switches

    for scores in rng.normal(0, 2, (30, 2, 10)):
        marked = best_runs(Polylines(np.zeros((20, 2)), np.array([10, 10])), scores.ravel())
        for own, its_scores in zip(marked.reshape(2, 10), scores, strict=True):
            assert worth(own, its_scores) == approx(worth(markings, its_scores).max())
