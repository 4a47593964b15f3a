"""The hooks that validate a run and save it. Both also act when its budget ends it early."""

from pathlib import Path
from typing import Any

from detectron2.engine import HookBase
from detectron2.evaluation import DatasetEvaluators
from detectron2.evaluation.testing import flatten_results_dict
from detectron2.utils import comm

from crackkit.engine.best_model import Part, keep_if_best
from crackkit.engine.scene_tuning import parts_by_class
from crackkit.errors import CrackkitError
from crackkit.evaluation.samples import SamplePictures
from crackkit.io.write import write_jpeg
from crackkit.modeling.added_classes import trains_scene_heads

_USUAL_METRICS = "dense/F1", "coco/box_AP"


class Validation(HookBase):
    """Scores `DATASETS.TEST`, draws samples, and keeps the best weights.

    Args:
        best_metric: The score that chooses `model_best.pth`. If empty, it is the pixels' F1, or
            else the boxes' AP, or else the evaluator's first score; and each class on the scene
            network is chosen by its own F1.

    Attributes:
        results: The latest scores.
    """

    def __init__(self, best_metric: str) -> None:
        self._best_metric = best_metric
        self.results: dict[str, Any] = {}

    def before_train(self) -> None:
        if self.trainer.cfg.TEST.AT_START and not self.trainer.start_iter:
            self._validate(0)

    def after_step(self) -> None:
        trainer, steps_done = self.trainer, self.trainer.iter + 1
        if trainer.is_finished(steps_done) or _is_due(steps_done, trainer.cfg.TEST.EVAL_PERIOD):
            try:
                self._validate(steps_done)
            except Exception:
                _save(trainer)  # a broken validation set costs no training
                raise

    def _validate(self, steps_done: int) -> None:
        trainer, cfg, samples = self.trainer, self.trainer.cfg, SamplePictures()
        if not cfg.DATASETS.TEST:
            return
        evaluators = [
            DatasetEvaluators([trainer.build_evaluator(cfg, name), samples])
            for name in cfg.DATASETS.TEST
        ]
        self.results, is_best = trainer.test(cfg, trainer.model, evaluators), False
        if comm.is_main_process():
            trainer.storage.put_scalars(**flatten_results_dict(self.results), smoothing_hint=False)
            by_class = trains_scene_heads(cfg) and not self._best_metric
            parts = parts_by_class(cfg) if by_class else [Part([self._metric()])]
            is_best = keep_if_best(trainer.checkpointer, self.results, parts, steps_done - 1)
            if (sheet := samples.sheet()) is not None:
                write_jpeg(Path(cfg.OUTPUT_DIR, f"samples/{steps_done:07}.jpg"), sheet)
                trainer.storage.put_image("photo, labels, prediction", sheet.transpose(2, 0, 1))
        is_best, budget = comm.all_gather(is_best)[0], trainer.budget
        budget.stale_validations = 0 if is_best else budget.stale_validations + 1

    def _metric(self) -> str:
        first, *others = self.trainer.cfg.DATASETS.TEST
        names = list(flatten_results_dict(self.results[first] if others else self.results))
        if not self._best_metric:
            return next((name for name in (*_USUAL_METRICS, *names) if name in names), "")
        if names and not any(f"/{name}".endswith(f"/{self._best_metric}") for name in names):
            raise unknown_metric(self._best_metric, names)
        return self._best_metric


class Checkpoints(HookBase):
    """Saves every `SOLVER.CHECKPOINT_PERIOD` steps, and `model_final.pth` at the end."""

    def after_step(self) -> None:
        trainer, steps_done = self.trainer, self.trainer.iter + 1
        if trainer.is_finished(steps_done):
            _save(trainer, "model_final")
        elif _is_due(steps_done, trainer.cfg.SOLVER.CHECKPOINT_PERIOD):
            _save(trainer)


def unknown_metric(metric: str, names: list[str]) -> CrackkitError:
    """The error for a `TEST.BEST_METRIC` that is not among an evaluator's `names`."""
    return CrackkitError(f"TEST.BEST_METRIC is {metric!r}; use one of {names}.")


def _save(trainer: Any, name: str = "") -> None:
    if comm.is_main_process():
        trainer.checkpointer.save(name or f"model_{trainer.iter:07}", iteration=trainer.iter)


def _is_due(steps_done: int, period: int) -> bool:
    return period > 0 and steps_done % period == 0
