import pytest

from examples.generated_plans import make_plan, predict
from floorplan_eval import evaluate
from tests.shapes import door, plan, room

ODD_NAMES = ["<script>", "a|b", "=1+1", "../x", "$x_1$", "卧室", "</script><img src=x>"]


@pytest.fixture(scope="session")
def truth():
    return [make_plan(seed, rooms=5) for seed in range(45)]


@pytest.fixture(scope="session")
def good(truth):
    return evaluate([predict(each, 0.2) for each in truth], truth)


@pytest.fixture(scope="session")
def poor(truth):
    return evaluate([predict(each, 0.7, seed=1) for each in truth], truth)


@pytest.fixture(scope="session")
def odd():
    """Two runs whose ids, labels and meta values are the odd names. The second finds no door."""

    def plans(*more):
        return [
            plan(room(0, 0, 900, 600, name), *more, id=name, meta={name: name, "by": name})
            for name in ODD_NAMES
        ]

    true = plans(door(300, 0))
    return evaluate(true, true), evaluate(plans(), true)
