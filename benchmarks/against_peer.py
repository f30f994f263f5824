"""CPU time from dicts to metrics, beside the peer's three functions on the same plans."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from benchmarks import peer
from benchmarks.measuring import DATA, Row, least_seconds, real_plans
from examples.generated_plans import make_plan, predict
from floorplan_eval import evaluate, prepare_truth

_ROUNDS = 5


def _warm_seconds(work: Callable[[], Any]) -> float:
    """The second of two runs: the first brings back what was paged out while the peer ran."""
    work()
    return least_seconds(work, 1)


def _compared(name: str, pred: list[Any], truth: list[Any], goals: bool) -> Iterator[Row]:
    """The two take turns, since a machine's speed drifts; each time is the median of its rounds."""
    prepared = prepare_truth(truth)

    def core(pred: Any, truth: Any) -> Any:
        return evaluate(pred, truth, metrics="core").metrics

    works = {
        ("core", "40×"): lambda: core(pred, truth),
        ("core, truth prepared", "100× (stretch)"): lambda: core(pred, prepared),
        ("whole default set", "10×"): lambda: evaluate(pred, truth).metrics,
        ("core, one plan a call", "8×"): lambda: list(map(core, pred, truth)),
    }
    rounds = [
        [peer.score(pred, truth)["seconds"], *map(_warm_seconds, works.values())]
        for _ in range(_ROUNDS)
    ]
    theirs, *ours = (1000 * median(times) / len(pred) for times in zip(*rounds))
    yield f"{name}: the peer", f"{theirs:.1f} ms a plan", ""
    for (work, goal), own in zip(works, ours):
        yield f"{name}: {work}", f"{own:.2f} ms, {theirs / own:.1f}×", goal * goals


def rows() -> Iterator[Row]:
    truth = [make_plan(seed) for seed in range(1000)]
    yield from _compared("1,000 generated plans", list(map(predict, truth)), truth, goals=True)
    if DATA.is_dir():
        by_id = {plan["id"]: plan for plan in real_plans("plans/r2v.jsonl")}
        names = ("weak", "strong", "strong-unjoined")
        pred = [plan for name in names for plan in real_plans(f"predictions/r2v-{name}.jsonl")]
        truth = [{**by_id[plan["id"]], "id": row} for row, plan in enumerate(pred)]
        pred = [{**plan, "id": row} for row, plan in enumerate(pred)]
        yield from _compared("300 real predictions", pred, truth, goals=False)
