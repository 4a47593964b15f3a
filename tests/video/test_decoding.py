from datetime import UTC, datetime

import av
import numpy as np
import pytest
from pytest import approx

from crackkit import CrackkitError
from crackkit.video.decoding import read_facts, read_frames
from crackkit.video.frames import frame_name, timecode
from tests.video.clips import pan, texture, write_video

VIEWS = pan(texture(48, 200), range(100), width=64)


def times(path, start_s=0):
    return [frame.time_s for frame in read_frames(path, start_s)]


@pytest.mark.parametrize(
    ("rotation", "shape", "corner"),
    [
        (0, (48, 64), (0, 0)),
        (90, (64, 48), (-1, 0)),
        (180, (48, 64), (-1, -1)),
        (-90, (64, 48), (0, -1)),
    ],
)
def test_a_frame_is_upright_and_has_its_colours(tmp_path, rotation, shape, corner):
    stored = np.full((48, 64, 3), 200, np.uint8)
    stored[:16, :16] = (220, 30, 30)
    (frame,) = read_frames(write_video(tmp_path / "a.mov", [stored], rotation=rotation))
    assert frame.shape == frame.grey().shape == shape
    assert frame.rgb()[corner].tolist() == approx([220, 30, 30], abs=5)
    assert frame.luma().shape == shape
    assert frame.luma()[corner] == approx(16 + 87 * 219 / 255, abs=5)
    assert frame.grey(32).shape == (shape[0] // 2, shape[1] // 2)
    assert frame.grey(32)[corner] == approx(87, abs=5)


def test_an_hdr_video_gets_the_greys_of_srgb(tmp_path):
    stored = np.full((48, 64, 3), 191, np.uint8)  # HLG's reference white is at 75%
    stored[:16] = 97  # and 18% grey at 38%
    path = write_video(tmp_path / "a.mov", [stored], **{"x264-params": "transfer=arib-std-b67"})
    assert next(read_frames(path)).rgb()[[0, -1], 0, 1].tolist() == approx([118, 255], abs=4)


def test_wide_pixels_are_made_square(tmp_path):
    path = write_video(tmp_path / "a.mp4", VIEWS[:1], aspect=1.5)
    assert next(read_frames(path)).rgb().shape == (48, 96, 3)


def test_only_one_field_of_an_interlaced_frame_is_shown(tmp_path):
    combed = np.full((48, 64, 3), 200, np.uint8)
    combed[::2, 20:24] = combed[1::2, 40:44] = 20
    path = write_video(tmp_path / "a.mts", [combed] * 50, flags="+ildct+ilme")
    grey = next(read_frames(path)).grey()
    assert grey[:, 21].max() < 60
    assert grey[:, 41].min() > 160


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "10:30 über%d.MOV"])
def test_times_start_at_zero_and_seeking_gives_the_same_frames(tmp_path, name):
    path = write_video(tmp_path / name, VIEWS, 25, bf="0" if "avi" in name else "2")
    whole = list(read_frames(path))
    assert [frame.time_s for frame in whole] == approx(np.arange(100) / 25)
    assert times(path, whole[63].time_s) == [frame.time_s for frame in whole[63:]]
    assert (next(read_frames(path, whole[63].time_s)).rgb() == whole[63].rgb()).all()
    assert 1.5 <= next(read_frames(path, whole[63].time_s, is_rough=True)).time_s <= 2.52
    assert not any(frame.lost_from_s is not None for frame in whole)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_video_gives_its_frames_and_then_says_so(tmp_path, name):
    path = write_video(tmp_path / name, VIEWS, 25)
    with av.open(path) as container:
        cut = next(p.pos for k, p in enumerate(container.demux()) if k == 50) + 20
    path.write_bytes(path.read_bytes()[:cut])
    read = []
    with pytest.raises(CrackkitError, match=r"is cut off after 0:02\.0 of 0:04\.0"):
        read.extend(read_frames(path))
    assert len(read) == 50


def test_frames_that_depend_on_damaged_ones_are_left_out(tmp_path):
    path = write_video(tmp_path / "a.mp4", VIEWS, 25)
    with av.open(path) as container:
        start, size = next((p.pos, p.size) for k, p in enumerate(container.demux()) if k == 43)
    content = path.read_bytes()
    path.write_bytes(content[:start] + bytes(size) + content[start + size :])
    frames = list(read_frames(path))
    assert [round(25 * frame.time_s) for frame in frames] == [*range(43), *range(50, 100)]
    assert [(f.lost_from_s, f.time_s) for f in frames if f.lost_from_s] == [approx((1.68, 2))]


@pytest.mark.parametrize("content", [b"", b"text", b"ffconcat version 1.0\nfile other.mp4\n"])
def test_what_is_no_video_is_refused_and_no_other_file_is_opened(tmp_path, content):
    write_video(tmp_path / "other.mp4", VIEWS[:2])
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(CrackkitError, match=r"a\.mp4 cannot be read \(it is no video"):
        read_facts(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("metadata", "minute", "second"),
    [
        ({}, 30, 10),
        ({"com.android.version": "14"}, 30, 8),
        ({"com.apple.quicktime.creationdate": "2024-05-01T12:29:00+0200"}, 29, 0),
    ],
)
def test_the_start_is_read_as_each_maker_writes_it(tmp_path, metadata, minute, second):
    metadata = {"creation_time": "2024-05-01T10:30:10Z"} | metadata
    facts = read_facts(write_video(tmp_path / "a.mp4", VIEWS[:50], 25, metadata=metadata))
    assert facts.started == datetime(2024, 5, 1, 10, minute, second, tzinfo=UTC)


def test_times_are_spelled_without_a_sixtieth_second():
    assert [timecode(s) for s in (0, 59.97, 3605.2)] == ["0:00.0", "1:00.0", "1:00:05.2"]
    assert frame_name("a.mp4", 3659.9996) == "a.mp4/01-01-00.000.jpg"
