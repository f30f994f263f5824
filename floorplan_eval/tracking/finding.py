"""From whatever the user has at hand to the runs behind it."""

from __future__ import annotations

import reprlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from floorplan_eval.errors import FloorplanError
from floorplan_eval.tracking.interface import Target

_GROUP = "floorplan_eval.trackers"
_ACCEPTED = (
    "an MLflow ActiveRun, Run or run id; a W&B Run; the mlflow or wandb module, or None, "
    "for the active run; a Lightning MLFlowLogger or WandbLogger; or a list of these"
)


@cache
def adapters() -> dict[str, Any]:
    """The installed adapters by name. Importing one does not import its tracker."""
    if sys.version_info >= (3, 10):
        found = entry_points(group=_GROUP)
    else:
        found = entry_points().get(_GROUP, ())
    return {each.name: each.load() for each in found}


def answers(question: str, run: Any) -> Iterator[Any]:
    """What the adapters that have this function, and know this kind of run, make of it."""
    for adapter in adapters().values():
        answer = getattr(adapter, question)(run) if hasattr(adapter, question) else None
        if answer is not None:
            yield answer


def find_targets(run: Any) -> list[Target]:
    """Each run once. There may be none, as for a logger that is switched off."""
    if isinstance(run, (list, tuple)):
        if not run:
            raise FloorplanError(f"run is an empty list; it must be {_ACCEPTED}")
        targets = [target for each in run for target in find_targets(each)]
    elif found := list(answers("find_targets", run)):
        targets = [target for each in found for target in each]
    elif isinstance(run, Target):
        targets = [run]
    elif run is None:
        raise FloorplanError(
            "run is None, and no run is active: call mlflow.start_run() or wandb.init() first, "
            "or pass the run. evaluate() scores without a tracker."
        )
    else:
        raise FloorplanError(f"run must be {_ACCEPTED}, not {reprlib.repr(run)}")
    return [each for place, each in enumerate(targets) if each not in targets[:place]]
