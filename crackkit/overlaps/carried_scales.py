"""Handing a photo's scale on to those that it overlaps."""

import heapq
import math
from collections.abc import Iterator, Mapping

import numpy as np

from crackkit.overlaps.routes import Network, Route
from crackkit.registration.mapping import points_over, projected, zooms
from crackkit.structures.scale import Scale

SOURCE = "overlap"

_MOST_ADDED_ERROR = 0.15
_MOST_FORESHORTENING = 8  # between the coarsest and the finest part of a photo


def carried_scales(network: Network, known: Mapping[str, Scale]) -> Iterator[tuple[str, Scale]]:
    """The photos that can take a scale from the `known` ones, each by its surest route."""
    done = set(known)
    # The error, the photo, the one whose scale it takes, the one between, and the route back.
    queue = [(0.0, name, name, name, Route.start()) for name in sorted(known)]
    while queue:
        error, name, origin, _, route = heapq.heappop(queue)
        if route.steps:
            if name in done or (scale := _scale(known[origin], origin, route, error)) is None:
                continue
            done.add(name)
            yield name, scale
        for other, step in network.registrations(name).items():
            if other not in done:
                first = step.inverse()
                longer = Route((first, *route.steps), route.homography @ first.homography)
                if (added := _added_error(longer)) <= _MOST_ADDED_ERROR:
                    total = math.hypot(known[origin].relative_uncertainty, added)
                    heapq.heappush(queue, (total, other, origin, name, longer))


def _added_error(route: Route) -> float:
    """At the first photo's worst corner. An error in one step's tilt tells more the further off."""
    points_xy, variances = points_over(route.steps[0].first_shape, 2), np.zeros(1)
    for step in route.steps:
        variances = variances + step.zoom_error(points_xy) ** 2
        points_xy = projected(step.homography, points_xy)
    return math.sqrt(variances.max())


def _scale(known: Scale, origin: str, route: Route, error: float) -> Scale | None:
    """None if the photo looks towards the surface's horizon."""
    homography = known.homography @ route.homography
    points_xy = points_over(route.steps[0].first_shape, 3)
    # A scale's axes may be those of a mirror image.
    mm_per_px = max((zooms(homography * [[x], [1], [1]], points_xy) for x in (1, -1)), key=sum)
    if mm_per_px.min() * _MOST_FORESHORTENING <= mm_per_px.max():
        return None
    return Scale(homography, SOURCE, float(mm_per_px[4]), None, error, carried_from=origin)
