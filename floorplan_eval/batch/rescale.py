"""Bring predictions into the frame of their truth."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from floorplan_eval.batch.conventions import host_walls
from floorplan_eval.batch.side import Side
from floorplan_eval.geometry.arrays import Array, divide, norm
from floorplan_eval.schema import Floorplan


def frame_factors(pred: Floorplan, truth: Floorplan) -> tuple[float, float]:
    """What x and y of the prediction are multiplied by."""
    if pred.image_size and truth.image_size:
        return truth.image_size[0] / pred.image_size[0], truth.image_size[1] / pred.image_size[1]
    if pred.meters_per_unit and truth.meters_per_unit:
        factor = pred.meters_per_unit / truth.meters_per_unit
        return factor, factor
    return 1, 1


def rescaled(pred: Side, truth: Side) -> Side:
    x, y = np.array([frame_factors(*pair) for pair in zip(pred.headers, truth.headers)]).T
    changed = (x != 1) | (y != 1)
    if not changed.any():
        return pred

    def stretched(points: Array, plan: Array) -> Array:
        return points.real * x[plan] + 1j * (points.imag * y[plan])

    walls, openings, rooms = pred.walls, pred.openings, pred.rooms
    lengthening = np.where(changed[walls.plan], norm(stretched(walls.line.axis, walls.plan)), 1)
    # An opening stretches with its wall; with none near, its direction is unknown.
    widening = np.sqrt(x * y)[openings.plan]
    rows, host = host_walls(openings, walls, openings.width / 2)
    widening[rows] = lengthening[host]
    points = stretched(rooms.shape.points, rooms.plan[rooms.shape.vertex_owner])
    return replace(
        pred,
        walls=replace(
            walls,
            start=stretched(walls.start, walls.plan),
            end=stretched(walls.end, walls.plan),
            thickness=divide(walls.thickness * (x * y)[walls.plan], lengthening),
        ),
        openings=replace(
            openings,
            position=stretched(openings.position, openings.plan),
            box=stretched(openings.box, openings.plan[:, None]),
            width=openings.width * widening,
        ),
        rooms=replace(rooms, shape=replace(rooms.shape, points=points)),
    )
