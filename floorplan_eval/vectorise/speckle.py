"""Remove what is too small to be part of a plan."""

from __future__ import annotations

import numpy as np

from floorplan_eval.geometry.arrays import Array, add_up, first_of_each
from floorplan_eval.schema.pixels import OPENINGS, SOLID
from floorplan_eval.vectorise.outlines import is_corner
from floorplan_eval.vectorise.regions import Regions

_PATCH = 16  # a patch of another label in a room is speckle up to this many times `min_area`
# A map is noise if it has more corners or regions than this, for each 512 × 512 pixels.
_CORNERS, _REGIONS, _PIXELS = 20_000, 500, 512 * 512


def cleaned(labels: Array, kinds: Array, min_area: float) -> tuple[Regions, int]:
    """The regions without speckle, and by what factor the map was shrunk because it is noise.

    `kinds` holds the kind of each label; label 0 is the background.
    """
    thin, step = np.isin(kinds, SOLID), 1
    size = max(labels.size / _PIXELS, 1)
    most = _CORNERS * size
    if min_area > 1 and np.count_nonzero(is_corner(labels)) > most:
        labels = _without_lone_pixels(labels)
    while np.count_nonzero(is_corner(labels)) > 3 * most:
        labels, step = labels[::2, ::2], step * 2
    while True:
        regions = Regions.of(labels, thin)
        for _ in range(2):  # a speck among specks has a neighbour to join the second time
            label = _absorbed(regions, kinds[regions.label], min_area / step**2)
            if (label == regions.label).all():
                break
            labels = regions.paint(label)
            regions = Regions.of(labels, thin)
        if len(regions) <= _REGIONS * size and np.count_nonzero(is_corner(labels)) <= most:
            return regions, step
        # The largest regions of noise stand for it well enough, and are quick to score.
        labels, step, min_area = labels[::2, ::2], step * 2, max(min_area, 4) * 4


def _without_lone_pixels(labels: Array) -> Array:
    """A pixel with at most one like it around it takes the label to its left or above it."""
    padded, (height, width) = np.pad(labels, 1, "edge"), labels.shape
    around = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    alike = np.zeros(labels.shape, np.uint8)
    for each in around:
        alike += each == labels
    return np.where(alike > 2, labels, np.where(around[3] == around[5], around[3], around[1]))


def _absorbed(regions: Regions, kind: Array, min_area: float) -> Array:
    """The label of each region, once a speck has that of the neighbour it borders most."""
    room, other = kind == "room", (kind == "other") | (kind == "ignore")
    speck = regions.area < min_area
    # A post between two windows is small, and keeps them apart.
    region, neighbour, length = regions.borders
    opening = np.isin(kind, OPENINGS) & ~speck
    beside = np.unique((region.astype(np.int64) * len(regions) + neighbour)[opening[neighbour]])
    speck &= ~((kind == "wall") & (add_up(beside // len(regions), len(regions)) > 1))
    patch = room & (regions.area < _PATCH * min_area)
    patch &= 2 * regions.border_with(room) > regions.border_with(np.ones(len(regions)))
    furniture = other & (regions.border_with(kind == "background") == 0) & ~regions.at_edge()
    larger = regions.area[neighbour] > regions.area[region]
    into_room = room[neighbour] & (furniture[region] | (patch[region] & larger))
    joins = (speck[region] | into_room) & ~speck[neighbour]
    pair, row = np.unique(
        region[joins].astype(np.int64) * len(regions) + neighbour[joins], return_inverse=True
    )
    taken, taker = np.divmod(pair, len(regions))
    best = first_of_each(taken, -add_up(row, len(pair), length[joins]))
    label = regions.label * ~speck
    label[taken[best]] = regions.label[taker[best]]
    return label
