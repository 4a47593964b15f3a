"""A real photo as two visits would show it, with or without growth in between."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from synthetic.overlapping import camera

from crackkit.datasets.synthetic.noise import blurred, direction_xy, smooth_noise
from crackkit.measure.centrelines import find_centrelines
from crackkit.measure.polylines import Polylines
from crackkit.measure.strands import find_strands
from crackkit.structures.regions import find_regions

EXTENSION_PX, WIDENING_PX = 50, 1
_GAP_PX = 60  # of crack that is taken out beyond the new tip, so that it is a tip
_EDGE_PX = 45  # growth keeps this far from the photo's edge, which a revisit may lose


@dataclass
class Growth:
    """The surface at two visits, as float32 RGB; and points on the crack that grew."""

    before: np.ndarray
    after: np.ndarray
    course_xy: np.ndarray


def revisit(rng, surface, most_tilt_deg, least_zoom):
    """From another place, in other light, with another camera. Also the homography into it."""
    height, width = surface.shape[:2]
    zoom = np.exp(rng.uniform(np.log(least_zoom), 0))
    size_xy = round(width * zoom), round(height * zoom)
    tilt = rng.uniform(0, most_tilt_deg), rng.uniform(0, 360)
    middle_xy = np.array([width, height]) * rng.uniform(0.46, 0.54, 2)
    homography = camera(middle_xy, size_xy, zoom, *tilt, rng.uniform(-8, 8))
    light = 1 + 0.12 * smooth_noise(rng, (height, width), max(height, width) / 3)
    lit = 255 * (surface * light[..., None] * rng.uniform(0.7, 1.1) / 255).clip(0, 1) ** np.exp(
        rng.uniform(-0.2, 0.2)
    )
    soft = blurred(lit * rng.uniform(0.94, 1.06, 3), rng.uniform(0.3, 0.8) / zoom)
    beyond = tuple(soft.mean(axis=(0, 1)))
    return exposed(
        rng, cv2.warpPerspective(soft, homography, size_xy, borderValue=beyond)
    ), homography


def exposed(rng, view):
    """With a sensor's noise, as uint8."""
    noise = rng.uniform(1, 3) * rng.standard_normal((*view.shape[:2], 1))
    return np.rint(view + noise).clip(0, 255).astype(np.uint8)


def no_growth(rng, photo, mask):
    return Growth(photo, photo, np.empty((0, 2)))


def _courses(mask):
    """The strands of a labelled mask, with x, y and the label's radius each pixel along."""
    regions = find_regions(np.ascontiguousarray(mask))
    centrelines = find_centrelines(regions.picture(mask.shape), regions, regions.holes())
    order, counts = find_strands(centrelines)
    return Polylines(centrelines.lines.points[order], counts).resampled(1.0)


def real_extension(rng, photo, mask):
    """A real crack, of which 50 px more is painted out for the first visit than for the second."""
    if not mask.any():
        return None
    courses = _courses(mask)
    longest = courses.taken(courses.lengths.argmax()[None]).points[:: rng.choice([-1, 1])]
    inside = (
        (longest[:, :2] > _EDGE_PX) & (longest[:, :2] < np.array(photo.shape[1::-1]) - _EDGE_PX)
    ).all(axis=1)
    others = KDTree(courses.taken(np.argsort(courses.lengths)[:-1]).xy)
    is_clear = inside & (others.query(longest[:, :2])[0] > 15)
    last = len(longest) - EXTENSION_PX - _GAP_PX // 2
    starts = [at for at in range(80, last) if is_clear[at - 10 : at + EXTENSION_PX + 10].all()]
    if not starts:
        return None
    start = rng.choice(starts)
    tip, end = start + EXTENSION_PX, start + EXTENSION_PX + _GAP_PX
    rows, columns = np.indices(photo.shape[:2])
    distances, nearest = KDTree(longest[:, :2]).query(
        np.dstack([columns, rows]), distance_upper_bound=60
    )
    reach_px = np.percentile(longest[start:end, 2], 90) + 4
    cover = ((reach_px + 2 - distances) / 3).clip(0, 1) * (nearest < end)
    # The surface beside the crack takes its place, at the brightness of the surface round it.
    aside_xy = (longest[tip, :2] - longest[start, :2])[::-1] * (1, -1)
    aside_xy *= (2 * reach_px + 14) / np.hypot(*aside_xy)
    patch = np.roll(photo, np.rint(aside_xy[::-1]).astype(int), axis=(0, 1))
    is_surface = (distances > reach_px).astype(np.float32)[..., None].repeat(3, axis=2)
    level = blurred(photo * is_surface, reach_px) / blurred(is_surface, reach_px).clip(1e-3)
    patch += level - np.roll(level, np.rint(aside_xy[::-1]).astype(int), axis=(0, 1))
    before, after = (
        photo + (patch - photo) * (cover * (nearest >= first))[..., None].astype(np.float32)
        for first in (start, tip)
    )
    return Growth(before, after, longest[start - 40 : tip, :2])


def real_widening(rng, photo, mask):
    """The two sides of every real crack, each moved half a pixel away from it."""
    if not mask.any():
        return None
    courses = _courses(mask)
    rows, columns = np.indices(photo.shape[:2])
    pixels_xy = np.dstack([columns, rows]).astype(float)
    long = courses.taken(np.flatnonzero(courses.lengths >= min(60, courses.lengths.max())))
    long = long.resampled(0.25)
    away_xy = pixels_xy - long.xy[KDTree(long.xy).query(pixels_xy, eps=0.02)[1]]
    distances = np.hypot(*np.moveaxis(away_xy, 2, 0))[..., None]
    from_xy = pixels_xy - away_xy * np.minimum(WIDENING_PX / 2 / distances.clip(1e-6), 1)
    after = cv2.remap(
        photo, from_xy.astype(np.float32), None, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT
    )
    return Growth(photo, after, long.taken(long.lengths.argmax()[None]).xy[::4])


def drawn_extension(rng, photo, mask):
    """A crack of 1 to 4 px is drawn on a real surface, and then drawn 50 px longer."""
    course_xy, width_px, floor = _drawn_crack(rng, photo.shape)
    lengths = len(course_xy) - EXTENSION_PX, len(course_xy)
    before, after = (_with_crack(photo, course_xy[:n], width_px, floor) for n in lengths)
    return Growth(before, after, course_xy)


def drawn_widening(rng, photo, mask):
    """The same crack, drawn 1 px wider. The surface does not move, as when edges crumble."""
    course_xy, width_px, floor = _drawn_crack(rng, photo.shape)
    before, after = (_with_crack(photo, course_xy, width_px + w, floor) for w in (0, WIDENING_PX))
    return Growth(before, after, course_xy)


def _drawn_crack(rng, shape):
    """Its course in steps of a pixel, its width, and its floor as a share of the surface."""
    steps = int(0.6 * min(shape[:2]))
    wander = sum(a * smooth_noise(rng, (1, steps), grain)[0] for a, grain in ((0.3, 60), (0.35, 9)))
    course_xy = direction_xy(rng.uniform(0, 2 * np.pi) + wander).T.cumsum(axis=0)
    course_xy += np.array(shape[1::-1]) / 2 - (course_xy.min(axis=0) + course_xy.max(axis=0)) / 2
    return course_xy, rng.uniform(1, 4), rng.uniform(0.1, 0.4)


def _with_crack(photo, course_xy, width_px, floor):
    fine = Polylines(course_xy, np.array([len(course_xy)])).resampled(0.2).xy
    pixels_xy = np.dstack(np.indices(photo.shape[:2])[::-1])
    distances = KDTree(fine).query(pixels_xy, distance_upper_bound=5)[0]
    cover = blurred((width_px / 2 + 0.5 - distances).clip(0, 1).astype(np.float32), 0.6)
    return photo * (1 - (1 - floor) * cover[..., None])
