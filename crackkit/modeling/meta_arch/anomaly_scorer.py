"""The base of the networks that learn sound tiles only, and score how unlike them a place is."""

from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from torch import Tensor, nn
from torch.nn import functional

from crackkit.anomalies.heat import heat_map
from crackkit.imaging.sampling import resized
from crackkit.inference.tile_spec import ScorerSpec
from crackkit.modeling.inputs import output_shape, photo_of, stacked_tiles

_RECENT_TILES = 1024


class AnomalyScorer(nn.Module):
    """Subclasses give `errors`. Training lowers their mean.

    Args:
        spec: The tile's size and margin, and the thresholds.
        sound_share: Scores are scaled so that this share of sound tiles stays under the global
            threshold. With 0 they are not scaled.
        tile_px: About how long the tiles of a whole photo are.
    """

    sound_level: Tensor
    recent_peaks: Tensor
    error_power = 1  # scores grow as this power of the errors

    def __init__(self, *, spec: ScorerSpec, sound_share: float, tile_px: int) -> None:
        super().__init__()
        self.spec, self._sound_share, self._tile_px = spec, sound_share, tile_px
        self.register_buffer("sound_level", torch.tensor(1.0))
        self.register_buffer("recent_peaks", torch.full((_RECENT_TILES,), torch.nan))

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        anomaly = cfg.MODEL.ANOMALY
        spec = ScorerSpec(
            input_px=cfg.INPUT.TILES.INPUT_PX,
            margin_px=anomaly.MARGIN_PX,
            global_threshold=anomaly.GLOBAL_THRESHOLD,
            global_percentile=anomaly.GLOBAL_PERCENTILE,
            local_percentile=anomaly.LOCAL_PERCENTILE,
            alpha=anomaly.ALPHA,
            local_may_raise=anomaly.LOCAL_MAY_RAISE,
        )
        return {
            "spec": spec,
            "sound_share": anomaly.SOUND_SHARE,
            "tile_px": cfg.INPUT.TILES.SIZES_PX[0],
        }

    def errors(self, images: Tensor) -> Tensor:
        """(N, 3, side, side) from 0 to 255, margins included, to a map (N, cells, cells)."""
        raise NotImplementedError

    def forward(self, batch: list[dict[str, Any]]) -> dict[str, Tensor] | list[dict[str, Tensor]]:
        """Return the loss in training, else each tile's highest `score` and its mean `error`.

        Args:
            batch: Each has a prepared `tile`, or else a photo as `image`. In training that counts
                as one sound tile. Otherwise it is scored as `triage` does, and gets a `sem_seg` of
                two planes: the global threshold, and the anomaly map.
        """
        if not self.training and "tile" not in batch[0]:
            return [{"sem_seg": self._sem_seg(example)} for example in batch]
        tiles = stacked_tiles(batch, self.spec.input_px).to(self.sound_level.device)
        margins = (self.spec.margin_px,) * 4
        errors = self.errors(functional.pad(tiles.permute(0, 3, 1, 2).float(), margins, "reflect"))
        peaks = self._inside(errors.detach().float()).amax(dim=(1, 2))
        if self.training:
            self._note(peaks)
            return {"loss_error": errors.mean()}
        pairs = zip(self._scaled(peaks).cpu(), errors.mean(dim=(1, 2)).cpu(), strict=True)
        return [{"score": score, "error": error} for score, error in pairs]

    def outputs(self, windows: Tensor) -> Tensor:
        """(N, side, side, 3) uint8 RGB with margins to the map inside them. This is exported."""
        return self._scaled(self._inside(self.errors(windows.permute(0, 3, 1, 2).float())))

    @torch.no_grad()
    def _sem_seg(self, example: dict[str, Any]) -> Tensor:
        def network(window: np.ndarray) -> np.ndarray:
            windows = torch.from_numpy(window)[None].to(self.sound_level.device)
            return self.outputs(windows)[0].cpu().numpy()

        heat = heat_map(photo_of(example), self._tile_px, network, self.spec)
        scores = torch.from_numpy(resized(heat.scores, *output_shape(example)))
        return torch.stack([torch.full_like(scores, self.spec.global_threshold), scores])

    def _inside(self, errors: Tensor) -> Tensor:
        spec, cells = self.spec, errors.shape[-1]
        margin = cells * spec.margin_px // (spec.input_px + 2 * spec.margin_px)
        return errors[:, margin : cells - margin, margin : cells - margin]

    def _note(self, peaks: Tensor) -> None:
        if self._sound_share:
            self.recent_peaks.copy_(torch.cat([peaks, self.recent_peaks])[:_RECENT_TILES])
            self.sound_level.copy_(self.recent_peaks.nanquantile(self._sound_share).clamp(1e-6))

    def _scaled(self, errors: Tensor) -> Tensor:
        """So that `sound_share` of the training tiles stay under the global threshold."""
        if not self._sound_share:
            return errors
        return self.spec.global_threshold * (errors / self.sound_level) ** self.error_power
