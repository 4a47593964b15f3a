import numpy as np
from pytest import approx

from crackkit.roads.chainage import chainages
from crackkit.roads.layout import RouteLine
from crackkit.roads.plane import RoadPlane
from crackkit.roads.view import RoadView
from crackkit.video.frames import Frame

NAN = float("nan")
# From above, it shows 5 m of road.
VIEW = RoadView(
    plane=RoadPlane.of_camera((500, 350), 100, 90),
    width_m=3.5,
    near_m=0,
    end_m=5,
    sides=None,
    length_source="travel",
)


def placed(distances_m, steps_m, source="gps"):
    frames = [
        Frame(f"a.mp4/{k}", "a.mp4", distance_m=m, distance_source=source)
        for k, m in enumerate(distances_m)
    ]
    return chainages(frames, np.array([NAN, *steps_m]), 1, VIEW)


def test_matches_give_the_steps_and_rough_positions_their_scale():
    rng = np.random.default_rng(0)
    ways_m = np.append(0, np.cumsum(rng.uniform(2, 3, 200)))
    result = placed(ways_m + rng.normal(0, 0.4, 201), np.diff(ways_m) / 1.5)
    assert result.stretch == approx(1.5, rel=0.01)
    assert np.diff(result.ways_m) == approx(np.diff(ways_m), rel=0.01)


def test_a_false_match_gives_way_to_the_positions():
    assert placed([0, 3, 43, 46], [3, 2, NAN]).ways_m == approx([0, 3, 43, 46])
    # As when a path's joints are matched to the wrong ones.
    assert placed([0, 2.4, 4.8], [0.6, 2.2]).ways_m == approx([0, 2.4, 4.6])


def test_a_gap_in_a_bend_loses_no_road_and_one_that_was_not_followed_keeps_its_length():
    assert placed([0, None, None, 5], [3, 3, 3]).ways_m == approx([0, 3, 6, 9])
    result = placed([0, None, None, 50], [3, NAN, 3])
    assert (result.ways_m.tolist(), result.lost) == (approx([0, 3, 47, 50]), ["a.mp4/2"])


def test_a_table_places_each_run_of_frames_and_matches_space_them():
    result = placed([100, 103, 106, 900], [2, 4, NAN], "chainage")
    assert result.ways_m == approx([100.33, 102.33, 106.33, 900], abs=0.01)


def test_a_second_video_goes_on_from_the_first_by_their_positions():
    frames = [
        Frame(
            f"{video}/{m}",
            video,
            position=(north_m / 111_195, 1),
            distance_m=m,
            distance_source="gps",
        )
        for video, m, north_m in (("a", 0, 0), ("a", 3, 3), ("b", 0, 103), ("b", 3, 106))
    ]
    assert chainages(frames, np.full(4, NAN), 1, VIEW).ways_m == approx([0, 3, 103, 106], rel=0.01)


def test_the_route_runs_on_past_its_last_frame_across_the_date_line_but_not_through_a_gap():
    route = RouteLine(
        [[0, 10, 179.9], [10, None, None], [20, 10.2, 179.9998], [30, 10.3, 179.9999]]
    )
    assert route.at(5) is None
    assert route.at(25) == approx((10.25, 179.99985), abs=1e-9)
    assert route.at(50) == approx((10.5, -179.9999), abs=1e-9)
