"""Paint polygons on Structured3D's canvas as OpenCV's `fillPoly` does, sixteen to an image.

Each polygon is one bit of every pixel, so a single pass erodes or compares all sixteen.
An image is flat, row after row, with a border as wide as the 5 × 5 square reaches.
"""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from floorplan_eval.geometry.arrays import Array, chunks, expand, offsets

SIZE, BITS = 256, 16
_BORDER = 2
_SIDE = SIZE + 2 * _BORDER
_AREA = _SIDE * _SIDE
_ORIGIN = _BORDER * _SIDE + _BORDER
_SHIFTS = np.arange(BITS)


def paint(start: Array, end: Array, slot: Array, count: int) -> Array:
    """`count` images. The edge from `start` to `end`, (n, 2) integers, belongs to polygon `slot`.

    Polygon 17 is bit 1 of image 1.
    """
    images = np.zeros(count * _AREA, np.uint16)
    origin, bit = slot // BITS * _AREA + _ORIGIN, (1 << slot % BITS).astype(np.uint16)
    parts = list(chunks(np.minimum(abs(end - start).max(axis=1), SIZE) + 1))
    for part in parts:
        edge, pixel = _crossings(start[part], end[part], origin[part])
        np.bitwise_xor.at(images, pixel, bit[part][edge])
    # A pixel is inside after an odd number of crossings. Each row has an even number.
    np.bitwise_xor.accumulate(images, out=images)
    for part in parts:
        edge, pixel = _lines(start[part], end[part], origin[part])
        np.bitwise_or.at(images, pixel, bit[part][edge])
    return _bordered(images.reshape(count, _AREA), 0)


def _crossings(start: Array, end: Array, origin: Array) -> tuple[Array, Array]:
    """For each row that an edge crosses: the edge, and the first pixel not left of it."""
    down = (start[:, 1] < end[:, 1])[:, None]
    (x0, y0), (x1, y1) = np.where(down, start, end).T, np.where(down, end, start).T
    slope = np.sign(x1 - x0) * ((abs(x1 - x0) << 16) // np.maximum(y1 - y0, 1))
    top = np.maximum(y0, 0)
    edge, step = expand(np.maximum(np.minimum(y1, SIZE) - top, 0))
    first = (x0 << 16) + (top - y0) * slope + 0xFFFF
    x = np.minimum(np.maximum((first[edge] + step * slope[edge]) >> 16, 0), SIZE)
    return edge, (origin + top * _SIDE)[edge] + step * _SIDE + x


def _lines(start: Array, end: Array, origin: Array) -> tuple[Array, Array]:
    """Each pixel of each edge, with that edge. Those off the canvas land in the border."""
    rightward = (start[:, 0] <= end[:, 0])[:, None]
    first = np.where(rightward, start, end)
    delta = np.where(rightward, end, start) - first
    steep = abs(delta[:, 1]) > delta[:, 0]
    # From here on, the axes are the major and the minor one.
    first, delta = (np.where(steep[:, None], each[:, ::-1], each).T for each in (first, delta))
    (major, minor), sign = abs(delta), np.sign(delta)
    skipped = np.maximum(np.where(sign[0] < 0, first[0] - SIZE, -first[0]), 0)
    room = np.where(sign[0] < 0, first[0], SIZE - 1 - first[0])
    edge, step = expand(np.maximum(np.minimum(major, room) + 1 - skipped, 0))
    step += skipped[edge]
    major = np.maximum(major, 1)
    aside = ((2 * minor)[edge] * step + (major - 1)[edge]) // (2 * major)[edge]
    across = np.minimum(np.maximum(first[1][edge] + sign[1][edge] * aside, -1), SIZE)
    stride = np.where(steep, _SIDE, 1)
    along = (origin + first[0] * stride)[edge] + (sign[0] * stride)[edge] * step
    return edge, along + (_SIDE + 1 - stride)[edge] * across


def _bordered(images: Array, value: int) -> Array:
    square = images.reshape(-1, _SIDE, _SIDE)
    square[:, :_BORDER] = square[:, -_BORDER:] = value
    square[:, :, :_BORDER] = square[:, :, -_BORDER:] = value
    return images


def _over_square(images: Array, join: Any) -> Array:
    """Join the 5 × 5 pixels around each pixel. The border of the result is 0."""
    flat = images.ravel()
    for step in (1, _SIDE):
        two = join(flat[:-step], flat[step:])
        flat = join(join(two[: -3 * step], two[2 * step : -step]), flat[4 * step :])
    result = np.empty_like(images)
    result.ravel()[_ORIGIN:-_ORIGIN] = flat
    return _bordered(result, 0)


def near_any(images: Array) -> Array:
    """Whether each pixel is in the dilated union of the polygons."""
    return _over_square((images != 0).any(axis=0), np.logical_or)


def overlapping(images: Array) -> Array:
    """For each slot, whether its eroded mask shares a pixel with another's."""
    eroded = _over_square(_bordered(images.copy(), 0xFFFF), np.bitwise_and)
    shared = (eroded & (eroded - np.uint16(1))).any(axis=0)  # more than its lowest bit is set
    if len(images) > 1:
        shared |= np.count_nonzero(eroded, axis=0) > 1
    return _bits(np.bitwise_or.reduce(eroded[:, np.flatnonzero(shared)], axis=1)).ravel() > 0


def _bits(words: Array) -> Array:
    return words[:, None] >> _SHIFTS & 1


def areas(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """The pixels of each true slot, of each predicted one, and of each pair's intersection."""
    true, own = np.zeros((len(truth), BITS), int), np.zeros((len(pred), BITS), int)
    both = np.zeros((len(truth), BITS, len(pred), BITS), int)
    for i, j in product(range(len(truth)), range(len(pred))):
        left, right, pixels = _combinations(truth[i], pred[j])
        true[i], own[j] = pixels @ left, pixels @ right
        both[i, :, j] = (left.T * pixels) @ right
    return true.ravel(), own.ravel(), both.reshape(true.size, own.size)


def _combinations(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """The bits of each pair of values that the two images have in one pixel, and its pixels."""
    ends = np.flatnonzero((left[1:] != left[:-1]) | (right[1:] != right[:-1]))
    lengths = ends - np.concatenate([[-1], ends[:-1]])  # the last run is empty border
    runs = np.sort((left[ends].astype(np.int64) << BITS | right[ends]) << 24 | lengths)
    values = runs >> 24
    last = np.flatnonzero(values != np.concatenate([values[1:], [-1]]))
    pixels = np.diff(offsets(runs & 0xFFFFFF)[last + 1], prepend=0)
    return _bits(values[last] >> BITS), _bits(values[last]), pixels
