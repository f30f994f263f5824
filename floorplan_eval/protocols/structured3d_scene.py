"""Structured3D's counts for one scene: which rooms, corners, angles and openings are correct."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from floorplan_eval.elements import DoorOrWindow
from floorplan_eval.formats.structured3d import CLASSES
from floorplan_eval.geometry.arrays import Array
from floorplan_eval.names import fold
from floorplan_eval.protocols import canvas
from floorplan_eval.protocols.rings import Rings, found_corners, on_pixels, opened
from floorplan_eval.schema import Floorplan

_LEAST_AREA, _LEAST_VERTICES, _LEAST_IOU, _END_RADIUS = 100, 4, 0.5, 10
_BY_INDEX = {str(index): name for index, name in enumerate(CLASSES)}


class Counts(NamedTuple):
    correct: int
    predicted: int
    true: int


class Scene(NamedTuple):
    rings: Rings  # true rooms, then the outline if there is one, then predicted rooms
    labels: list[str]  # of each ring
    true: int
    outlined: bool

    @property
    def first_predicted(self) -> int:
        return self.true + self.outlined


def _class_of(label: str | None) -> str:
    name = fold(label)
    return _BY_INDEX.get(name, name)


def prepare(pred: Floorplan, truth: Floorplan) -> Scene:
    """The rings that the official filters leave. A prediction with NaN stays, as false."""
    true = [(opened(room.polygon), room.label) for room in truth.rooms if room.polygon]
    outline = [(opened(truth.outline), None)] if truth.outline else []
    own = [(opened(room.polygon), room.label) for room in pred.rooms]
    own = [each for each in own if len(each[0]) >= _LEAST_VERTICES]
    rings, finite = on_pixels([ring for ring, _ in true + outline], [ring for ring, _ in own])
    kept, first = rings.areas() >= _LEAST_AREA, len(true) + len(outline)
    kept[first:] |= ~finite[first:]
    stays = kept.tolist()
    labels = [_class_of(label) for (_, label), stay in zip(true + outline + own, stays) if stay]
    return Scene(rings.only(kept), labels, sum(stays[: len(true)]), any(stays[len(true) : first]))


def count_rooms(scene: Scene, overlap_rule: bool) -> dict[str, Counts]:
    first, sizes = scene.first_predicted, scene.rings.sizes.tolist()
    owners: dict[int, int] = {}
    semantic: set[int] = set()
    if scene.true and len(sizes) > first:
        iou, pixels, void = _compare_masks(scene, overlap_rule)
        for true in np.argsort(-pixels, kind="stable").tolist():
            best, pick, labelled = _LEAST_IOU, None, None
            for own, value in enumerate(iou[true], first):
                if value > best:
                    best, pick = value, own
                    labelled = own if scene.labels[own] == scene.labels[true] != "" else labelled
            if pick is not None and not void[pick - first]:
                owners.setdefault(pick, true)
            if labelled is not None and not void[labelled - first]:
                semantic.add(labelled)
    pairs = np.array([[*owners.values()], [*owners]], np.intp)
    corners, angles = found_corners(scene.rings, *pairs) if owners else (0, 0)
    rooms = len(sizes) - first, scene.true
    vertices = sum(sizes[first:]), sum(sizes[: scene.true])
    return {
        "room": Counts(len(owners), *rooms),
        "corner": Counts(corners, *vertices),
        "angle": Counts(angles, *vertices),
        "semantic_room": Counts(len(semantic), *rooms),
    }


def _compare_masks(scene: Scene, overlap_rule: bool) -> tuple[list[list[float]], Array, Array]:
    """IoU by true and predicted room, the true masks' sizes, and which predictions are void."""
    rings, first = scene.rings, scene.first_predicted
    predicted = len(rings.sizes) - first
    true_images, own_images = math.ceil(first / canvas.BITS), math.ceil(predicted / canvas.BITS)
    slot = rings.ring + (rings.ring >= first) * (true_images * canvas.BITS - first)
    ends = rings.points[rings.following]
    images = canvas.paint(rings.points, ends, slot, true_images + own_images)
    truth, pred = images[:true_images], images[true_images:]
    void = canvas.overlapping(pred) if overlap_rule else np.zeros(predicted, bool)
    if scene.outlined:  # true masks hold no ignored pixel, so only predictions lose any
        outline = truth[-1] & np.uint16(1 << scene.true % canvas.BITS)
        truth[-1] ^= outline
        pred *= (outline == 0) | canvas.near_any(truth)
    true, own, both = canvas.areas(truth, pred)
    true, own, both = true[: scene.true], own[:predicted], both[: scene.true, :predicted]
    return (both / (true[:, None] + own - both + 1)).tolist(), true, void


def count_openings(pred: list[DoorOrWindow], truth: list[DoorOrWindow]) -> Counts:
    """All of them have `start` and `end`."""
    if not pred or not truth:
        return Counts(0, len(pred), len(truth))
    own, true = (np.array([(each.start, each.end) for each in side]) for side in (pred, truth))
    types = np.array([_class_of(each.type) for each in (*pred, *truth)])
    with np.errstate(invalid="ignore", over="ignore"):
        offset = true[:, None, :, None] - np.rint(own)[:, None]  # (true, own, its end, own end, xy)
        distance = np.sqrt(offset[..., 0] ** 2 + offset[..., 1] ** 2).reshape(len(true), -1, 4).T
    straight, crossed = distance[::3], distance[1:3]
    paired = np.where(straight.sum(axis=0) < crossed.sum(axis=0), straight, crossed)
    fits = (paired < _END_RADIUS).all(axis=0) & (types[: len(pred), None] == types[len(pred) :])
    picks = np.where(fits, paired.sum(axis=0), np.inf).argmin(axis=0)[fits.any(axis=0)]
    return Counts(len(set(picks.tolist())), len(pred), len(truth))
