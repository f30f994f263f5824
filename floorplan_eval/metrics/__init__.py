"""Each module is one family of metrics, of one shape:

- `measure(matches)` gives sums that add up over plans;
- `score(pool)` turns pooled sums into scores;
- `record(matches)`, where there is one, gives tables of what cannot be summed.

A family that needs more than a batch holds has `measure_plan(pred, truth, settings)` instead.

Saved evaluations hold the sums and tables by name, so a name never changes its meaning.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from types import ModuleType

from floorplan_eval.batch.matches import Matches
from floorplan_eval.pool import Scores
from floorplan_eval.tally import Sums, Tables

CORE = ("wall_iou", "opening_f1", "room_iou", "input_counts")


@cache
def family(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def measure_all(matches: Matches) -> tuple[Sums, Tables]:
    sums: Sums = {}
    tables: Tables = {}
    for module in map(family, (*CORE, *matches.settings.metrics)):
        if hasattr(module, "measure"):
            sums.update(module.measure(matches))
        if hasattr(module, "record"):
            tables.update(module.record(matches))
    return sums, tables


def in_reading_order(scores: Scores) -> Scores:
    """`score` first, then keys by their first segment, in the order in which each first came."""
    section = {"score": 0}
    for key in scores:
        section.setdefault(key.split("/")[0], len(section))
    return dict(sorted(scores.items(), key=lambda item: section[item[0].split("/")[0]]))
