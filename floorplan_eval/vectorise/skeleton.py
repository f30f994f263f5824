"""Thin the pixels of walls to straight pieces that roughly follow their middle.

Thinning follows Guo and Hall (1989). It visits only the pixels at the surface, so a solid blob
costs its area, not its area times its radius.
"""

from __future__ import annotations

from functools import cache
from itertools import cycle
from typing import NamedTuple

import numpy as np
import shapely

from floorplan_eval.geometry.arrays import Array, add_up, as_points, first_of_each, marked


class Pieces(NamedTuple):
    ends: Array  # (n, 2) points
    nodes: Array  # (n, 2); pieces that meet have the same number there
    radius: Array  # (n, 2), about half the thickness at each end


def skeleton(solid: Array) -> Pieces:
    """`solid` must have a pixel set."""
    image = np.pad(solid, 1).view(np.uint8)
    pixels, depth = _thin(image)
    lines = _without_spurs(_lines(image, pixels), depth)
    points, line = shapely.get_coordinates(lines, return_index=True)
    mean_depth = add_up(line, len(lines), _at(depth, points)) / add_up(line, len(lines))
    lines = shapely.simplify(lines, np.maximum(1.5, mean_depth / 2), preserve_topology=False)
    points, line = shapely.get_coordinates(lines, return_index=True)
    first = np.flatnonzero((line[1:] == line[:-1]) & (points[1:] != points[:-1]).any(axis=1))
    ends = np.stack([points[first], points[first + 1]], axis=1)
    return Pieces(as_points(ends) - (0.5 + 0.5j), _numbered(ends), _at(depth, ends).astype(float))


def _at(image: Array, points: Array) -> Array:
    return image[points[..., 1].astype(np.intp), points[..., 0].astype(np.intp)]


def _numbered(points: Array) -> Array:
    return np.unique(as_points(points).ravel(), return_inverse=True)[1].reshape(points.shape[:-1])


@cache
def _removable() -> tuple[Array, Array]:
    """For the two alternating passes, by the bits of the neighbours clockwise from north."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    arcs = np.sum([~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)], axis=0)
    pairs = np.minimum(
        np.sum([nw | n, ne | e, se | s, sw | w], axis=0),
        np.sum([n | ne, e | se, s | sw, w | nw], axis=0),
    )
    simple = (arcs == 1) & (pairs >= 2) & (pairs <= 3)
    return simple & ~((s | sw | ~nw) & w), simple & ~((n | ne | ~se) & e)


def _thin(image: Array) -> tuple[Array, Array]:
    """Thin in place. Gives the pixels left, and how many steps each pixel is from the outside."""
    width, flat = image.shape[1], image.ravel()
    around = (-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1)
    buried = np.zeros_like(image)
    buried[1:-1, 1:-1] = image[:-2, 1:-1] & image[2:, 1:-1] & image[1:-1, :-2] & image[1:-1, 2:]
    buried = (buried & image).ravel().view(bool)
    surface = np.flatnonzero(flat.view(bool) & ~buried)
    depth, idle = flat.astype(np.uint16), 0
    for removable in cycle(_removable()):
        code = np.zeros(len(surface), np.uint8)
        for step in around[::-1]:
            code += code + flat.take(surface + step)
        goes = removable.take(code)
        gone, parts = surface[goes], [surface[~goes]]
        idle = 0 if len(gone) else idle + 1
        if idle == 2:
            break
        flat[gone] = 0
        for step in around[::2]:
            cover = gone[buried.take(gone + step)]
            buried[cover + step], depth[cover + step] = False, depth[cover] + 1
            parts.append(cover + step)
        surface = np.concatenate(parts)
    return np.append(surface, np.flatnonzero(buried)), depth.reshape(image.shape)


def _lines(image: Array, pixels: Array) -> Array:
    """The skeleton's paths from one branching or tip to the next."""
    width, flat = image.shape[1], image.ravel().view(bool)
    links = {step: pixels[flat[pixels + step]] for step in (1, width)}
    for side in (-1, 1):
        direct = flat[pixels + width + side] & ~flat[pixels + side] & ~flat[pixels + width]
        links[width + side] = pixels[direct]
    degree = np.zeros(image.size, np.uint8)
    for step, first in links.items():
        degree[first] += 1
        degree[first + step] += 1
    dots = pixels[degree[pixels] == 0]  # all that is left of a column
    ends = [np.stack([dots, dots + 1], axis=1)]
    for step, first in links.items():  # straight stretches go to GEOS in one piece
        first = first[np.argsort(first % step * image.size + first)]
        opens = (np.diff(first, prepend=-image.size) != step) | (degree[first] != 2)
        ends.append(np.stack([first[opens], first[np.roll(opens, -1)] + step], axis=1))
    y, x = np.divmod(np.concatenate(ends), width)
    return _merged(shapely.linestrings(np.stack([x, y], axis=-1).astype(float)))


def _merged(lines: Array) -> Array:
    return shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines)))


def _without_spurs(lines: Array, depth: Array) -> Array:
    """Drop the branches into corners and bumps, which hardly leave the wall they start in."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    last = np.cumsum(add_up(line, len(lines))) - 1
    ends = points[np.stack([np.append(0, last[:-1] + 1), last], axis=1)]
    nodes, radius, length = _numbered(ends), _at(depth, ends), shapely.length(lines)
    tip = np.bincount(nodes.ravel())[nodes] == 1
    reach = length + (radius * tip).sum(axis=1)
    spur = (tip.sum(axis=1) == 1) & (reach < 1.5 * (radius * ~tip).sum(axis=1) + 2)
    rows = np.flatnonzero(spur)
    root = nodes[rows][~tip[rows]]
    bare = ~marked(nodes[~spur].ravel(), nodes.size)[root]  # a blob keeps its longest branch
    spur[rows[bare][first_of_each(root[bare], -length[rows[bare]])]] = False
    return _merged(lines[~spur]) if spur.any() else lines
