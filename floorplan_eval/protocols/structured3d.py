"""Rooms, corners and angles on Structured3D, as HEAT and RoomFormer report them.

Precision and recall are averaged over scenes, and F1 is that of the two averages.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from floorplan_eval.errors import FloorplanError
from floorplan_eval.formats.structured3d import TEST_SCENES, WRONG_SCENES
from floorplan_eval.geometry.arrays import divide
from floorplan_eval.names import digest
from floorplan_eval.pool import Pool, Score, Scores, headline
from floorplan_eval.protocols import Protocol
from floorplan_eval.protocols.canvas import SIZE
from floorplan_eval.protocols.structured3d_scene import Scene, count_openings, count_rooms, prepare
from floorplan_eval.schema import Floorplan

MOST_ELEMENTS, MOST_VERTICES = 1_000, 50_000  # on one side of a scene

_HEADINGS = {
    "room": "Room",
    "corner": "Corner",
    "angle": "Angle",
    "semantic_room": "Semantic room",
    "window_door": "Window/door",
}
_RATIOS = {"precision": "Prec.", "recall": "Rec.", "f1": "F1"}
_OTHER_FRAME = (
    "the truth is not in the 256 × 256 frame of the density map, which structured3d needs. "
    "Structured3D's own annotations are in millimetres, and only the point cloud tells the frame: "
    "use MonteFloor's copy (montefloor_data/test). If it is in that frame, set its image_size"
)


def _measure(
    name: str, overlap_rule: bool, pred: Floorplan | None, truth: Floorplan
) -> dict[str, float]:
    pred = pred or Floorplan()
    _check(pred, "prediction")
    _check(truth, "truth")
    scene = prepare(pred, truth)
    counts, sums = count_rooms(scene, overlap_rule), _about_input(scene, pred, truth)
    if truth.image_size is None and (
        truth.meters_per_unit or sums["truth_off_canvas"] or (truth.rooms and not scene.true)
    ):
        raise FloorplanError(_OTHER_FRAME)
    if not sums["without_ends"]:
        for index, each in enumerate(pred.doors_windows if truth.doors_windows else ()):
            if each.start is None or each.end is None:
                raise FloorplanError(
                    f"doors_windows[{index}] of the prediction has no start and end, which {name} "
                    "compares. Give them, or leave the openings out to score rooms alone"
                )
        counts["window_door"] = count_openings(pred.doors_windows, truth.doors_windows)
    for kind, (correct, predicted, true) in counts.items():
        sums[f"{kind}/precision"] = correct / max(predicted, 1)
        sums[f"{kind}/recall"] = correct / max(true, 1)
        sums[f"{kind}/true"], sums[f"{kind}/either"] = true > 0, true + predicted > 0
    return {f"{name}/{key}": value for key, value in sums.items()}


def _check(plan: Floorplan, side: str) -> None:
    if plan.image_size not in (None, (SIZE, SIZE)):
        raise FloorplanError(
            f"image_size of the {side} is {list(plan.image_size)}; structured3d needs both sides "
            "in the 256 × 256 frame of the density map"
        )
    for what, number, most in (
        ("rooms", len(plan.rooms), MOST_ELEMENTS),
        ("openings", len(plan.doors_windows), MOST_ELEMENTS),
        ("vertices", sum(len(room.polygon) for room in plan.rooms), MOST_VERTICES),
    ):
        if number > most:
            raise FloorplanError(f"the {side} has {number:,} {what}; structured3d takes {most:,}")


def _about_input(scene: Scene, pred: Floorplan, truth: Floorplan) -> dict[str, float]:
    rings, first = scene.rings, scene.first_predicted
    outside = rings.ring[((rings.points < 0) | (rings.points >= SIZE)).any(axis=1)].tolist()
    return {
        "no_outline": not scene.outlined,
        "off_canvas": bool(outside),
        "truth_off_canvas": bool(outside) and outside[0] < first,
        "true_labels": any(scene.labels[:first]),
        "predicted_labels": any(scene.labels[first:]),
        "predicted_rooms": len(rings.sizes) - first,
        "given_rooms": len(pred.rooms),
        "predicted_openings": len(pred.doors_windows),
        "without_ends": any(None in (each.start, each.end) for each in truth.doors_windows),
    }


def _score(name: str, pool: Pool) -> Scores:
    scores = {}
    usable = {
        "semantic_room": pool[f"{name}/true_labels"] > 0,
        "window_door": pool[f"{name}/without_ends"] == 0,
    }
    for kind in _HEADINGS:
        sums = {part: pool[f"{name}/{kind}/{part}"] for part in (*_RATIOS, "true", "either")}
        precision = divide(sums["precision"], sums["either"])
        recall = divide(sums["recall"], sums["true"])
        values = precision, recall, divide(2 * precision * recall, precision + recall)
        defined = (sums["either"] > 0) & usable.get(kind, True)
        for part, value in zip(_RATIOS, values):
            score = Score(np.where(defined, value, np.nan), sums["true"] * defined)
            scores[f"{name}/{kind}_{part}"] = score
    return headline(scores)


def _not_predicted(name: str, total: Pool) -> list[str]:
    """The semantic scores that the truth has, of which the model predicts nothing."""
    needs = {"semantic_room": "predicted_labels", "window_door": "predicted_openings"}
    scores = _score(name, total)
    return [
        kind
        for kind, need in needs.items()
        if np.any(scores[f"{name}/{kind}_f1"].basis or 0) and not total[f"{name}/{need}"][0]
    ]


def _columns(name: str, total: Pool) -> dict[str, str]:
    blank = _not_predicted(name, total)
    return {
        f"{heading} {short}": f"{name}/{kind}_{part}"
        for kind, heading in _HEADINGS.items()
        for part, short in _RATIOS.items()
        if kind not in blank
    }


def _notes(name: str, total: Pool) -> list[str]:
    notes, plans = [], len(total.tally)
    if number := total[f"{name}/no_outline"][0]:
        notes.append(
            f"No outline in {number:,.0f} of {plans:,} true plans, so no pixel is ignored there "
            "and a borderline match can differ from the papers'. Their truth is MonteFloor's "
            "annotation_3d.json, which has it."
        )
    if number := total[f"{name}/off_canvas"][0]:
        notes.append(
            f"Rooms reach off the 256 × 256 canvas in {number:,.0f} of {plans:,} plans; "
            "the official masks can differ there."
        )
    if total[f"{name}/given_rooms"][0] and not total[f"{name}/predicted_rooms"][0]:
        notes.append(
            "Every predicted room was discarded for having under 4 vertices or 100 pixels. "
            "Coordinates from 0 to 1 must be multiplied by 255."
        )
    if total[f"{name}/without_ends"][0]:
        notes.append("No window_door score: it needs start and end on every true opening.")
    if blank := _not_predicted(name, total):
        notes.append(f"Not in the row, and 0 only since none is predicted: {', '.join(blank)}.")
    scenes = {int(each) for each in total.tally.ids if each.isdecimal() and len(each) < 9}
    if len(scenes) == plans and TEST_SCENES != scenes <= TEST_SCENES | WRONG_SCENES:
        notes.append(
            f"This is not the papers' test split: it has {len(scenes & TEST_SCENES)} of its "
            f"{len(TEST_SCENES)} scenes, and {len(scenes & WRONG_SCENES)} that it leaves out."
        )
    return notes


def _fingerprint(truth: Floorplan) -> int:
    ends = [(each.start, each.end) for each in truth.doors_windows]
    return int.from_bytes(digest(repr((truth.outline, sorted(map(repr, ends))))), "little")


def _variant(name: str, version: str, overlap_rule: bool) -> Protocol:
    return Protocol(
        name,
        version,
        partial(_measure, name, overlap_rule),
        partial(_score, name),
        _fingerprint,
        partial(_columns, name),
        f"{name}/room_f1",
        partial(_notes, name),
    )


PROTOCOLS = (
    _variant("structured3d", "RoomFormer e88a7e3", True),
    _variant("structured3d_no_overlap", "Raster2Seq 031f565, with RoomFormer's averaging", False),
)
