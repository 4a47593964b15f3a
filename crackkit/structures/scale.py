"""The map from a photo's pixels to millimetres on the surface."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from crackkit.errors import CrackkitError


@dataclass(frozen=True)
class Scale:
    """How an image's pixels lie on the surface. `uniform` makes one from a single number."""

    homography: np.ndarray  # 3x3, from (x, y, 1) in pixels to the surface in millimetres
    source: str
    mm_per_px: float  # under perspective, as it is at the target
    covered_xy: np.ndarray | None = None  # the outline of a target that hides the surface
    relative_uncertainty: float = 0.0  # half a 95% interval, as a share of the scale
    carried_from: str | None = None  # the photo whose scale it is, if that is an overlapping one

    @classmethod
    def uniform(
        cls, mm_per_px: float, source: str = "given", relative_uncertainty: float = 0.0
    ) -> "Scale":
        """The scale of a photo taken square on, which is the same all over it."""
        require_positive(mm_per_px, "The scale in millimetres per pixel")
        homography = np.diag([mm_per_px, mm_per_px, 1.0])
        return cls(homography, source, mm_per_px, relative_uncertainty=relative_uncertainty)

    def described(self) -> dict[str, Any]:
        """As JSON can hold it."""
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}

    @classmethod
    def from_described(cls, described: dict[str, Any]) -> "Scale":
        """The reverse of `described`."""
        fields: dict[str, Any] = {
            name: np.array(v) if isinstance(v, list) else v for name, v in described.items()
        }
        return cls(**fields)

    def to_mm(self, points_xy: np.ndarray) -> np.ndarray:
        """(n, 2) pixels as places on the surface."""
        return cv2.perspectiveTransform(points_xy[None].astype(float), self.homography)[0]

    def mm2_per_px(self, points_xy: np.ndarray) -> np.ndarray:
        """The area that a pixel covers at each point."""
        by_x, by_y, at_origin = self.homography[2]
        depths = by_x * points_xy[..., 0] + by_y * points_xy[..., 1] + at_origin
        return np.asarray(abs(np.linalg.det(self.homography) / (depths * depths * depths)))

    def mm_per_px_across(self, points_xy: np.ndarray, along_xy: np.ndarray) -> np.ndarray:
        """The scale of widths, which are square to the crack on the surface, not in the photo."""
        along_mm = self.to_mm(points_xy + along_xy / 2) - self.to_mm(points_xy - along_xy / 2)
        return np.asarray(self.mm2_per_px(points_xy) / np.hypot(*along_mm.T))


def require_positive(value: float, what: str) -> None:
    """Raise a `CrackkitError` that names `what`, unless the value is a number above zero."""
    if not (math.isfinite(value) and value > 0):
        raise CrackkitError(f"{what} must be a number above zero, not {value}.")
