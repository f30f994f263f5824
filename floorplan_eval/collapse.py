"""When scores collapse, try the usual mix-ups of coordinates on a few plans and name the cause."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from floorplan_eval.batch.sketch import restore
from floorplan_eval.elements import DoorOrWindow, Room, Wall
from floorplan_eval.errors import FloorplanError
from floorplan_eval.fields import Point
from floorplan_eval.formats.entry import Held
from floorplan_eval.formulas import quality
from floorplan_eval.geometry.arrays import Array
from floorplan_eval.keeping import followed_rows
from floorplan_eval.pairing import Pair
from floorplan_eval.pool import Pool
from floorplan_eval.schema import Floorplan
from floorplan_eval.scoring import Reader, Scorer
from floorplan_eval.settings import Length, Settings
from floorplan_eval.tally import Tally, concatenate

_COLLAPSED = 0.5
_MOST_POINTS = 2000  # per plan tried, so that a hint never costs more than a moment
_TRIAL = Settings(match_radius=Length(3, "%"), metrics=("wall_length",), keep_plans=0)


def likely_mix_up(total: Pool, settings: Settings) -> list[str]:
    if not quality(total, settings)[0] < _COLLAPSED:
        return []
    plans = [
        (restore(total.tally, row, "pred").plan, restore(total.tally, row, "truth").plan)
        for row in followed_rows(total.tally)
    ]
    plans = [pair for pair in plans if all(1 < len(_points(each)) < _MOST_POINTS for each in pair)]
    if not plans:
        return []
    own, true = (np.median([np.abs(_points(each)).max() for each in side]) for side in zip(*plans))
    if min(own, true) <= 1.5 and max(own, true) > 4 * min(own, true) + 1.5:
        side = "predictions seem" if own < true else "truth seems"
        return [
            f"Scores are low, and the {side} normalised to 0–1 while the other side is not. "
            "Give that side image_size [1, 1] and the other its own, and they are rescaled."
        ]
    try:
        as_given, swapped, flipped = _trial_scores(plans)
    except FloorplanError:
        return []
    if max(swapped, flipped) < max(1.5 * as_given, as_given + 0.15):
        return []
    if swapped > flipped:
        return [
            "Scores are low, and far higher with x and y swapped. "
            "Points are [x, y], not [row, column]."
        ]
    return [
        "Scores are low, and far higher with y flipped. "
        "One side's y seems to run up, the other's down."
    ]


def _points(plan: Floorplan) -> Array:
    ends = [point for wall in plan.walls for point in (wall.start, wall.end)]
    corners = [point for room in plan.rooms for point in room.polygon]
    return np.array(ends + corners + [each.position for each in plan.doors_windows])


def _moved(plan: Floorplan, move: Callable[[Point], Point]) -> Floorplan:
    return replace(
        plan,
        walls=[Wall(move(each.start), move(each.end), each.thickness) for each in plan.walls],
        doors_windows=[DoorOrWindow(each.type, move(each.position)) for each in plan.doors_windows],
        rooms=[Room([move(point) for point in each.polygon]) for each in plan.rooms],
    )


def _flipped(pred: Floorplan, truth: Floorplan) -> Floorplan:
    """Mirrored so that the middles of the two sides meet, wherever the axis of the flip was."""
    twice = sum((y.min() + y.max()) / 2 for y in (_points(pred)[:, 1], _points(truth)[:, 1]))
    return _moved(pred, lambda point: (point[0], twice - point[1]))


def _trial_scores(plans: list[tuple[Floorplan, Floorplan]]) -> Array:
    trials = [
        (variant, truth)
        for pred, truth in plans
        for variant in (
            pred,
            _moved(pred, lambda point: (point[1], point[0])),
            _flipped(pred, truth),
        )
    ]
    reader, scorer = Reader(_TRIAL), Scorer(_TRIAL)
    scorer.add(reader.copy(Pair(None, Held(None, "", a), Held(None, "", b))) for a, b in trials)
    scorer.flush()
    tally: Tally = concatenate(scorer.parts)
    return quality(Pool(tally, np.arange(len(tally)) % 3), _TRIAL)
