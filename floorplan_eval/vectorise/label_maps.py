"""Turn one head's output, in whichever form, into a label map for each plan."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from floorplan_eval import limits
from floorplan_eval.errors import FloorplanError, located
from floorplan_eval.geometry.arrays import Array
from floorplan_eval.schema.pixels import BACKGROUND, OPENINGS, SOLID, PixelClass
from floorplan_eval.vectorise import images, tensors
from floorplan_eval.vectorise.colours import labels_of_colours
from floorplan_eval.vectorise.legend import Legend

_GREY_GAP = 32  # named values this far apart are grey levels, whose blends are snapped


class LabelMap(NamedTuple):
    labels: Array  # (height, width), each a place in `classes`
    classes: list[PixelClass]


def label_maps(mask: Any, legend: Legend) -> tuple[Iterator[LabelMap], int | None]:
    """The maps, made one at a time, and how many there are; None if it is not a batch."""
    if isinstance(mask, (str, os.PathLike)):
        with located(os.fspath(mask)), images.opened(mask) as image:
            return iter([_of_image(image, legend)]), None
    if hasattr(mask, "getbands"):
        return iter([_of_image(mask, legend)]), None
    if tensors.is_list_of_masks(mask):
        return (_only(each, legend) for each in mask), len(mask)
    values = tensors.as_array(mask)
    read: Callable[[Any, Legend], LabelMap]
    if legend.coloured:
        read, planes = _of_colours, tensors.colour_planes(values)
    elif scores := tensors.score_planes(values, legend):
        read, planes = _of_scores, scores
    else:
        read, planes = _of_values, tensors.label_planes(values, legend)
    return (read(each, legend) for each in planes.each()), planes.plans


def _only(mask: Any, legend: Legend) -> LabelMap:
    maps, count = label_maps(mask, legend)
    if count not in (None, 1):
        raise FloorplanError(f"a list holds one mask for each plan, but this is a batch of {count}")
    return next(maps)


def _of_image(image: Any, legend: Legend) -> LabelMap:
    if legend.coloured:
        return _of_colours(images.colours_of(image, legend.page), legend)
    if legend.binary and len(image.getbands()) > 1:
        return _of_values(images.brightest(images.colours_of(image)), legend)
    named = {0, *(index for index, each in legend.classes.items() if each.kind != "ignore")}
    return _of_values(images.indices_of(image, {0, 1, 255} if named == {0, 1} else named), legend)


def _of_colours(colours: Any, legend: Legend) -> LabelMap:
    colours = tensors.to_numpy(colours)
    if colours.dtype != np.uint8:
        scale = 255 if colours.max() <= 1 else 1
        colours = np.nan_to_num(colours * float(scale)).round().clip(0, 255).astype(np.uint8)
    return LabelMap(*labels_of_colours(images.without_alpha(colours, legend.page), legend))


def _of_scores(scores: Any, legend: Legend) -> LabelMap:
    """`scores` is (classes, height, width)."""
    classes = [
        legend.classes.get(index, _unnamed(index) if index else BACKGROUND)
        for index in range(len(scores))
    ]
    if any(each.kind not in SOLID for each in classes):
        return LabelMap(tensors.highest(scores), classes)
    # Walls and openings cannot fill a picture, so each channel is a mask of its own.
    chosen = _is_set(tensors.to_numpy(scores))
    labels = np.zeros(chosen.shape[1:], np.min_scalar_type(len(classes)))
    for index in sorted(range(len(classes)), key=lambda index: classes[index].kind in OPENINGS):
        labels[chosen[index]] = index + 1
    return LabelMap(labels, [BACKGROUND, *classes])


def _is_set(values: Array) -> Array:
    """Threshold one class: probabilities at a half, logits at 0, grey levels at half of white."""
    if values.dtype.kind != "f":
        return values > (127 if values.max() > 127 else 0)
    values = np.nan_to_num(values)
    if values.min() < 0:
        return values > 0
    return values > (127.5 if values.max() > 127 else 0.5 if values.max() <= 1 else 0)


def _of_values(values: Any, legend: Legend) -> LabelMap:
    values = tensors.to_numpy(values)
    if values.ndim == 3:
        values = images.grey(values)
    images.check_size(*values.shape[::-1])
    one_class = set(legend.classes) - {0} == {1}
    soft = values.dtype.kind == "f" and not tensors.is_whole(values)
    if legend.binary or (one_class and (soft or _is_black_and_white(values))):
        values = _is_set(values)
    elif soft:
        raise FloorplanError(
            "a label map holds whole numbers, and this has fractions or NaN; resize it by nearest "
            "neighbour, or pass the scores of all classes"
        )
    return _of_indices(values.view(np.uint8) if values.dtype == bool else values, legend)


def _is_black_and_white(values: Array) -> bool:
    """Whether 255 stands for class 1. In a label map it marks pixels to ignore."""
    if values.max() != 255:
        return False
    counts = np.bincount(values.clip(0, 255).astype(np.uint8).ravel())
    return bool(counts[1] == 0 or np.count_nonzero(counts) > 16)


def _of_indices(values: Array, legend: Legend) -> LabelMap:
    named = {0: BACKGROUND, **legend.classes}
    flat = values.ravel()
    starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    present, run_value = np.unique(flat[starts].astype(np.int64), return_inverse=True)
    levels = np.array(sorted(named))
    if len(levels) > 1 and levels[0] == 0 and np.diff(levels).min() >= _GREY_GAP:
        present = _snapped(present, levels)
    if len(present) > limits.LABELS:
        raise FloorplanError(
            f"the mask has {len(present):,} different values; the limit is {limits.LABELS:,}"
        )
    classes = [named.get(value) or _unnamed(value) for value in present.tolist()]
    run_value = run_value.astype(np.min_scalar_type(len(present)))
    labels = np.repeat(run_value, np.diff(starts, append=flat.size))
    return LabelMap(labels.reshape(values.shape), classes)


def _snapped(present: Array, levels: Array) -> Array:
    """Soft edges leave a few values just off the named levels, or a great many between them."""
    nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, present)]
    soft = (np.abs(present - nearest) < _GREY_GAP / 2) | (len(present) > len(levels) + 8)
    return np.where(soft, nearest, present)


def _unnamed(value: int) -> PixelClass:
    return PixelClass(f"class {value}", "other")
