"""Score floor plan recognition models, and log the results to MLflow or Weights & Biases."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from floorplan_eval.version import __version__

if TYPE_CHECKING:
    from floorplan_eval.comparing import compare
    from floorplan_eval.errors import FloorplanError, FloorplanWarning
    from floorplan_eval.evaluating import evaluate
    from floorplan_eval.evaluation import Evaluation
    from floorplan_eval.evaluator import Evaluator
    from floorplan_eval.inputs.prepared import prepare_truth
    from floorplan_eval.inputs.sources import load_floorplan, load_floorplans
    from floorplan_eval.logged import log_floorplan_eval
    from floorplan_eval.report.classic import format_report
    from floorplan_eval.schema import Floorplan
    from floorplan_eval.schema.elements import DoorOrWindow, Room, Wall
    from floorplan_eval.single_pair import doors_windows_f1, rooms_match, walls_iou

__all__ = [
    "DoorOrWindow",
    "Evaluation",
    "Evaluator",
    "Floorplan",
    "FloorplanError",
    "FloorplanWarning",
    "Room",
    "Wall",
    "__version__",
    "compare",
    "doors_windows_f1",
    "evaluate",
    "format_report",
    "load_floorplan",
    "load_floorplans",
    "log_floorplan_eval",
    "prepare_truth",
    "rooms_match",
    "walls_iou",
]

# A name is imported when first used, so a data loader's workers pay only for what they touch.
_HOMES = {
    "comparing": ("compare",),
    "schema.elements": ("DoorOrWindow", "Room", "Wall"),
    "errors": ("FloorplanError", "FloorplanWarning"),
    "evaluating": ("evaluate",),
    "evaluation": ("Evaluation",),
    "evaluator": ("Evaluator",),
    "logged": ("log_floorplan_eval",),
    "inputs.prepared": ("prepare_truth",),
    "report.classic": ("format_report",),
    "schema": ("Floorplan",),
    "single_pair": ("doors_windows_f1", "rooms_match", "walls_iou"),
    "inputs.sources": ("load_floorplan", "load_floorplans"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
