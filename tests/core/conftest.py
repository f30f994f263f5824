import pytest

from tests.shapes import read_lines


@pytest.fixture(scope="session")
def recognisers(data):
    """Each recogniser's predictions by name, and their truth in the same order."""
    names = ("weak", "strong", "strong-unjoined")
    pred = {name: read_lines(data / f"predictions/r2v-{name}.jsonl") for name in names}
    truth = {plan["id"]: plan for plan in read_lines(data / "plans/r2v.jsonl")}
    return pred, [truth[plan["id"]] for plan in pred["weak"]]
