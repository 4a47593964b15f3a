"""Augmentations that keep hairline labels whole."""

import cv2
import numpy as np
from detectron2.data.transforms import Augmentation, ColorTransform, Transform

from crackkit.formats.labels import IGNORED


class WarpTransform(Transform):
    """An affine map onto a square crop. Beyond the image's edge it sees a mirror image."""

    def __init__(self, matrix: np.ndarray, size_px: int) -> None:
        super().__init__()
        self.matrix, self.size_px = matrix, size_px

    def apply_image(self, img: np.ndarray) -> np.ndarray:
        zoom = float(np.hypot(*self.matrix[0, :2]))
        if zoom < 0.7:
            img = cv2.GaussianBlur(img, (0, 0), 0.35 / zoom)  # against aliasing
        size = self.size_px, self.size_px
        return cv2.warpAffine(img, self.matrix, size, borderMode=cv2.BORDER_REFLECT_101)

    def apply_segmentation(self, segmentation: np.ndarray) -> np.ndarray:
        """Warp each label's coverage: nearest neighbour would break thin lines into dots."""
        warped = np.zeros((self.size_px, self.size_px), np.uint8)
        for label in np.unique(segmentation[segmentation > 0])[::-1]:
            coverage = self.apply_image((segmentation == label).view(np.uint8) * np.uint8(255))
            ridge = (coverage > 50) & (coverage > 0.55 * cv2.dilate(coverage, np.ones((3, 3))))
            warped[(coverage > 127) | ridge] = label
        return warped

    def apply_coords(self, coords: np.ndarray) -> np.ndarray:
        # Detectron2 measures from a pixel's corner, OpenCV from its centre.
        return (coords - 0.5) @ self.matrix[:, :2].T + self.matrix[:, 2] + 0.5


class RandomDefectCrop(Augmentation):
    """A turned, flipped and zoomed crop that more often than not has a defect in it."""

    def __init__(self, size_px: int, zoom_range: tuple[float, float], defect_share: float) -> None:
        self.size_px, self.zoom_range, self.defect_share = size_px, zoom_range, defect_share

    def get_transform(self, image: np.ndarray, sem_seg: np.ndarray) -> Transform:
        random = np.random  # Detectron2 seeds the global generator in each loader process
        zoom = np.exp(random.uniform(*np.log(self.zoom_range)))
        angle_deg = random.uniform(0, 360)
        if random.rand() < 0.5:
            # Quarter turns at native size keep the pixels as sharp as the camera left them.
            angle_deg = 90 * random.randint(4)
            zoom = zoom if random.rand() < 0.4 else np.clip(1, *self.zoom_range)
        size_xy = np.array(image.shape[1::-1])
        reach_xy = np.minimum(self.size_px / zoom, size_xy) / 2
        centre_xy = random.uniform(reach_xy, size_xy - reach_xy)
        defects = np.flatnonzero((sem_seg > 0) & (sem_seg != IGNORED))
        if defects.size and random.rand() < self.defect_share:
            defect_xy = np.divmod(defects[random.randint(defects.size)], size_xy[0])[::-1]
            centre_xy = defect_xy + random.uniform(-0.8, 0.8, 2) * reach_xy
            centre_xy = centre_xy.clip(reach_xy, size_xy - reach_xy)
        linear = cv2.getRotationMatrix2D((0, 0), angle_deg, zoom)[:, :2] * (
            random.choice([-1, 1]),
            1,
        )
        offset_xy = (self.size_px - 1) / 2 - linear @ (np.floor(centre_xy) - 0.5)
        return WarpTransform(np.column_stack([linear, offset_xy]), self.size_px)


class RandomCamera(Augmentation):
    """Another day's light and another camera: exposure, tint, focus, sharpening and noise."""

    def get_transform(self, image: np.ndarray) -> Transform:
        random = np.random
        saturation = 0 if random.rand() < 0.1 else random.uniform(0.5, 1.5)
        gains = np.exp(random.normal(0, 0.2) + random.normal(0, 0.04, 3) * saturation)
        contrast = np.exp(random.uniform(-0.6, 0.5))
        mixing = saturation * np.eye(3) + (1 - saturation) / 3
        offsets = (1 - contrast) * mixing @ cv2.mean(image)[:3]
        colour_matrix = gains[:, None] * np.column_stack([contrast * mixing, offsets])
        sharpening = random.choice([0, 0, -random.rand(), 1.5 * random.rand()])
        noise = random.choice([0, 20 * random.rand()]) * (random.rand(*image.shape[:2], 1) - 0.5)

        def develop(pixels: np.ndarray) -> np.ndarray:
            pixels = cv2.transform(pixels, colour_matrix)
            soft = cv2.GaussianBlur(pixels, (5, 5), 1.1)
            pixels = cv2.addWeighted(pixels, 1 + sharpening, soft, -sharpening, 0)
            return (pixels + noise.astype(np.int16)).clip(0, 255).astype(np.uint8)

        return ColorTransform(develop)
