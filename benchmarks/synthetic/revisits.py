"""A real photo as two visits would show it, with or without growth in between.

Each kind of growth takes a generator, a float32 RGB photo and its labelled mask. It returns None
if the photo has no room for it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree
from synthetic.overlapping import camera

from crackkit.datasets.synthetic.noise import blurred, direction_xy, smooth_noise, softened
from crackkit.measure.centrelines import find_centrelines
from crackkit.measure.polylines import Polylines
from crackkit.measure.strands import find_strands
from crackkit.registration.mapping import are_inside
from crackkit.structures.regions import find_regions

EXTENSION_PX, WIDENING_PX = 50, 1
_GAP_PX = 60  # of crack that is taken out beyond the new tip, so that it is a tip
_EDGE_PX = 45  # growth keeps this far from the photo's edge, which a revisit may lose
_WIDEST_TIP_PX = 12  # of the label; painting out anything wider replaces the surface too
_DRAWN_PX = 190


@dataclass
class Growth:
    """The surface at two visits, and points on the crack that grew."""

    before: np.ndarray
    after: np.ndarray
    course_xy: np.ndarray


def revisit(rng, surface, most_tilt_deg, least_zoom):
    """From another place, in other light, with another camera. Also the homography into it."""
    height, width = surface.shape[:2]
    zoom = np.exp(rng.uniform(np.log(least_zoom), 0))
    size_xy = round(width * zoom), round(height * zoom)
    angles_deg = rng.uniform(0, most_tilt_deg), rng.uniform(0, 360), rng.uniform(-8, 8)
    homography = camera(rng.uniform(0.46, 0.54, 2) * (width, height), size_xy, zoom, *angles_deg)
    light = 1 + 0.12 * smooth_noise(rng, (height, width), max(height, width) / 3)
    lit = (surface * (light[..., None] * rng.uniform(0.7, 1.1) / 255)).clip(0, 1)
    toned = lit ** float(np.exp(rng.uniform(-0.2, 0.2))) * np.float32(
        255 * rng.uniform(0.94, 1.06, 3)
    )
    soft = blurred(toned, rng.uniform(0.3, 0.8) / zoom)
    view = cv2.warpPerspective(soft, homography, size_xy, borderValue=cv2.mean(soft))
    return exposed(rng, view), homography


def exposed(rng, view):
    """With a sensor's noise, as uint8."""
    noise = rng.uniform(1, 3) * rng.standard_normal((*view.shape[:2], 1), np.float32)
    return np.rint(view + noise).clip(0, 255).astype(np.uint8)


def no_growth(rng, photo, mask):
    return Growth(photo, photo, np.empty((0, 2)))


def real_extension(rng, photo, mask):
    """A real crack, of which 50 px more is painted out for the first visit than for the second."""
    if not mask.any():
        return None
    courses = _courses(mask)
    *others, longest = np.argsort(courses.lengths)
    course = courses.taken(np.array([longest])).points[:: rng.choice([-1, 1])]
    course_xy = course[:, :2]
    is_clear = KDTree(courses.taken(np.array(others, int)).xy).query(course_xy)[0] > 15
    is_clear &= are_inside(course_xy, mask.shape, _EDGE_PX)
    is_clear &= course[:, 2] <= _WIDEST_TIP_PX / 2
    starts = range(80, len(course) - EXTENSION_PX - _GAP_PX // 2)
    if not (starts := [at for at in starts if is_clear[at - 10 : at + EXTENSION_PX + 10].all()]):
        return None
    start = rng.choice(starts)
    tip, end = start + EXTENSION_PX, start + EXTENSION_PX + _GAP_PX
    away_xy, nearest = _from_nearest(course_xy, mask.shape)
    distances_px = np.hypot(*away_xy)
    reach_px = float(np.percentile(course[start:end, 2], 90) + 4)
    cover = ((reach_px + 2 - distances_px) / 3).clip(0, 1) * (nearest < end)

    # The grain beside the crack takes its place, at the brightness of the surface round it.
    is_surface = np.dstack([np.float32(distances_px > reach_px)] * 3)
    level = softened(photo * is_surface, reach_px) / softened(is_surface, reach_px).clip(1e-3)
    aside_yx = (course_xy[tip] - course_xy[start]) * (1, -1)
    aside_yx = np.rint(aside_yx * (2 * reach_px + 14) / np.hypot(*aside_yx)).astype(int)
    patch = level + np.roll(photo - level, aside_yx, axis=(0, 1))
    before, after = (
        photo + (patch - photo) * np.float32(cover * (nearest >= first))[..., None]
        for first in (start, tip)
    )
    return Growth(before, after, course_xy[start - 40 : tip])


def real_widening(rng, photo, mask):
    """The two sides of every real crack, each moved half a pixel away from it."""
    if not mask.any():
        return None
    courses = _courses(mask)
    long = courses.taken(np.flatnonzero(courses.lengths >= min(60, courses.lengths.max())))
    away_xy, nearest = _from_nearest(long.xy, mask.shape)
    # Each side moves as a block, square to the crack's course and not to each of its kinks.
    normals_xy = (long.tangents(25)[:, ::-1] * (1, -1)).T[:, nearest]
    sides = np.sign((away_xy * normals_xy).sum(axis=0))
    moves_xy = normals_xy * sides * WIDENING_PX / 2
    x, y = np.float32(np.indices(mask.shape)[::-1] - moves_xy)
    after = cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return Growth(photo, after, long.taken(long.lengths.argmax()[None]).xy[::4])


def drawn_extension(rng, photo, mask):
    """A crack of 1 to 4 px is drawn beside the real ones, and then drawn 50 px longer."""
    return _drawn(rng, photo, mask, EXTENSION_PX, 0)


def drawn_widening(rng, photo, mask):
    """The same crack, drawn 1 px wider. The surface does not move, as when edges crumble."""
    return _drawn(rng, photo, mask, 0, WIDENING_PX)


def _courses(mask):
    """The strands of a labelled mask, with x, y and the label's radius each pixel along."""
    regions = find_regions(np.ascontiguousarray(mask))
    centrelines = find_centrelines(regions.picture(mask.shape), regions, regions.holes())
    order, counts = find_strands(centrelines)
    return Polylines(centrelines.lines.points[order], counts).resampled(1.0)


def _from_nearest(points_xy, shape):
    """Each pixel's (2, height, width) x and y from the nearest point, and that point's number."""
    numbers = np.full(shape, -1)
    x, y = np.rint(points_xy).clip(0, np.array(shape[::-1]) - 1).astype(int).T
    numbers[y, x] = np.arange(len(points_xy))
    nearest_yx = distance_transform_edt(numbers < 0, return_distances=False, return_indices=True)
    return (np.indices(shape) - nearest_yx)[::-1], numbers[*nearest_yx]


def _drawn(rng, photo, mask, longer_px, wider_px):
    room_px = cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 3)
    for _ in range(200):
        bends = sum(
            a * smooth_noise(rng, (1, _DRAWN_PX), px)[0] for a, px in ((0.3, 60), (0.35, 9))
        )
        course_xy = direction_xy(rng.uniform(0, 2 * np.pi) + bends).T.cumsum(axis=0)
        course_xy += rng.uniform(0, mask.shape[::-1])
        if are_inside(course_xy, mask.shape, _EDGE_PX).all():
            x, y = course_xy.astype(int).T
            if room_px[y, x].min() > 25:
                break
    else:
        return None
    width_px, floor = rng.uniform(1, 4), rng.uniform(0.1, 0.4)
    before = _with_crack(photo, course_xy[: _DRAWN_PX - longer_px], width_px, floor)
    return Growth(before, _with_crack(photo, course_xy, width_px + wider_px, floor), course_xy)


def _with_crack(photo, course_xy, width_px, floor):
    """`floor` is the brightness of its bottom, as a share of the surface's."""
    near = np.zeros(photo.shape[:2], np.uint8)
    y, x = np.nonzero(cv2.polylines(near, [np.int32(course_xy)], False, 1, 11))
    fine_xy = Polylines(course_xy, np.array([len(course_xy)])).resampled(0.2).xy
    cover = np.zeros(near.shape, np.float32)
    cover[y, x] = (width_px / 2 + 0.5 - KDTree(fine_xy).query(np.column_stack([x, y]))[0]).clip(
        0, 1
    )
    return photo * (1 - (1 - floor) * blurred(cover, 0.6)[..., None])
