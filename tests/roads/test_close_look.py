"""A made-up scene network takes what is dark for a pothole, but not near its picture's ends."""

import numpy as np
from pytest import approx

from crackkit.inference.scene import SceneNetwork, SceneSpec
from crackkit.inference.segmenter import Model, Segmenter
from crackkit.roads.close_look import looking_closer
from tests.builders import spec


def dark_in_the_middle(rgb):
    scores = np.zeros((3, len(rgb) // 2, rgb.shape[1] // 2), np.uint8)
    red = rgb[::2, ::2, 0]
    scores[2, 20:-20] = np.select([red < 50, red < 120], [255, 160])[20:-20]
    return scores


def test_a_pothole_on_a_border_is_found_in_both_top_views():
    road = np.full((560, 140, 3), 200, np.uint8)
    road[262:298, 50:90] = 100
    road[284:294, 58:82] = 0  # all that the network is sure of lies in the nearer view
    scene_spec = SceneSpec(("crack", "clutter", "pothole"), 14, 225, 0.15, (0.5,), 0.8, ())
    network = SceneNetwork(dark_in_the_middle, scene_spec)
    blank = Segmenter(lambda rgb: 0 * rgb[None, ..., 0], spec(), scene_network=network)
    model, far, near = Model(blank, "", ""), road[:280], road[280:]

    def pothole_px(rgb, ahead, behind):
        return np.count_nonzero(looking_closer(model, ahead, behind).segmenter(rgb))

    assert pothole_px(far, None, None) == 0
    areas_px = pothole_px(far, None, near[:70]), pothole_px(near, far[-70:], None)
    assert areas_px == approx((720, 720), rel=0.2)
