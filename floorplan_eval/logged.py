"""`log_floorplan_eval`: score, log, and return the evaluation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from floorplan_eval.evaluating import score_all
from floorplan_eval.evaluation import Evaluation
from floorplan_eval.settings import read_settings
from floorplan_eval.tracking import Destination

if TYPE_CHECKING:
    from concurrent.futures import Executor


def log_floorplan_eval(
    run: Any,
    pred: Any,
    truth: Any,
    step: int | None = None,
    prefix: str = "val",
    *,
    report_every: int = 1,
    pictures: int = 3,
    all_metrics: bool = False,
    strict: bool = False,
    workers: int = 1,
    executor: Executor | None = None,
    **settings: Any,
) -> Evaluation:
    """Score predicted plans against the truth, as `evaluate` does, and log the result.

    `run` is an MLflow run or run id, a W&B run, a Lightning logger, a list of these, or None for
    the active run. Without `step`, each call takes the next one. Keys start with `prefix`.

    Scalars go at every call: the main ones, or `all_metrics`. Reports, tables and pictures go at
    the first call and then every `report_every` calls (0: never). `pictures` is how many of the
    worst plans, and how many fixed ones, are drawn.

    A tracker's fault is a warning, and what was not sent is kept on disk; `strict` raises instead.
    Under `torch.distributed`, only rank 0 logs. docs/trackers.md has the details.
    """
    checked = read_settings(settings)
    destination = Destination(
        run,
        step=step,
        prefix=prefix,
        report_every=report_every,
        pictures=pictures,
        all_metrics=all_metrics,
        strict=strict,
    )
    results = score_all(pred, truth, checked, workers, executor)
    destination.log(results)
    return Evaluation(results)
