"""The meta-architecture for every network that gives a whole tile a class."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone
from torch import Tensor, nn
from torch.nn import functional

from crackkit.imaging.grid import Grid
from crackkit.imaging.sampling import resized
from crackkit.inference.tile_spec import ClassifierSpec, grey_corrected
from crackkit.modeling.inputs import output_shape, photo_of, stacked_tiles, true_class

POOLINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda features: features.flatten(1),
    "mean": lambda features: features.mean(dim=(2, 3)),
    # A crack covers little of its tile, and all but vanishes from the mean.
    "mean+max": lambda features: torch.cat([features.mean((2, 3)), features.amax((2, 3))], dim=1),
}
LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross_entropy": functional.cross_entropy,
    "hinge": functional.multi_margin_loss,  # with weight decay and no hidden layer, a linear SVM
}


@META_ARCH_REGISTRY.register()
class TileClassifier(nn.Module):
    """Any registered backbone's features, pooled, under fully connected layers.

    Args:
        backbone: Any registered one.
        pooling: One of `POOLINGS`.
        hidden_widths: Of the fully connected layers before the last.
        dropout: The share of features dropped in training.
        loss: One of `LOSSES`.
        spec: The classes and the tile's size.
        pixel_mean: Of each colour, from 0 to 255.
        pixel_std: Likewise.
        grid: How a whole photo is cut: into `squares`, or as a `frame`.
        in_features: The names of the backbone's outputs to join; by default, its last.
        remembers_tiles: Whether to keep each tile's pooled features, if the backbone is frozen.
            It is for training without augmentation, where the same tiles come again and again.
    """

    pixel_mean: Tensor
    pixel_std: Tensor

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        pooling: str,
        hidden_widths: Sequence[int],
        dropout: float,
        loss: str,
        spec: ClassifierSpec,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        grid: str = "squares",
        in_features: Sequence[str] = (),
        remembers_tiles: bool = False,
    ) -> None:
        super().__init__()
        self.backbone, self.spec, self._pooling, self._loss = backbone, spec, pooling, loss
        self._in_features = in_features
        is_frozen = not any(parameter.requires_grad for parameter in backbone.parameters())
        is_frozen &= not list(backbone.buffers())  # a norm's statistics learn too
        self._pooled: dict[int, Tensor] | None = {} if remembers_tiles and is_frozen else None
        self._plan_grid = Grid.of_frame if grid == "frame" else Grid.of_squares
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).float().view(3, 1, 1))
        self.register_buffer("pixel_std", torch.tensor(pixel_std).float().view(3, 1, 1))
        with torch.no_grad():
            backbone.eval()
            width = self._features(torch.zeros(1, spec.input_px, spec.input_px, 3)).shape[1]
            backbone.train()
        self.head = nn.Sequential()
        if pooling == "mean+max":  # peaks are large, and would make the logits swing at each step
            self.head.append(nn.BatchNorm1d(width, affine=False))
        for hidden in hidden_widths:
            self.head.extend([nn.Dropout(dropout), nn.Linear(width, hidden), nn.ReLU()])
            width = hidden
        if not hidden_widths:
            self.head.append(nn.Dropout(dropout))
        self.head.append(nn.Linear(width, 1 + len(spec.class_names)))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        head, tiles = cfg.MODEL.CLASSIFIER, cfg.INPUT.TILES
        return {
            "backbone": build_backbone(cfg),
            "pooling": head.POOLING,
            "hidden_widths": head.HIDDEN_WIDTHS,
            "dropout": head.DROPOUT,
            "loss": head.LOSS,
            "grid": tiles.GRID,
            "in_features": head.IN_FEATURES,
            "remembers_tiles": not tiles.AUGMENTATIONS,
            "spec": ClassifierSpec(
                cfg.MODEL.CLASS_NAMES or ("crack",),
                tiles.SIZES_PX[0],
                tiles.INPUT_PX,
                tiles.GREY_CORRECTION,
            ),
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    def forward(self, batch: list[dict[str, Any]]) -> dict[str, Tensor] | list[dict[str, Tensor]]:
        """Return the loss in training, else `logits` for each tile.

        Args:
            batch: Each has a prepared `tile`, or else a photo as `image`. In training that counts
                as one tile, whose class is `class_id`, or the commonest defect in its labels.
                Otherwise it is cut into tiles, and gets `sem_seg`, its tiles' probabilities.
        """
        if not self.training and "tile" not in batch[0]:
            return [{"sem_seg": self._sem_seg(example)} for example in batch]
        device = self.pixel_mean.device
        logits = self.head(self._remembered_features(stacked_tiles(batch, self.spec.input_px)))
        if not self.training:
            return [{"logits": row} for row in logits.float().cpu()]
        class_ids = torch.tensor([true_class(example) for example in batch], device=device)
        return {f"loss_{self._loss}": LOSSES[self._loss](logits.float(), class_ids)}

    def outputs(self, tiles: Tensor) -> Tensor:
        """(N, side, side, 3) uint8 RGB to (N, 1 + classes) logits. This graph is exported."""
        return self.head(self._features(tiles))

    @torch.no_grad()
    def _sem_seg(self, example: dict[str, Any]) -> Tensor:
        spec, rgb = self.spec, photo_of(example)
        grid = self._plan_grid(rgb.shape, spec.tile_px)
        rgb = grey_corrected(rgb, grid) if spec.grey_correction else rgb
        sem_seg = torch.empty(1 + len(spec.class_names), *output_shape(example))
        places = replace(grid, shape=output_shape(example)).windows()
        for window, place in zip(grid.windows(), places, strict=True):
            tile = torch.from_numpy(resized(rgb[window], spec.input_px, spec.input_px))
            logits = self.outputs(tile[None].to(self.pixel_mean.device))[0]
            sem_seg[:, *place] = logits.softmax(dim=0).view(-1, 1, 1)
        return sem_seg

    def _remembered_features(self, tiles: Tensor) -> Tensor:
        device, pooled = self.pixel_mean.device, self._pooled
        if pooled is None:
            return self._features(tiles.to(device))
        keys = [hash(tile.cpu().numpy().tobytes()) for tile in tiles]
        if new := {key: k for k, key in enumerate(keys) if key not in pooled}:
            features = self._features(tiles[list(new.values())].to(device))
            pooled.update(zip(new, features.float(), strict=True))
        return torch.stack([pooled[key] for key in keys])

    def _features(self, tiles: Tensor) -> Tensor:
        images = (tiles.permute(0, 3, 1, 2).float() - self.pixel_mean) / self.pixel_std
        features = self.backbone(images)
        names = self._in_features or list(features)[-1:]
        return torch.cat([POOLINGS[self._pooling](features[name]) for name in names], dim=1)
