"""A road of known cracks and potholes, and what a camera on a moving vehicle sees of it."""

from dataclasses import dataclass, field

import cv2
import numpy as np

LANE_M, SHOULDER_M = 3.5, 1.25


@dataclass
class Road:
    """Its picture has x = 0 in its middle column, and y = 0 in its first row.

    Attributes:
        cracks: Each one's (n, 2) course in metres, and its width in millimetres.
        potholes: Each one's x, y and diameter in metres.
        alligator: Each patch's left, near, right and far side.
    """

    length_m: float
    m_per_px: float = 0.003
    seed: int = 0
    cracks: list = field(default_factory=list)
    potholes: list = field(default_factory=list)
    alligator: list = field(default_factory=list)

    def __post_init__(self):
        self._rng = np.random.default_rng(self.seed)
        shape = (
            round(self.length_m / self.m_per_px),
            round((LANE_M + 2 * SHOULDER_M) / self.m_per_px),
        )
        self.grey = np.full(shape, 135, np.float32)
        for grain_m, levels in ((0.008, 11), (0.025, 4), (0.1, 2), (0.8, 2)):
            self.grey += levels * self._noise(shape, grain_m)
        self.grey = self.grey.clip(0, 255).astype(np.uint8)
        self._stroke([(LANE_M / 2, 0), (LANE_M / 2, self.length_m)], 120, 235)
        for start_m in np.arange(1, self.length_m, 9):
            self._stroke([(-LANE_M / 2, start_m), (-LANE_M / 2, start_m + 3)], 120, 235)

    def add_crack(self, start_m, end_m, width_mm):
        """One that wanders between two points."""
        self.cracks.append((self._crack(start_m, end_m, width_mm), width_mm))

    def add_alligator(self, left_m, near_m, right_m, far_m, width_mm=9):
        """Pieces of about 0.3 m that fill a rectangle."""
        across, along = (round(side / 0.3) + 1 for side in (right_m - left_m, far_m - near_m))
        grid = np.dstack(
            np.meshgrid(np.linspace(left_m, right_m, across), np.linspace(near_m, far_m, along))
        )
        grid[1:-1, 1:-1] += self._rng.uniform(-0.08, 0.08, grid[1:-1, 1:-1].shape)
        for corners in (*grid, *grid.swapaxes(0, 1)):
            for k in range(len(corners) - 1):
                self._crack(corners[k], corners[k + 1], width_mm)
        self.alligator.append((left_m, near_m, right_m, far_m))

    def add_pothole(self, x_m, y_m, diameter_m, floor_level=85):
        """A ragged hole with a stony floor and a far wall in shadow."""
        turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        radii = 1 + sum(0.12 / k * np.sin(k * turns + self._rng.uniform(0, 7)) for k in range(2, 9))
        rim_m = (x_m, y_m) + diameter_m / 2 * radii[:, None] * np.column_stack(
            [np.cos(turns), np.sin(turns)]
        )
        rim = self._px(rim_m).astype(np.int32)
        left, top, width, height = cv2.boundingRect(rim)
        hole = cv2.fillPoly(np.zeros((height, width), np.uint8), [rim - (left, top)], 1)
        inner = cv2.GaussianBlur(
            hole.astype(np.float32), (0, 0), 0.025 / self.m_per_px, borderType=cv2.BORDER_CONSTANT
        )
        wall = np.roll(inner, -round(0.02 / self.m_per_px), axis=0) * inner
        floor = floor_level * (1 + 0.3 * self._noise(hole.shape, 0.03)) * (0.15 + 0.85 * wall**2)
        np.copyto(
            self.grey[top : top + height, left : left + width],
            floor.clip(0, 255).astype(np.uint8),
            where=hole > 0,
        )
        self.potholes.append((x_m, y_m, diameter_m))

    def _crack(self, start_m, end_m, width_mm):
        start_m, end_m = np.array(start_m, float), np.array(end_m, float)
        length_m = np.linalg.norm(end_m - start_m)
        shares = np.linspace(0, 1, round(length_m / 0.06) + 2)[:, None]
        wander_m = np.cumsum(self._rng.normal(0, 0.014, shares.shape), axis=0)
        wander_m -= wander_m[0] + shares * (wander_m[-1] - wander_m[0])
        course_m = (
            start_m
            + shares * (end_m - start_m)
            + wander_m * (end_m - start_m)[::-1] * (1, -1) / length_m
        )
        self._stroke(course_m, width_mm, 35)
        return course_m

    def _stroke(self, course_m, width_mm, level):
        """Drawn four times as large, since OpenCV's lines are of whole pixels."""
        points, width_px = self._px(np.array(course_m)), width_mm / 1000 / self.m_per_px
        for k in range(len(points) - 1):
            low = np.maximum(points[k : k + 2].min(axis=0) - width_px - 1, 0).astype(int)
            high = (points[k : k + 2].max(axis=0) + width_px + 2).astype(int)
            part = self.grey[low[1] : high[1], low[0] : high[0]]
            if not part.size:
                continue
            cover = np.zeros(np.multiply(part.shape, 4), np.uint8)
            ends = np.rint((points[k : k + 2] - low) * 4 + 1.5).astype(int).tolist()
            cv2.line(cover, *ends, 255, max(round(4 * width_px) - 1, 1))
            cover = cv2.resize(cover, part.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(
                255
            )
            part[:] = part + cover * (level - part.astype(np.float32)) + 0.5

    def _px(self, points_m):
        return points_m / self.m_per_px + ((self.grey.shape[1] - 1) / 2, 0)

    def _noise(self, shape, grain_m):
        small = [int(side * self.m_per_px / max(grain_m, self.m_per_px)) + 2 for side in shape]
        return cv2.resize(
            self._rng.standard_normal(small, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
        )


@dataclass(frozen=True)
class Camera:
    """On a vehicle. The lowest `bonnet` of its picture shows the vehicle itself."""

    shape: tuple = (1080, 1920)
    height_m: float = 1.9
    pitch_deg: float = 18
    field_of_view_deg: float = 80
    bonnet: float = 0.08

    def matrix(self, x_m, y_m, nod_deg=0.0, yaw_deg=0.0):
        """3x4, from x, y and the height above the road to pixels."""
        height, width = self.shape
        focal_px = width / 2 / np.tan(np.radians(self.field_of_view_deg) / 2)
        turns = [(np.radians(90 + self.pitch_deg + nod_deg), 0, 0), (0, 0, np.radians(yaw_deg))]
        rotation = np.matmul(*(cv2.Rodrigues(np.array(turn, float))[0] for turn in turns))
        lens = np.array(
            [[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]]
        )
        return lens @ np.column_stack([rotation, -rotation @ (x_m, y_m, self.height_m)])

    def frame(self, road, x_m, y_m, nod_deg=0.0, yaw_deg=0.0, van_y_m=None):
        """RGB. With `van_y_m`, a van stands in the lane, with its back there."""
        matrix, (height, width) = self.matrix(x_m, y_m, nod_deg, yaw_deg), self.shape
        first = max(round((y_m - 3) / road.m_per_px), 0)
        part = road.grey[first : first + round(40 / road.m_per_px)]
        step = road.m_per_px
        to_road = np.array(
            [[step, 0, -step * (part.shape[1] - 1) / 2], [0, step, first * step], [0, 0, 1]]
        )
        # Each pixel gathers the light of all the road that it covers, which is long and narrow.
        fine = np.array([[1, 0, 0], [0, 4, 1.5], [0, 0, 1]]) @ matrix[:, [0, 1, 3]] @ to_road
        grey = cv2.warpPerspective(part, fine, (width, 4 * height), borderValue=90)
        grey = cv2.GaussianBlur(
            cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA), (3, 3), 0.5
        )
        rgb = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        if self.pitch_deg < 60:
            rgb[: max(int(matrix[1, 1] / matrix[2, 1]) + 2, 0)] = 150, 190, 240
        if van_y_m is not None:
            for low_m, high_m, colour in (
                (0, 0.35, (12, 12, 14)),
                (0.35, 1.2, (225, 225, 230)),
                (1.2, 2.2, (50, 70, 90)),
            ):
                corners = [
                    (x, van_y_m, z, 1)
                    for x, z in ((-1, low_m), (1, low_m), (1, high_m), (-1, high_m))
                ] @ matrix.T
                cv2.fillPoly(
                    rgb, [np.rint(corners[:, :2] / corners[:, 2:]).astype(np.int32)], colour
                )
        if self.bonnet:
            axes = round(0.6 * width), round(2 * self.bonnet * height)
            cv2.ellipse(
                rgb, (width // 2, height + axes[1] // 2), axes, 0, 0, 360, (40, 55, 110), -1
            )
        return rgb

    def drive(self, road, ways_m):
        """The frames from these places, as the vehicle sways and nods with its travel."""
        rng = np.random.default_rng(1)
        noise = rng.normal(0, 1.5, (self.shape[0] + 64, self.shape[1], 3)).astype(np.int8)
        for way_m in ways_m:
            x_m, yaw_deg = 0.2 * np.sin(way_m / 9), np.degrees(0.2 / 9 * np.cos(way_m / 9))
            rgb = self.frame(road, x_m + 0.1, way_m, 0.15 * np.sin(way_m * 0.9), yaw_deg + 1)
            yield cv2.add(rgb, noise[rng.integers(64) :][: len(rgb)], dtype=cv2.CV_8U)


def ways_m(speeds, fps=30):
    """The place at each frame, from pairs of a time and the speed in m/s then."""
    times_s, values = np.array(speeds, float).T
    return np.cumsum(np.interp(np.arange(0, times_s[-1], 1 / fps), times_s, values)) / fps


def write_gpx(path, times_s, ways_m, error_m=0.0):
    """Due north from 48 N, 11 E, with an error that wanders."""
    errors_m = np.cumsum(np.random.default_rng(2).normal(0, error_m, (len(times_s), 2)), axis=0)
    points = (
        f'<trkpt lat="{48 + (way_m + north_m) / 111_190:.8f}" lon="{11 + east_m / 74_625:.8f}">'
        f"<time>2024-05-01T10:{time_s // 60:02.0f}:{time_s % 60:06.3f}Z</time></trkpt>"
        for time_s, way_m, (north_m, east_m) in zip(times_s, ways_m, errors_m, strict=True)
    )
    path.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return path
