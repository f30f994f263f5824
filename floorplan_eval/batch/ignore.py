"""Take out the truth marked `ignore`, and the predictions that found it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floorplan_eval.batch.conventions import cut_walls
from floorplan_eval.batch.matches import Matches
from floorplan_eval.batch.side import Side, Walls
from floorplan_eval.geometry.arrays import Array, marked
from floorplan_eval.geometry.polygon_overlap import shared_area
from floorplan_eval.geometry.segments import beside, parallel_pairs
from floorplan_eval.geometry.spans import Spans


def without_ignored(matches: Matches) -> Matches:
    """The truth that counts is matched first, so an ignored neighbour takes nothing from it."""
    pred, truth = matches.pred, matches.truth
    if not any(each.ignore.any() for each in (truth.walls, truth.openings, truth.rooms)):
        return matches
    counted = replace(matches, truth=_part(truth, ignored=False))
    ignored = replace(matches, truth=_part(truth, ignored=True))

    excused = marked(ignored.opening_pairs().pred, len(pred.openings))
    excused[counted.openings.pred] = False
    openings = pred.openings.where(~excused)

    i, j, _ = ignored.room_overlaps
    shared = shared_area(pred.rooms.shape, i, ignored.truth.rooms.shape, j)
    excused = marked(i[shared >= pred.rooms.shape.area[i] / 2], len(pred.rooms))
    excused[counted.found_rooms.pred] = False
    rooms = pred.rooms.where(~excused)

    removed, spared = (
        _alongside(pred.walls, each.truth.walls, matches.tolerance) for each in (ignored, counted)
    )
    walls = cut_walls(pred.walls, removed, spared, matches.tolerance[pred.walls.plan])
    return replace(counted, pred=replace(pred, walls=walls, openings=openings, rooms=rooms))


def _part(side: Side, *, ignored: bool) -> Side:
    walls, openings, rooms = side.walls, side.openings, side.rooms
    return replace(
        side,
        walls=walls.take(np.flatnonzero(walls.ignore == ignored)),
        openings=openings.take(np.flatnonzero(openings.ignore == ignored)),
        rooms=rooms.take(np.flatnonzero(rooms.ignore == ignored)),
    )


def _alongside(pred: Walls, truth: Walls, tolerance: Array) -> Spans:
    i, j = parallel_pairs(pred.line, truth.line, tolerance)
    return beside(pred.line, i, truth.line, j, tolerance)
