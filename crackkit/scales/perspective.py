"""How far a homography that was fitted to a card holds over the rest of the photo."""

import cv2
import numpy as np

_MOST_FORESHORTENING = 8


def view_corners_mm(
    homography: np.ndarray, middle_xy: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """The corners of a photo of this shape on the surface, given the card's place in the photo.

    Args:
        homography: 3x3, from the photo to the surface.
        middle_xy: The card's place in the photo.
        shape: The photo's (height, width).

    Raises:
        ValueError: If one is many times as far away as the card.
    """
    view_xy = corners_xy(shape[1], shape[0])
    depths = np.vstack([middle_xy, view_xy]) @ homography[2, :2] + homography[2, 2]
    if (depths / depths[0]).min() < 1 / _MOST_FORESHORTENING:
        raise ValueError("the view runs almost to the horizon. Retake it more squarely")
    return cv2.perspectiveTransform(view_xy[None], homography)[0]


def fit_uncertainty(corners_mm: np.ndarray, variance_mm2: float, view_mm: np.ndarray) -> float:
    """The greatest of the `scale_errors` at the points `view_mm`."""
    return float(scale_errors(corners_mm, variance_mm2, view_mm).max())


def scale_errors(corners: np.ndarray, variance: float, points: np.ndarray) -> np.ndarray:
    """Half a 95% interval of a fitted homography's scale at each point, as a share.

    The scatter of the corners leaves the tilt a little open, which tells far from them. All three
    arguments are in one unit.
    """
    middle, covariance = _fitted(corners, variance)
    # How the scale at a point changes with each of the homography's terms.
    changes = np.array([(0.5, 0, 0, 0, 0.5, 0, *(-1.5 * xy)) for xy in points - middle])
    return 2 * np.sqrt(((changes @ covariance) * changes).sum(axis=1))


def place_errors(corners: np.ndarray, variance: float, points: np.ndarray) -> np.ndarray:
    """As `scale_errors`, of where each point is put, in the arguments' unit."""
    middle, covariance = _fitted(corners, variance)
    moves = _moves(points - middle)
    return 2 * np.sqrt(((moves @ covariance) * moves).sum(axis=1).reshape(2, -1).sum(axis=0))


def _fitted(corners: np.ndarray, variance: float) -> tuple[np.ndarray, np.ndarray]:
    """The corners' middle, and about that the covariance of a homography's eight terms."""
    middle = corners.mean(axis=0)
    moves = _moves(corners - middle)
    return middle, variance * np.linalg.inv(moves.T @ moves)


def _moves(points: np.ndarray) -> np.ndarray:
    """(2n, 8): how each x, and then each y, moves with each term."""
    x, y = points.T
    zero, one = np.zeros_like(x), np.ones_like(x)
    return np.vstack(
        [
            np.column_stack([x, y, one, zero, zero, zero, -x * x, -x * y]),
            np.column_stack([zero, zero, zero, x, y, one, -x * y, -y * y]),
        ]
    )


def corners_xy(width: float, height: float) -> np.ndarray:
    """Of a rectangle at the origin, clockwise."""
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
