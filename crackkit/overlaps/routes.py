"""From one photo of a group to another, through those between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crackkit.registration import Registration
from crackkit.registration.mapping import are_inside, points_over, projected, zooms
from crackkit.store.overlap_tables import OverlapTables

_MOST_VISITED = 60
_DETOUR = 0.5  # of a photo's side: how far outside it a route may lead
_PHOTOS_HELD = 512
_GRID = 12


@dataclass(frozen=True)
class Route:
    """Registrations, end to end.

    Attributes:
        steps: In order. There are none from a photo to itself.
        homography: Of them all.
    """

    steps: tuple[Registration, ...]
    homography: np.ndarray

    @classmethod
    def start(cls) -> "Route":
        """One that leads nowhere yet."""
        return cls((), np.eye(3))

    def then(self, step: Registration) -> "Route":
        """One step longer."""
        return Route((*self.steps, step), step.homography @ self.homography)

    def shows(self, points_xy: np.ndarray, margin_px: float = 0) -> np.ndarray:
        """Whether the last photo shows each point of the first, going by the homography."""
        at_xy = projected(self.homography, points_xy)
        inside = are_inside(at_xy, self.steps[-1].second_shape, margin_px)
        return inside & (zooms(self.homography, points_xy) > 0)

    def mapped(self, points_xy: np.ndarray) -> tuple[np.ndarray, float]:
        """Points of the first photo in the last, and half a 95% interval of that in its pixels."""
        some, errors_px = np.s_[:: len(points_xy) // 20 + 1], np.zeros(1)
        for step in self.steps:
            errors_px = np.hypot(
                errors_px * step.zoom(points_xy[some]), step.error_px(points_xy[some])
            )
            points_xy = step.to_second(points_xy)
        return points_xy, float(errors_px.max())


class Network:
    """A survey's registrations, of which those in use are kept in memory."""

    def __init__(self, tables: OverlapTables) -> None:
        self.registrations = lru_cache(_PHOTOS_HELD)(tables.registrations)

    def overlapping(self, name: str) -> Iterator[tuple[str, Route]]:
        """The photos that show a part of this one, nearest first, each with the route to it."""
        queue, seen = [(name, Route.start())], {name}
        for last, route in queue:
            for other, step in self.registrations(last).items():
                if other in seen:
                    continue
                seen.add(other)
                longer = route.then(step)
                if _meet(longer, 0):
                    yield other, longer
                if len(queue) < _MOST_VISITED and _meet(longer, _DETOUR):
                    queue.append((other, longer))


def _meet(route: Route, slack: float) -> bool:
    """Whether the route's two photos overlap, if the last is widened by that share of its side."""
    first_shape, last_shape = route.steps[0].first_shape, route.steps[-1].second_shape
    if route.shows(points_over(first_shape, _GRID), -slack * min(last_shape)).any():
        return True
    back, last_xy = np.linalg.inv(route.homography), points_over(last_shape, _GRID)
    return bool(
        (are_inside(projected(back, last_xy), first_shape) & (zooms(back, last_xy) > 0)).any()
    )
