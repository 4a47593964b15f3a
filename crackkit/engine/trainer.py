"""The one trainer."""

import weakref
from collections.abc import Iterable
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.engine import DefaultTrainer, HookBase, hooks
from detectron2.solver import build_optimizer, get_default_optimizer_params
from detectron2.solver.build import maybe_add_gradient_clipping
from detectron2.utils import comm
from torch import nn

from crackkit.data import loaders
from crackkit.data.datasets import Record
from crackkit.engine.best_model import keep_if_best
from crackkit.engine.checkpoint import StrictCheckpointer
from crackkit.engine.models import build_untrained_model
from crackkit.errors import CrackkitError
from crackkit.evaluation.dense_evaluator import DenseEvaluator


class Trainer(DefaultTrainer):
    """Detectron2's trainer with crackkit's data, scores and checkpoints."""

    def __init__(self, cfg: CfgNode) -> None:
        metrics = self.build_evaluator(cfg, "").metric_names()
        if cfg.TEST.BEST_METRIC not in metrics:
            raise CrackkitError(
                f"TEST.BEST_METRIC is {cfg.TEST.BEST_METRIC!r}; use one of {metrics}."
            )
        self.results: dict[str, Any] = {}
        super().__init__(cfg)

    def build_hooks(self) -> list[HookBase]:
        # `DefaultTrainer` offers no earlier place to replace its checkpointer.
        self.checkpointer = StrictCheckpointer(
            self.model, self.cfg.MODEL.CLASS_NAMES, self.cfg.OUTPUT_DIR, trainer=weakref.proxy(self)
        )
        return [
            hooks.EvalHook(self.cfg.TEST.EVAL_PERIOD, self._validate)
            if isinstance(hook, hooks.EvalHook)
            else hook
            for hook in super().build_hooks()
        ]

    def resume_or_load(self, resume: bool = True) -> None:
        if resume and self.checkpointer.has_checkpoint():
            super().resume_or_load(resume=True)
        else:
            self.checkpointer.start_from(self.cfg.MODEL.WEIGHTS, self.cfg.MODEL.FRESH_PARAMETERS)

    def state_dict(self) -> dict[str, Any]:
        # Detectron2 0.6 leaves out the inner trainer, and with it the optimiser.
        return {**super().state_dict(), "inner": self._trainer.state_dict()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._trainer.load_state_dict(state_dict["inner"])

    def _validate(self) -> dict[str, Any]:
        self.results = self.test(self.cfg, self.model)
        if self.results and comm.is_main_process():
            keep_if_best(self.checkpointer, self.results, self.cfg.TEST.BEST_METRIC, self.iter)
        return self.results

    @classmethod
    def build_model(cls, cfg: CfgNode) -> Any:
        model: Any = build_untrained_model(cfg)
        if cfg.INPUT.CROP_PX % model.spec.stride_px:
            raise CrackkitError(
                f"INPUT.CROP_PX is {cfg.INPUT.CROP_PX}; use a multiple of {model.spec.stride_px}."
            )
        return model.to(memory_format=torch.channels_last)

    @classmethod
    def build_optimizer(cls, cfg: CfgNode, model: nn.Module) -> Any:
        solver = cfg.SOLVER
        if solver.OPTIMIZER == "SGD":
            return build_optimizer(cfg, model)
        adaptive = {"Adam": torch.optim.Adam, "AdamW": torch.optim.AdamW}.get(solver.OPTIMIZER)
        if adaptive is None:
            raise CrackkitError(
                f"SOLVER.OPTIMIZER is {solver.OPTIMIZER!r}; use AdamW, Adam or SGD."
            )
        groups = get_default_optimizer_params(model, weight_decay_norm=solver.WEIGHT_DECAY_NORM)
        clipped = maybe_add_gradient_clipping(cfg, adaptive)
        return clipped(groups, lr=solver.BASE_LR, weight_decay=solver.WEIGHT_DECAY, fused=True)

    @classmethod
    def build_train_loader(cls, cfg: CfgNode) -> Iterable[list[Record]]:
        return loaders.build_train_loader(cfg)

    @classmethod
    def build_test_loader(cls, cfg: CfgNode, dataset_name: str) -> Iterable[list[Record]]:
        return loaders.build_test_loader(cfg, dataset_name)

    @classmethod
    def build_evaluator(cls, cfg: CfgNode, dataset_name: str) -> DenseEvaluator:
        return DenseEvaluator(cfg.MODEL.CLASS_NAMES)
