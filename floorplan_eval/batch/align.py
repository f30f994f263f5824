"""Bring the two sides of a batch to the same names, frame and conventions, then match them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from floorplan_eval.batch import conventions
from floorplan_eval.batch.ignore import without_ignored
from floorplan_eval.batch.matches import Matches
from floorplan_eval.batch.rescale import rescaled
from floorplan_eval.batch.side import Side
from floorplan_eval.geometry.arrays import Array
from floorplan_eval.settings import Length, Settings


def align(pred: Side, truth: Side, settings: Settings) -> Matches:
    # The peer knows neither scales nor frames, and sequential matching gives its numbers.
    in_metres = None if settings.sequential else 0.25
    radius = _in_units(settings.match_radius, truth, Length(20), in_metres)
    tolerance = _in_units(settings.tolerance, truth, Length(1, "%"), 0.15)
    if not settings.sequential:
        pred = rescaled(pred, truth)
    pred, truth = _without_omitted(pred, truth), _without_omitted(truth, pred)
    pred, truth = _with_shared_names(pred, truth, settings)
    if settings.min_score:
        pred = _confident(pred, settings)
    if settings.door_swings:
        pred, truth = conventions.at_gaps(pred, truth), conventions.at_gaps(truth, pred)
    if settings.trim_rooms:
        pred, truth = conventions.with_rooms_trimmed(pred, truth, tolerance)
    if settings.cut_openings:
        pred, truth = (
            conventions.cut_at(truth.openings, side, tolerance) for side in (pred, truth)
        )
    return without_ignored(Matches(settings, pred, truth, radius, tolerance))


def _in_units(given: Length | None, truth: Side, default: Length, metres: float | None) -> Array:
    length, scale = given or default, truth.meters_per_unit
    if length.unit == "m":
        return length.amount / scale
    units = length.amount * (truth.diagonal / 100 if length.unit else np.ones(len(truth)))
    return units if given or metres is None else np.where(np.isnan(scale), units, metres / scale)


def _without_omitted(side: Side, other: Side) -> Side:
    """Drop the kinds that either side's format cannot hold."""
    omits = [own.omits + theirs.omits for own, theirs in zip(side.headers, other.headers)]
    if not any(omits):
        return side

    def held(kind: str, plan: Array) -> Array:
        return np.array([kind not in each for each in omits])[plan]

    walls, openings, rooms = side.walls, side.openings, side.rooms
    kind = np.array(side.types, object)[openings.name]
    doors, windows = held("doors", openings.plan), held("windows", openings.plan)
    return replace(
        side,
        walls=walls.where(held("walls", walls.plan)),
        openings=openings.where((doors & (kind != "window")) | (windows & (kind != "door"))),
        rooms=rooms.where(held("rooms", rooms.plan)),
    )


def _with_shared_names(pred: Side, truth: Side, settings: Settings) -> tuple[Side, Side]:
    types, type_codes = _joined(
        (pred.types, truth.types), lambda name: "opening" if settings.merge_openings else name
    )
    labels, label_codes = _joined(
        (pred.labels, truth.labels), lambda name: settings.label_map.get(name, name) if name else ""
    )
    pred, truth = (
        replace(
            side,
            types=types,
            labels=labels,
            openings=replace(side.openings, name=new_types[side.openings.name]),
            rooms=replace(side.rooms, name=new_labels[side.rooms.name]),
        )
        for side, new_types, new_labels in zip((pred, truth), type_codes, label_codes)
    )
    return pred, truth


def _joined(
    vocabularies: tuple[tuple[str, ...], ...], rename: Callable[[str], str]
) -> tuple[tuple[str, ...], list[Array]]:
    renamed = [[rename(name) for name in each] for each in vocabularies]
    code = {name: place for place, name in enumerate(sorted(set().union(*renamed)))}
    return tuple(code), [np.array([code[name] for name in each], np.intp) for each in renamed]


def _confident(pred: Side, settings: Settings) -> Side:
    """Drop predictions below `min_score`. One without a score stays."""

    def least(kind: str) -> float:
        return settings.min_score.get(kind, settings.min_score.get("all", -np.inf))

    walls, openings, rooms = pred.walls, pred.openings, pred.rooms
    by_type = np.array([least(name) for name in pred.types])
    return replace(
        pred,
        walls=walls.where(~(walls.score < least("walls"))),
        openings=openings.where(~(openings.score < by_type[openings.name])),
        rooms=rooms.where(~(rooms.score < least("rooms"))),
    )
