"""CPU time from dicts to metrics, beside the peer's three functions on the same plans."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from benchmarks import peer
from benchmarks.measuring import DATA, Row, least_seconds, real_plans
from examples.generated_plans import make_plan, predict
from floorplan_eval import evaluate, prepare_truth


def _compared(name: str, pred: list[Any], truth: list[Any], goals: bool) -> Iterator[Row]:
    theirs = peer.score(pred, truth)["seconds"]
    yield f"{name}: the peer", f"{1000 * theirs / len(pred):.2f} ms a plan", ""
    prepared = prepare_truth(truth)

    def singly() -> None:
        for own, true in zip(pred, truth):
            evaluate(own, true, metrics="core").metrics  # noqa: B018

    for work, run, goal in (
        ("core", lambda: evaluate(pred, truth, metrics="core").metrics, "40×"),
        (
            "core, truth prepared",
            lambda: evaluate(pred, prepared, metrics="core").metrics,
            "100× (stretch)",
        ),
        ("whole default set", lambda: evaluate(pred, truth).metrics, "10×"),
        ("core, one plan a call", singly, "8×"),
    ):
        ours = least_seconds(run)
        yield (
            f"{name}: {work}",
            f"{1000 * ours / len(pred):.2f} ms, {theirs / ours:.1f}×",
            goal * goals,
        )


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
