"""Every case and total against what the official evaluators returned."""

import json

import pytest

from floorplan_eval import evaluate
from tests.shapes import read_lines

EXACT = {"abs": 1e-12}
KINDS = {"angles": "angle", "room_sem": "semantic_room"}
RATIOS = {"prec": "precision", "rec": "recall", "f1": "f1"}
MEANS = {
    "overall_acc": "overall_accuracy",
    "mean_acc": "mean_accuracy",
    "room_mean_acc": "room_mean_accuracy",
    "freq_weighted_iou": "frequency_weighted_iou",
}


def scored(data, file, protocol, variant=None):
    """Each plan's row and the set's metrics, each with its id and what is expected of it."""
    cases = read_lines(data / "golden" / f"{file}.jsonl")
    total = json.loads((data / "golden" / "totals.json").read_text())[file]
    pred, truth = ({case["id"]: case[side] for case in cases} for side in ("pred", "truth"))
    result = evaluate(pred, truth, protocol=protocol, metrics="core")
    rows = {row["id"]: row for row in result.per_plan}
    assert len(rows) == len(cases) >= 8
    pairs = [*((case["id"], rows[case["id"]], case) for case in cases), ("", result.metrics, total)]
    return [
        (name, row, case["variants"][variant] if variant else case["expected"])
        for name, row, case in pairs
    ]


@pytest.mark.parametrize(
    ("file", "protocol", "variant"),
    [
        ("structured3d", "structured3d", None),
        ("structured3d-real", "structured3d", None),
        ("structured3d", "structured3d_no_overlap", "no_overlap_rule"),
    ],
)
def test_structured3d(data, file, protocol, variant):
    for name, row, expected in scored(data, file, protocol, variant):
        for key, value in expected.items():
            kind, part = key.rsplit("_", 1)
            own = row[f"{protocol}/{KINDS.get(kind, kind)}_{RATIOS[part]}"]
            assert own == pytest.approx(value, **EXACT), (name, key)


@pytest.mark.parametrize(
    ("protocol", "variant"),
    [
        ("spatiallm", None),
        ("spatiallm_corrected", "absolute_distance"),
        ("spatiallm_before_wall_fix", "before_wall_id_fix"),
    ],
)
def test_spatiallm(data, protocol, variant):
    for name, row, expected in scored(data, "spatiallm", protocol, variant):
        for kind, values in expected.items():
            for key, threshold in (("25", "0.25"), ("50", "0.5")):
                value = values[f"f1@{threshold}" if name else threshold]
                own = row[f"{protocol}/{kind}_f1_{key}"]
                assert own == pytest.approx(value, **EXACT), (name, kind, key)


def by_class(row, prefix):
    return [value for key, value in row.items() if key.startswith(f"{prefix}_by_class/")]


def test_cubicasa5k(data):
    for name, row, expected in scored(data, "cubicasa5k", "cubicasa5k"):
        for kind, values in expected.items():
            prefix = f"cubicasa5k/{kind}_"
            lists = {"class_acc": f"{prefix}accuracy", "class_iou": f"{prefix}iou"}
            for key, value in values.items():
                own = (
                    by_class(row, lists[key]) if key in lists else row[prefix + MEANS.get(key, key)]
                )
                assert own == pytest.approx(value, **EXACT), (name, kind, key)


def test_deepfloorplan(data):
    for name, row, expected in scored(data, "deepfloorplan", "deepfloorplan"):
        for key, own in (("class_acc", "accuracy"), ("class_iou", "iou")):
            values = by_class(row, f"deepfloorplan/{own}")
            assert values == pytest.approx(expected[key], **EXACT), (name, key)
        for key, value in expected["printed"].items():
            assert float(f"{row[f'deepfloorplan/{MEANS.get(key, key)}']:.4g}") == value, (name, key)
