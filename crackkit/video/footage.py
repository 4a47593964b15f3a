"""What is known of a run's photos and videos before any frame is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from crackkit.errors import CrackkitError
from crackkit.io.names import some_of
from crackkit.video.chainages import ChainageTable
from crackkit.video.decoding import VideoFacts, read_facts
from crackkit.video.frames import Frame
from crackkit.video.gpx import read_gpx
from crackkit.video.options import VideoOptions, is_video
from crackkit.video.places import clock_s, place_photos
from crackkit.video.route import Route, clock_remedy, find_route
from crackkit.video.track import Track

_LIVE_PHOTO_S = 4.0  # an iPhone keeps three seconds of video beside each photo


@dataclass(frozen=True)
class Video:
    """A video that can be opened."""

    path: Path
    facts: VideoFacts
    route: Route


@dataclass
class Footage:
    """A run's photos and videos.

    Attributes:
        photos: Their places, in the order of the route.
        videos: By name.
        errors: By name, why each of the other videos cannot be read.
        notes: What the user should know, besides the videos' own notes.
    """

    photos: list[Frame] = field(default_factory=list)
    videos: dict[str, Video] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_footage(paths: Mapping[str, Path], options: VideoOptions) -> Footage:
    """Read the times and positions of photos and videos, given by name.

    Raises:
        CrackkitError: If the track or the table cannot be read, or is for none of them.
    """
    footage, offset_s = Footage(), options.gpx_offset_s or 0
    videos = {name: path for name, path in paths.items() if is_video(path)}
    photos = {name: path for name, path in paths.items() if name not in videos}
    table = ChainageTable(Path(options.chainages)) if options.chainages else None
    of_photos, of_videos = (table.of_photos(photos), table.of_videos(videos)) if table else ({}, {})
    if table and not (of_photos or of_videos):
        raise CrackkitError(
            f"{table.path} has no row for any of these, such as {next(iter(paths))}. Name photos "
            "in the column image; for a video, give time_s."
        )
    given = None
    if options.gpx:
        track, is_whole = read_gpx(gpx := Path(options.gpx))
        given = gpx, track
        footage.notes += [f"{gpx} is cut off. The points before the break count."] * (not is_whole)

    stills = {path.with_suffix("") for path in photos.values()}
    for name, path in videos.items():
        try:
            facts = read_facts(path)
            if path.with_suffix("") in stills and facts.duration_s < _LIVE_PHOTO_S:
                footage.notes.append(f"{name} is passed over, as the moving part of a Live Photo.")
                continue
            route = find_route(path, facts, of_videos.get(name, ()), given, options.gpx_offset_s)
            footage.videos[name] = Video(path, facts, route)
        except CrackkitError as error:
            footage.errors[name] = str(error)
    footage.photos = place_photos(photos, of_photos, given and given[1], offset_s)

    listed = of_photos.keys() | of_videos.keys()
    if table and (rowless := [name for name in (*photos, *footage.videos) if name not in listed]):
        footage.notes.append(f"{table.path.name} has no row for {some_of(rowless)}.")
    if given:
        _check_clocks(footage, photos, *given, offset_s)
    return footage


def _check_clocks(
    footage: Footage, photos: Mapping[str, Path], gpx: Path, track: Track, offset_s: float
) -> None:
    """Refuse a track that places nothing, and note the photos that it does not place."""
    times = {name: clock_s(path) for name, path in photos.items()}
    off_track = [n for n, s in times.items() if s is None or not track.position(s + offset_s)]
    videos = footage.videos.values()
    if len(off_track) < len(photos) or any(video.route.track is track for video in videos):
        if off_track:
            footage.notes.append(f"{gpx.name} has no position at the time of {some_of(off_track)}.")
        return
    clocks = (video.facts.started for video in videos)
    starts = [*times.values(), *(clock.timestamp() if clock else None for clock in clocks)]
    if known := [start for start in starts if start is not None]:
        raise CrackkitError(clock_remedy(gpx, track, min(known), offset_s))
    if starts:
        raise CrackkitError(
            f"{gpx.name} cannot place footage that does not say when it was taken. For a video, "
            "give --gpx-offset-s: how far into the track it starts. For photos, use --chainages."
        )
