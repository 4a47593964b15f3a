"""Laying a whole group of photos into the plane of its surface, if it has one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crackkit.overlaps.routes import Network
from crackkit.registration import Registration
from crackkit.registration.mapping import points_over, projected, zooms
from crackkit.store.database import Database
from crackkit.structures.scale import Scale

MOST_PHOTOS = 300

_MOST_FORESHORTENING = 4  # within one photo. A bend in the surface shows as ever more of it.
_LEVEL_PRIOR = 0.2  # of a photo's side: photos closer together than that say little of the tilt
_MOST_MISFIT = 0.03  # of a photo's diagonal, where two routes to it meet


@dataclass(frozen=True)
class Plane:
    """A group's photos, as one of them sees the surface.

    Attributes:
        homographies: By name, from each photo's pixels to the plane, which is no mirror image.
        frames: By name, each photo's four corners in the plane, in order round it.
        is_in_mm: Whether the plane is in millimetres, or else in that one photo's pixels.
    """

    homographies: dict[str, np.ndarray]
    frames: dict[str, np.ndarray]
    is_in_mm: bool


def plane_of(database: Database, group: str) -> Plane | None:
    """None if the group is not flat, has too many photos, or has only copies of one."""
    members = sorted(database.overlaps.members(group), key=database.position)
    if len(members) > MOST_PHOTOS:
        return None
    network = Network(database.overlaps)
    links = {name: network.registrations(name) for name in members}
    if all((step.homography == np.eye(3)).all() for own in links.values() for step in own.values()):
        return None
    shapes = {name: next(iter(own.values())).first_shape for name, own in links.items()}
    scales = {name: scale for name in members if (scale := database.own_scale(name))}

    variances, parents = _surest_routes(links)

    def merit(k: int) -> tuple[float, float]:
        scale = scales.get(members[k])
        return round(scale.relative_uncertainty, 2) if scale else math.inf, variances[k].sum()

    root = min(range(len(members)), key=merit)
    middle = members[root]
    homographies = {middle: _unmirrored(scales[middle], shapes[middle]) if scales else np.eye(3)}
    for k in variances[root].argsort()[1:]:
        name, parent = members[k], members[parents[root, k]]
        homographies[name] = homographies[parent] @ links[name][parent].homography
    if len(scales) > 1 and not scales[middle].homography[2, :2].any():
        level = _levelling(homographies, scales, shapes, middle)
        homographies = {name: level @ own for name, own in homographies.items()}
    corners = {name: points_over(shapes[name], 2)[[0, 1, 3, 2]] for name in members}
    for name in members:
        sizes = zooms(homographies[name], corners[name])
        if sizes.min() * _MOST_FORESHORTENING <= sizes.max():
            return None
        for other, step in links[name].items():
            across = np.linalg.inv(homographies[other]) @ homographies[name]
            misfit_px = np.hypot(*(projected(across, step.first_xy) - step.second_xy).T).mean()
            if misfit_px > _MOST_MISFIT * math.hypot(*step.second_shape):
                return None
    frames = {name: projected(homographies[name], corners[name]) for name in members}
    return Plane({name: homographies[name] for name in members}, frames, bool(scales))


def _surest_routes(
    links: Mapping[str, Mapping[str, Registration]],
) -> tuple[np.ndarray, np.ndarray]:
    """From each photo to each other: the variance of the best route, and its last photo but one."""
    from scipy.sparse.csgraph import dijkstra

    number_of = {name: k for k, name in enumerate(links)}
    variances = np.zeros((len(links), len(links)))
    for name, own in links.items():
        for other, step in own.items():
            error_px = step.error_px(points_over(step.first_shape, 2)).max()
            variances[number_of[other], number_of[name]] = error_px**2
    return dijkstra(variances, return_predecessors=True)


def _levelling(
    homographies: Mapping[str, np.ndarray],
    scales: Mapping[str, Scale],
    shapes: Mapping[str, tuple[int, int]],
    root: str,
) -> np.ndarray:
    """The change of perspective, about the root, that best gives each photo its own scale.

    Without it, a slight pitch of the camera would make a long map taper.
    """
    middles_xy = {name: np.array([shapes[name][::-1]]) / 2 for name in scales}
    places = {name: projected(homographies[name], xy)[0] for name, xy in middles_xy.items()}
    # A change of perspective divides sizes by the depth to the power of 1.5.
    depths = [
        (zooms(homographies[name], xy)[0] ** 2 / scales[name].mm2_per_px(xy)[0]) ** (1 / 3)
        for name, xy in middles_xy.items()
    ]
    prior = _LEVEL_PRIOR * max(shapes[root]) * scales[root].mm_per_px * np.eye(2)
    offsets = np.vstack([np.array(list(places.values())) - places[root], prior])
    slope = np.linalg.lstsq(offsets, np.append(depths, (1, 1)) - 1)[0]
    x, y = places[root]
    return np.array([(1, 0, 0), (0, 1, 0), (*slope, 1)]) @ [(1, 0, -x), (0, 1, -y), (0, 0, 1)]


def _unmirrored(scale: Scale, shape: tuple[int, int]) -> np.ndarray:
    """The scale's homography, turned so that the photo's rows are level at its middle."""
    middle_xy = np.array([shape[::-1]]) / 2
    homography = scale.homography
    if not zooms(homography, middle_xy)[0]:
        homography = np.diag([1, -1, 1]) @ homography
    x, y = np.diff(projected(homography, middle_xy + np.array([(0, 0), (1, 0)])), axis=0)[0]
    return np.array([(x, y, 0), (-y, x, 0), (0, 0, math.hypot(x, y))]) @ homography
