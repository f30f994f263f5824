"""What comparing, the HTML report and pictures cost beside an evaluation, in CPU time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import Any

from examples.generated_plans import make_plan, predict
from floorplan_eval import compare, evaluate

_PLANS = 10_000


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def rows() -> Iterator[tuple[str, str, str]]:
    truth = [make_plan(seed) for seed in range(_PLANS)]
    baseline = evaluate([predict(plan, seed=1) for plan in truth], truth)
    pred = [predict(plan, seed=2) for plan in truth]
    candidate, evaluating = _timed(lambda: evaluate(pred, truth))
    _, comparing = _timed(lambda: compare(baseline, candidate))
    yield (
        f"Compare two runs of {_PLANS:,} plans",
        f"{comparing:.1f} s; evaluating one takes {evaluating:.1f} s",
        "less than evaluating one",
    )
    page, writing = _timed(lambda: candidate.report("html"))
    yield f"HTML report of {_PLANS:,} plans", f"{writing:.2f} s, {len(page) / 1e6:.1f} MB", "none"
    _, drawing = _timed(lambda: [each.png for each in candidate.worst(20)])
    yield "One overlay as PNG", f"{drawing / 20 * 1000:.0f} ms", "none"
