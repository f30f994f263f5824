"""Where each plan's coordinates fall in a picture of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorplan_eval.geometry.arrays import Array, as_points, as_xy, divide

WIDTH, HEIGHT = 800, 600
_MARGIN, _PADDING = 0.03, 10  # a share of the plan's size, and pixels
_STRAY = 0.5  # the frame grows by at most this share on each side, to show stray predictions
_FARTHEST = 4000  # pixels from the middle
_MIDDLE = complex(WIDTH, HEIGHT) / 2

Located = tuple[Array, Array]  # each point's plan, and the points


class Frames(NamedTuple):
    middle: Array  # per plan, in its own units
    scale: Array  # pixels per unit

    def place(self, plan: Array, points: Array) -> Array:
        """In pixels. A wild point is drawn in along its direction, which bounds the drawing."""
        offset = (points - self.middle[plan]) * self.scale[plan]
        return offset / np.fmax(np.abs(offset) / _FARTHEST, 1) + _MIDDLE


def _bounds(count: int, parts: list[Located]) -> tuple[Array, Array]:
    plan, points = (np.concatenate(each) for each in zip(*parts))
    low, high = np.full((2, count), np.nan), np.full((2, count), np.nan)
    for axis, values in enumerate(as_xy(points).T):
        np.fmin.at(low[axis], plan, values)
        np.fmax.at(high[axis], plan, values)
    return low, high


def frames(count: int, truth: list[Located], pred: list[Located]) -> Frames:
    """Frames follow the truth, so that a plan stays in place from step to step."""
    (low, high), (outer_low, outer_high) = _bounds(count, truth), _bounds(count, truth + pred)
    has_extent = (high - low).max(axis=0) > 0
    low, high = np.where(has_extent, low, outer_low), np.where(has_extent, high, outer_high)
    size = (high - low).max(axis=0)
    low = np.clip(outer_low, low - _STRAY * size, low - _MARGIN * size)
    high = np.clip(outer_high, high + _MARGIN * size, high + _STRAY * size)
    units = np.nan_to_num((high - low).T / (np.array([WIDTH, HEIGHT]) - 2 * _PADDING)).max(axis=1)
    scale = divide(np.ones(count), np.where(units > 1e-100, units, 0), 1.0)
    return Frames(as_points(np.nan_to_num((low + high).T / 2)), scale)
