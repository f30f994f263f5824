"""`evaluate`: everything at once."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from floorplan_eval.evaluation import Evaluation
from floorplan_eval.formats.entry import ReadOptions, Source
from floorplan_eval.ids import id_order
from floorplan_eval.inputs.pairing import pair_up
from floorplan_eval.inputs.prepared import PreparedTruth
from floorplan_eval.inputs.sources import as_path, open_source
from floorplan_eval.protocols import find_protocol
from floorplan_eval.results import Results
from floorplan_eval.scoring.finishing import finish
from floorplan_eval.scoring.parallel import score_pairs
from floorplan_eval.settings import Settings, read_settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Given the number of plans, a context whose value is called as plans are done.
Progress = Callable[[int], AbstractContextManager[Callable[[int], Any]]]


def evaluate(
    pred: Any, truth: Any, *, workers: int = 1, executor: Executor | None = None, **settings: Any
) -> Evaluation:
    """Score predicted plans against the truth.

    Each side is one plan (a dict, a `Floorplan` or a path) or many (a sequence, an iterator, a
    mapping from id to plan, a folder or a JSON Lines file). `workers` uses local processes, and
    `executor` any `concurrent.futures` executor. docs/settings.md lists the settings.

    >>> room = {"rooms": [{"polygon": [[0, 0], [2, 0], [2, 2], [0, 2]]}]}
    >>> half = {"rooms": [{"polygon": [[0, 0], [1, 0], [1, 2], [0, 2]]}]}
    >>> evaluate(half, room).metrics["rooms/mean_iou"]
    0.5
    """
    return Evaluation(score_all(pred, truth, read_settings(settings), workers, executor))


def score_all(
    pred: Any,
    truth: Any,
    settings: Settings,
    workers: int = 1,
    executor: Executor | None = None,
    progress: Progress = lambda total: nullcontext(lambda done: None),
) -> Results:
    pairs, skipped = pair_up(*open_sides(pred, truth, settings), settings.unpaired)
    if all(pair.id is not None for pair in pairs):  # saves sorting, and so copying, the results
        pairs.sort(key=lambda pair: id_order(pair.id or ""))
    prepared = truth if isinstance(truth, PreparedTruth) else None
    with progress(len(pairs)) as advance:
        parts = score_pairs(pairs, settings, prepared, workers, executor, advance)
    del pairs
    return finish(parts, settings, skipped)


def open_sides(pred: Any, truth: Any, settings: Settings) -> tuple[Source, Source]:
    protocol = find_protocol(settings.protocol)
    shared = settings.format or (protocol.format if protocol else None)
    if isinstance(truth, PreparedTruth):
        true, path = truth._source, truth._path
    else:
        options = ReadOptions(settings.truth_format or shared, settings.classes)
        true, path = open_source(truth, "truth", options), as_path(truth)
    options = ReadOptions(settings.pred_format or shared, settings.classes, path)
    return open_source(pred, "pred", options), true
