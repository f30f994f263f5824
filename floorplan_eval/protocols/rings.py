"""The rooms of one plan as Structured3D's evaluator sees them, and their corners."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from floorplan_eval.fields import Point
from floorplan_eval.geometry.arrays import Array, chunks, expand, offsets

_FARTHEST = 1 << 20  # keeps fixed-point slopes and squared distances within 64 bits
_CORNER_RADIUS, _ANGLE_TOLERANCE, _EPSILON = 10, 5, 1e-4


class Rings(NamedTuple):
    points: Array  # (vertices, 2) integers, ring after ring
    sizes: Array  # the vertices of each ring, at least one
    starts: Array
    ring: Array  # of each vertex
    following: Array  # the next vertex of its ring

    @classmethod
    def of(cls, points: Array, sizes: Array) -> Rings:
        bounds = offsets(sizes)
        following = np.arange(1, len(points) + 1)
        following[bounds[1:] - 1] = bounds[:-1]
        return cls(points, sizes, bounds[:-1], np.repeat(np.arange(len(sizes)), sizes), following)

    def only(self, kept: Array) -> Rings:
        return self if kept.all() else Rings.of(self.points[kept[self.ring]], self.sizes[kept])

    def areas(self) -> Array:
        (x0, y0), (x1, y1) = self.points.T, self.points[self.following].T
        return abs(np.add.reduceat(x0 * y1 - x1 * y0, self.starts)) / 2


def opened(ring: list[Point]) -> list[Point]:
    return ring[:-1] if len(ring) > 1 and ring[0] == ring[-1] else ring


def on_pixels(truth: Sequence[list[Point]], pred: Sequence[list[Point]]) -> tuple[Rings, Array]:
    """True rings truncated, then predicted ones rounded, and whether each is finite.

    One that is not finite keeps its number of vertices, all at one point off the canvas.
    """
    sizes = np.array([len(ring) for ring in (*truth, *pred)], np.intp)
    exact = np.fromiter(chain.from_iterable(chain(*truth, *pred)), float).reshape(-1, 2)
    rings, true = Rings.of(exact, sizes), sum(map(len, truth))
    finite = np.logical_and.reduceat(np.isfinite(exact).ravel(), 2 * rings.starts)
    exact[~finite[rings.ring]] = -_FARTHEST
    exact[true:] = np.rint(exact[true:])
    points = np.minimum(np.maximum(exact, -_FARTHEST), _FARTHEST).astype(np.int64)
    return rings._replace(points=points), finite


def found_corners(rings: Rings, true: Array, predicted: Array) -> tuple[int, int]:
    """How many predicted vertices these pairs of rings mark, and how many by angle too."""
    pair, place = expand(rings.sizes[true])
    vertex = rings.starts[true][pair] + place
    first, size = rings.starts[predicted][pair], rings.sizes[predicted][pair]
    x, y = rings.points.T
    nearest = np.empty(len(vertex), np.int64)
    for part in chunks(size):
        row, place = expand(size[part])
        own, other = vertex[part][row], first[part][row] + place
        squared = (x[own] - x[other]) ** 2 + (y[own] - y[other]) ** 2
        # Distance and place in one number, so that the first wins a tie.
        nearest[part] = np.minimum.reduceat(squared << 16 | place, offsets(size[part])[:-1])
    near = nearest >> 16 <= _CORNER_RADIUS**2
    marked, angle = (first + (nearest & 0xFFFF))[near], _angles(rings)
    agrees = abs(angle[marked] - angle[vertex[near]]) <= _ANGLE_TOLERANCE
    flags = dict(zip(marked.tolist(), agrees.tolist()))  # a later pair overwrites an earlier one
    return len(flags), sum(flags.values())


def _angles(rings: Rings) -> Array:
    """The official angle at each vertex. It depends on where the plan lies."""
    points = rings.points.astype(float)
    (ax, ay), (bx, by) = points.T, points[rings.following].T
    line = np.array([by - ay, ax - bx, ay * bx - ax * by])
    normal = _almost_unit(line)
    normal = _almost_unit(normal[:2] / (normal[2] + _EPSILON))
    after = rings.following
    side = np.sign(line[1] * line[0][after] - line[0] * line[1][after])
    cosine = np.minimum(np.maximum((normal * normal[:, after]).sum(axis=0), -1), 1)
    turn = np.empty(len(after))
    turn[after] = side * np.degrees(np.arccos(cosine))
    return turn * np.sign(np.add.reduceat(turn, rings.starts))[rings.ring]


def _almost_unit(vectors: Array) -> Array:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=0)) + _EPSILON)
