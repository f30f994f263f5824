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
from dataclasses import replace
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
def _mlflow_runs(folder: Path) -> Iterator[Any]:
    import mlflow

    from floorplan_eval_mlflow import MlflowTarget

    logging.getLogger("mlflow").setLevel(logging.WARNING)
    client = mlflow.MlflowClient(f"sqlite:///{(folder / 'mlflow.db').as_posix()}")
    experiment = client.create_experiment("benchmark", (folder / "files").as_uri())
    runs = [client.create_run(experiment) for _ in range(2)]
    yield [MlflowTarget(run.info.run_id, client.tracking_uri) for run in runs]


@contextmanager
def _wandb_runs(folder: Path) -> Iterator[Any]:
    import wandb

    quiet = {"silent": True, "console": "off", "reinit": "create_new"}
    yield [wandb.init(dir=folder, mode="offline", settings=quiet) for _ in range(2)]
    wandb.teardown()


def _tracker_rows(name: str, run: Any, young: Any, small: Evaluation) -> Iterator[Row]:
    for _ in range(199):
        small.log(run, report_every=4, pictures=0, strict=True)
    small.log(young, pictures=0, strict=True)
    # The two runs take turns, so that a busy moment of the machine meets both.
    turns = [[_seconds(small, each, pictures=0) for each in (run, young)] for _ in range(9)]
    late, early = map(statistics.median, zip(*turns))
    yield (
        f"{name}: call 200 against call 2 (medians of the nine from there; 10 plans, with reports)",
        f"{late * 1000:.0f} ms against {early * 1000:.0f} ms",
        "no more",
    )
    large = _scored(1000)._results
    for what, options in [
        ("everything", {}),
        ("without pictures", {"pictures": 0}),
        ("scalars only", {"report_every": 0}),
    ]:
        copies = (Evaluation(replace(large)) for _ in range(2))  # which have cached nothing
        seconds = min(_seconds(each, run, prefix="large", **options) for each in copies)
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
            for name, opened in (("MLflow", _mlflow_runs), ("W&B", _wandb_runs)):
                with opened(Path(folder)) as (run, young):
                    yield from _tracker_rows(name, run, young, small)
            yield from _outage_rows(small)
