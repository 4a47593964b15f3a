import numpy as np
import pytest

from crackkit.imaging.patches import CELL_PX, tiles_over
from crackkit.imaging.tiles import plan_tiles


def cells_of(tile):
    return [-(-(part.stop - part.start) // CELL_PX) for part in tile.kept]


@pytest.mark.parametrize("shape", [(2048, 2048), (3000, 4001), (700, 2500), (30, 5000)])
def test_each_wanted_pixel_is_answered_for_once_and_with_its_margin(shape):
    rng, answers, needs = np.random.default_rng(0), np.zeros(shape, "B"), np.zeros(shape, "B")
    for whole in plan_tiles(shape, 2048, 64, 32):
        wanted = rng.random(cells_of(whole)) < 0.01
        wanted[-1, -1] = wanted[0, 0] = True
        own = needs[whole.kept]
        own[:] = wanted.repeat(CELL_PX, 0).repeat(CELL_PX, 1)[: len(own), : own.shape[1]]
        for tile in tiles_over(wanted, whole, 64):
            answers[tile.kept] += 1
            for seen, kept, inner, most in zip(*vars(tile).values(), whole.seen, strict=True):
                assert (seen.start + inner.start, seen.start + inner.stop) == (
                    kept.start,
                    kept.stop,
                )
                assert most.start <= seen.start <= max(kept.start - 64, most.start)
                assert most.stop >= seen.stop >= min(kept.stop + 64, most.stop)
                assert seen.start % 32 == 0
    assert answers.max() == 1
    assert (answers >= needs).all()


def test_the_tiles_follow_what_is_wanted():
    (whole,) = plan_tiles((2048, 2048), 2048, 64, 32)
    wanted = np.zeros((32, 32), bool)
    assert tiles_over(wanted, whole, 64) == []
    assert tiles_over(~wanted, whole, 64) == [whole]
    wanted[10, 31] = True
    (tile,) = tiles_over(wanted, whole, 64)
    assert (tile.seen, tile.kept) == (np.s_[576:832, 1792:2048], np.s_[640:704, 1984:2048])
