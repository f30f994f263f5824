"""One side of a batch, the predictions or the truth, as arrays sorted by plan."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from floorplan_eval.geometry.arrays import Array, add_up
from floorplan_eval.geometry.boxes import Boxes
from floorplan_eval.geometry.polygons import Polygons
from floorplan_eval.geometry.rectangles import Rectangles
from floorplan_eval.geometry.segments import Segments
from floorplan_eval.schema import Floorplan

Some = TypeVar("Some", bound="Elements")


@dataclass(frozen=True)
class Elements:
    """A predicted element without usable geometry stays, with NaN for it, and matches nothing."""

    plan: Array
    index: Array  # its place in the user's list
    score: Array  # NaN where there is none
    ignore: Array

    def __len__(self) -> int:
        return len(self.plan)

    def take(self: Some, rows: Array) -> Some:
        values = [getattr(self, field.name) for field in dataclasses.fields(self)]
        taken: list[Any] = [v.take(rows) if isinstance(v, Polygons) else v[rows] for v in values]
        return type(self)(*taken)

    def where(self: Some, mask: Array) -> Some:
        return self if mask.all() else self.take(np.flatnonzero(mask))


@dataclass(frozen=True)
class Walls(Elements):
    start: Array
    end: Array
    thickness: Array

    @cached_property
    def line(self) -> Segments:
        return Segments(self.plan, self.start, self.end)

    @cached_property
    def rectangles(self) -> Rectangles:
        return Rectangles(self.line, self.thickness)

    @property
    def usable(self) -> Array:
        return self.line.length > 0


@dataclass(frozen=True)
class Openings(Elements):
    position: Array
    width: Array
    box: Array  # (n, 4) corners, NaN where there is no box
    name: Array  # an index into `Side.types`

    @property
    def usable(self) -> Array:
        return ~np.isnan(self.position)


@dataclass(frozen=True)
class Rooms(Elements):
    shape: Polygons
    name: Array  # an index into `Side.labels`; 0 is no label

    @property
    def boxes(self) -> Boxes:
        return Boxes(self.plan, self.shape.bounds)

    @cached_property
    def edges(self) -> Segments:
        """Every edge, with its room on the left."""
        shape = self.shape
        return Segments(self.plan[shape.vertex_owner], shape.points, shape.points[shape.following])

    @property
    def usable(self) -> Array:
        return self.shape.area > 0


@dataclass(frozen=True)
class Side:
    headers: list[Floorplan]
    walls: Walls
    openings: Openings
    rooms: Rooms
    types: tuple[str, ...]  # sorted
    labels: tuple[str, ...]  # sorted, so "" is first
    unusable: Array  # per plan
    repaired: Array  # per plan

    def __len__(self) -> int:
        return len(self.headers)

    @cached_property
    def diagonal(self) -> Array:
        """Per plan, the diagonal of the bounds of all geometry."""
        walls, openings, rooms = self.walls, self.openings, self.rooms
        plan = np.concatenate([walls.plan, openings.plan, rooms.plan])
        at = Boxes.around(openings.plan, openings.position, openings.position)
        bounds = np.hstack([walls.line.boxes.bounds, at.bounds, rooms.shape.bounds])
        known = ~np.isnan(bounds[0])
        low, high = np.full((2, len(self)), np.inf), np.full((2, len(self)), -np.inf)
        for axis in (0, 1):
            np.minimum.at(low[axis], plan[known], bounds[axis, known])
            np.maximum.at(high[axis], plan[known], bounds[axis + 2, known])
        return np.hypot(*np.maximum(high - low, 0))

    @cached_property
    def meters_per_unit(self) -> Array:
        """Per plan; NaN where there is no scale."""
        return np.array([header.meters_per_unit for header in self.headers], float)

    def count(self, elements: Elements) -> Array:
        return add_up(elements.plan, len(self))
