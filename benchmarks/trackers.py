"""What logging adds to a validation, on a local SQLite store and an offline W&B run.

These are wall times, since W&B works in a process of its own. Each call is timed to its end,
uploads included.
"""

from __future__ import annotations

import logging
import os
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.measuring import Row
from examples.generated_plans import make_plan, predict
from floorplan_eval import Evaluation, evaluate
from floorplan_eval.tracking import courier


def _scored(count: int) -> Evaluation:
    truth = [make_plan(seed) for seed in range(count)]
    return evaluate([predict(plan) for plan in truth], truth)


def _seconds(result: Evaluation, run: Any, **options: Any) -> float:
    start = time.perf_counter()
    result.log(run, **{"strict": True, **options})
    return time.perf_counter() - start


@contextmanager
def _mlflow_run(folder: Path) -> Iterator[Any]:
    import mlflow

    from floorplan_eval_mlflow import MlflowTarget

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    client = mlflow.MlflowClient(f"sqlite:///{(folder / 'mlflow.db').as_posix()}")
    run = client.create_run(client.create_experiment("benchmark", (folder / "files").as_uri()))
    yield MlflowTarget(run.info.run_id, client.tracking_uri)


@contextmanager
def _wandb_run(folder: Path) -> Iterator[Any]:
    import wandb

    with wandb.init(dir=folder, mode="offline", settings={"silent": True, "console": "off"}) as run:
        yield run
    wandb.teardown()


def _tracker_rows(name: str, run: Any, small: Evaluation) -> Iterator[Row]:
    times = [_seconds(small, run, pictures=0) for _ in range(204)]
    early, late = (statistics.median(times[call - 1 : call + 4]) for call in (2, 200))
    yield (
        f"{name}: call 200 against call 2 (medians of five; 10 plans, with reports)",
        f"{late * 1000:.0f} ms against {early * 1000:.0f} ms",
        "no more",
    )
    for what, options in [
        ("everything", {}),
        ("without pictures", {"pictures": 0}),
        ("scalars only", {"report_every": 0}),
    ]:
        # A fresh evaluation each time, which has cached nothing.
        seconds = min(_seconds(_scored(1000), run, prefix="large", **options) for _ in range(2))
        yield f"{name}: logging 1,000 plans, {what}", f"{seconds:.2f} s", ""


def _outage_rows(small: Evaluation) -> Iterator[Row]:
    from floorplan_eval_mlflow import MlflowTarget

    for state in ("stopped", "hanging"):
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))
            if state == "hanging":
                server.listen()
            run = MlflowTarget("0" * 32, f"http://127.0.0.1:{server.getsockname()[1]}")
            first, second = (_seconds(small, run, report_every=0, strict=False) for _ in range(2))
        courier.finish()
        courier._couriers.clear()
        yield (
            f"MLflow's server {state}: the first call, and the next",
            f"{first:.2f} s, {second:.2f} s",
            "a few seconds",
        )


def rows() -> Iterator[Row]:
    small = _scored(10)
    with tempfile.TemporaryDirectory() as folder:
        homes = ("FLOORPLAN_EVAL_UNSENT", "WANDB_DATA_DIR", "WANDB_CACHE_DIR")
        with mock.patch.dict(os.environ, dict.fromkeys(homes, folder)):
            for name, opened in (("MLflow", _mlflow_run), ("W&B", _wandb_run)):
                with opened(Path(folder)) as run:
                    yield from _tracker_rows(name, run, small)
            yield from _outage_rows(small)
