import numpy as np
from pytest import approx

import crackkit
from tests.builders import DARKNESS_MODEL
from tests.video.clips import pan, texture, write_video


def test_a_pan_over_a_repeating_wall_counts_its_crack_once(tmp_path):
    wall = np.tile(texture(240, 48), (1, 15, 1))
    wall[118:124, 60:660] = 30
    video = write_video(tmp_path / "wall.mp4", pan(wall, range(0, 400, 10), width=320))
    cracks = crackkit.inspect(video, tmp_path / "out", model=DARKNESS_MODEL).cracks
    assert sum(crack.length_px for crack in cracks) > 900
    assert sum(crack.unique_length_px for crack in cracks) == approx(600, rel=0.03)
