"""What the tasks of tile classifiers and anomaly scorers share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import onnx
import torch
from detectron2.config import CfgNode

from crackkit.data.datasets import Record
from crackkit.data.tile_bank import Cutting
from crackkit.data.tile_loaders import (
    AUGMENTATIONS,
    build_tile_test_loader,
    build_tile_train_loader,
)
from crackkit.engine.onnx_graphs import traced
from crackkit.engine.tasks.task import Task, TrainingStage
from crackkit.inference.tile_spec import TILE_METADATA_KEY, spec_to_json


class TileTask(Task):
    """The base of the tasks whose networks see one tile at a time."""

    learns_sound_only = False

    def rules(self, cfg: CfgNode) -> dict[str, bool]:
        tiles, shares = cfg.INPUT.TILES, cfg.DATASETS.TRAIN_SHARES
        return {
            "INPUT.TILES.GRID must be squares or frame": tiles.GRID in ("squares", "frame"),
            "INPUT.TILES.SIZES_PX must be 16 or more": min(tiles.SIZES_PX, default=0) >= 16,
            "INPUT.TILES.INPUT_PX must be a multiple of 32 from 64": (
                tiles.INPUT_PX >= 64 and tiles.INPUT_PX % 32 == 0
            ),
            "INPUT.TILES.TRAIN_STEPS must be 1 or more": tiles.TRAIN_STEPS > 0,
            "INPUT.TILES.MIN_SHARES must be one share, or one for each of MODEL.CLASS_NAMES": (
                len(tiles.MIN_SHARES) in (1, len(cfg.MODEL.CLASS_NAMES) or 1)
            ),
            f"INPUT.TILES.AUGMENTATIONS must be among {', '.join(AUGMENTATIONS)}": (
                set(tiles.AUGMENTATIONS).issubset(AUGMENTATIONS)
            ),
            "DATASETS.TRAIN_SHARES must be empty, or a positive number for each set": not shares
            or (len(shares) == len(cfg.DATASETS.TRAIN) and min(shares) > 0),
        }

    def stages(self, cfg: CfgNode) -> list[TrainingStage]:
        """Each fold validates on the training photos that it holds out."""
        held_out = ["DATASETS.TEST", cfg.DATASETS.TRAIN] if cfg.DATASETS.FOLDS else []
        return [(folder, [*settings, *held_out]) for folder, settings in super().stages(cfg)]

    def train_loader(self, cfg: CfgNode) -> Iterable[list[Record]]:
        steps, sound_only = cfg.INPUT.TILES.TRAIN_STEPS, self.learns_sound_only
        cutting = replace(cutting_of(cfg), steps_per_tile=steps, sound_only=sound_only)
        return build_tile_train_loader(cfg, cutting)

    def test_loader(self, cfg: CfgNode, name: str) -> Iterable[list[Record]]:
        return build_tile_test_loader(cfg, name, cutting_of(cfg))


def cutting_of(cfg: CfgNode) -> Cutting:
    """How `cfg` cuts photos into tiles."""
    tiles = cfg.INPUT.TILES
    return Cutting(
        class_names=tuple(cfg.MODEL.CLASS_NAMES),
        min_shares=tuple(tiles.MIN_SHARES),
        grid=tiles.GRID,
        sizes_px=tuple(tiles.SIZES_PX),
        input_px=tiles.INPUT_PX,
        grey_correction=tiles.GREY_CORRECTION,
    )


def tile_graph(model: Any, side_px: int) -> onnx.ModelProto:
    """For one tile at a time, so that no tile's result depends on its company."""
    example = torch.zeros(1, side_px, side_px, 3, dtype=torch.uint8)
    return traced(model, "outputs", example, names=["rgb", "outputs"], free_axes={})


def with_spec(graph: onnx.ModelProto, model: Any) -> onnx.ModelProto:
    """Store the spec of `model` in the metadata of `graph`, and return the graph."""
    onnx.helper.set_model_props(graph, {TILE_METADATA_KEY: spec_to_json(model.spec)})
    return graph
