"""Masks on Structured3D's canvas, as runs of pixels.

A pixel's key counts through the canvases of a batch, row after row. So one sorted list of runs
holds many masks, and uniting, eroding and comparing them all takes a few sorts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorplan_eval.formats.structured3d import SIZE
from floorplan_eval.geometry.arrays import Array, expand, offsets

_REACH = 2  # of the 5 × 5 square
_ROW = 512  # keys from row to row; the spare ones keep rows, and canvases, apart
_CANVAS = (SIZE + 8 * _REACH) * _ROW  # 15,000 fit in 32 bits, which sort twice as fast as 64
_ORIGIN = 2 * _REACH * (_ROW + 1)
_AROUND = np.arange(-_REACH, _REACH + 1, dtype=np.int32)[:, None] * _ROW


class Runs(NamedTuple):
    start: Array
    stop: Array  # the key after the last pixel

    @property
    def canvas(self) -> Array:
        return self.start // _CANVAS

    def take(self, rows: Array) -> Runs:
        return Runs(self.start[rows], self.stop[rows])

    def moved(self, canvases: Array) -> Runs:
        """Each run that many canvases further."""
        keys = canvases.astype(np.int32) * _CANVAS
        return Runs(self.start + keys, self.stop + keys)

    def covered(self, times: int = 1) -> Runs:
        """The pixels that at least so many runs cover, as sorted runs that do not touch."""
        start, stop = np.sort(self.start.ravel()), np.sort(self.stop.ravel())
        start, stop = start[times - 1 :], stop[: max(len(stop) - times + 1, 0)]
        some = start < stop
        start, stop = start[some], stop[some]
        gaps = np.flatnonzero(start[1:] > stop[:-1])
        return Runs(np.append(start[:1], start[gaps + 1]), np.append(stop[gaps], stop[-1:]))

    def pixels_in(self, other: Runs) -> Array:
        """How many pixels of each of these runs are in `other`, whose runs are sorted and apart."""
        if not len(other.start):
            return np.zeros(len(self.start))
        # The number of pixels before a key rises along each run, and is level between runs.
        keys = np.stack(other, axis=1).ravel()
        before = offsets(other.stop - other.start).repeat(2)[1:-1]
        counts = np.interp(np.stack(self, axis=1), keys, before)
        return counts[:, 1] - counts[:, 0]

    def without(self, other: Runs) -> Runs:
        """Both are sorted and apart."""
        first, last = np.int32(0), np.int32(2**31 - 1)
        gaps = Runs(np.append(first, other.stop), np.append(other.start, last))
        return joined(self, gaps).covered(2)


def joined(*parts: Runs) -> Runs:
    return Runs(*(np.concatenate(each, axis=None) for each in zip(*parts)))


def paint(start: Array, end: Array, canvas: Array) -> Runs:
    """What OpenCV's `fillPoly` paints, given each edge's ends, (n, 2) integers, and its canvas."""
    origin = canvas * _CANVAS + _ORIGIN
    inside = _inside(start, end, origin)
    # That holds every upright edge already, but for its last row.
    upright, lowest = start[:, :1] == end[:, :1], np.maximum(start, end)
    edges = _edges(np.where(upright, lowest, start), np.where(upright, lowest, end), origin)
    return joined(inside, edges).covered()


def _inside(start: Array, end: Array, origin: Array) -> Runs:
    down = (start[:, 1] < end[:, 1])[:, None]
    (x0, y0), (x1, y1) = np.where(down, start, end).T, np.where(down, end, start).T
    slope = np.sign(x1 - x0) * ((abs(x1 - x0) << 16) // np.maximum(y1 - y0, 1))
    top = np.maximum(y0, 0)
    edge, step = expand(np.maximum(np.minimum(y1, SIZE) - top, 0))
    x = ((x0 << 16) + (top - y0) * slope)[edge] + step * slope[edge]
    halves = ((x >> 16) + (x + 0xFFFF >> 16)).clip(-1, 2 * SIZE - 1)  # odd between two pixels
    halves += (2 * (origin + top * _ROW))[edge] + step * (2 * _ROW)
    crossings = np.sort(halves.astype(np.uint32))  # every row has an even number
    left, right = crossings[::2] + 1 >> 1, (crossings[1::2] >> 1) + 1
    return Runs(left.view(np.int32), right.view(np.int32))


def _edges(start: Array, end: Array, origin: Array) -> Runs:
    """One run for each row of each edge."""
    rightward = (start[:, 0] <= end[:, 0])[:, None]
    (x0, y0), (x1, y1) = np.where(rightward, start, end).T, np.where(rightward, end, start).T
    wide, high = x1 - x0, abs(y1 - y0)
    top, bottom = np.maximum(np.minimum(y0, y1), 0), np.minimum(np.maximum(y0, y1), SIZE - 1)
    edge, step = expand(np.maximum(bottom + 1 - top, 0))
    # At j rows from its left end, an edge paints from (2·wide·j + low) // unit to the same of up.
    unit, per_row = np.maximum(2.0 * high, 1), np.where(y1 < y0, -2.0, 2.0) * wide
    low, up = (np.where(high > wide, high - 1.0, each) for each in (2 * high - wide, wide))
    along, unit = (per_row * (top - y0) + x0 * unit)[edge] + per_row[edge] * step, unit[edge]
    left = np.maximum((along + low[edge]) / unit, x0[edge])
    after = np.minimum((along + up[edge]) / unit, x1[edge]) + 1
    row = ((origin + top * _ROW)[edge] + step * _ROW).astype(np.int32)
    return Runs(*(row + x.clip(0, SIZE).astype(np.int32) for x in (left, after)))


def dilated(masks: Runs) -> Runs:
    """The runs may overlap."""
    wider = Runs(masks.start - _REACH, masks.stop + _REACH).covered()
    return Runs(wider.start + _AROUND, wider.stop + _AROUND).covered()


def eroded(masks: Runs) -> Runs:
    """The outside of the canvas counts as filled."""
    start, stop = masks.start - _ORIGIN, masks.stop - _ORIGIN
    narrow = Runs(
        masks.start + np.int32(_REACH) * (start & _ROW - 1 > 0),
        masks.stop - np.int32(_REACH) * (stop & _ROW - 1 < SIZE),
    )
    wide_enough = narrow.start < narrow.stop
    narrow, y = narrow.take(wide_enough), start[wide_enough] % _CANVAS // _ROW
    # Repeating the first and the last row outside takes nothing away.
    rows = [narrow]
    for edge, outward in ((narrow.take(y == 0), -1), (narrow.take(y == SIZE - 1), 1)):
        beyond = outward * _AROUND[_REACH + 1 :]
        rows.append(Runs(edge.start + beyond, edge.stop + beyond))
    padded = joined(*rows)
    return Runs(padded.start + _AROUND, padded.stop + _AROUND).covered(len(_AROUND))
