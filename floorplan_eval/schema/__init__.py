"""A floor plan: the one shape that every input is read into."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from floorplan_eval import fields, limits
from floorplan_eval.errors import FloorplanError
from floorplan_eval.fields import Point
from floorplan_eval.names import fold
from floorplan_eval.schema import elements
from floorplan_eval.schema.elements import DoorOrWindow, Room, Wall
from floorplan_eval.schema.lookalikes import ELEMENT_LISTS, refuse_lookalike
from floorplan_eval.schema.pixels import Pixels

KINDS = ("walls", "doors", "windows", "rooms")


@dataclass
class Floorplan:
    """One plan, predicted or true. docs/schema.md describes the fields."""

    walls: list[Wall] = field(default_factory=list)
    doors_windows: list[DoorOrWindow] = field(default_factory=list)
    rooms: list[Room] = field(default_factory=list)
    image_size: tuple[float, float] | None = None
    id: str | None = None
    meters_per_unit: float | None = None
    image: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    outline: list[Point] | None = None
    omits: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    pixels: Pixels | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_dict(cls, d: Mapping[str, Any]) -> Floorplan:
        """Check and copy a plan. Broken geometry passes; a wrong structure raises."""
        given = fields.record(d, tuple(PLAN_FIELDS), "")
        refuse_lookalike(given, PLAN_FIELDS)
        return cls(**elements.convert(given, PLAN_FIELDS, (), ""))

    @classmethod
    def from_mask(
        cls,
        mask: Any,
        classes: Any,
        *,
        id: Any = None,
        image_size: Any = None,
        letterbox: str | None = None,
        min_area: float | None = None,
        enclosed_rooms: bool = False,
    ) -> Any:
        """Read a segmentation into a `Floorplan`, or a batch of them into a list.

        `mask` is a label map, a colour image or per-class scores, as an array, a tensor or a
        path. `classes` gives each index or colour a name: "wall", "door", "window" or a room
        label. For several heads, pass a list of masks and a list of their classes.

        `id` has one id for each plan. `image_size` is the width and height before resizing, and
        `letterbox` ("center" or "top-left") says where a padded picture lies in the mask. Regions
        of fewer than `min_area` pixels are speckle. With `enclosed_rooms`, a room is a space
        between walls and openings, named by most of its pixels. docs/masks.md has the details.
        """
        from floorplan_eval.vectorise.masks import from_mask

        return from_mask(
            mask,
            classes,
            id=id,
            image_size=image_size,
            letterbox=letterbox,
            min_area=min_area,
            enclosed_rooms=enclosed_rooms,
        )

    @classmethod
    def from_detections(
        cls,
        detections: Any,
        classes: Any = None,
        *,
        id: str | int | None = None,
        image_size: tuple[float, float] | None = None,
        meters_per_unit: float | None = None,
    ) -> Floorplan:
        """Read one image's boxes, oriented boxes, polygons or instance masks into a plan.

        docs/formats.md describes the arguments.
        """
        from floorplan_eval.vectorise.detections import from_detections

        return from_detections(
            detections, classes, id=id, image_size=image_size, meters_per_unit=meters_per_unit
        )

    def _repr_png_(self) -> bytes:
        from floorplan_eval.report.drawing.plan import plan_png

        return plan_png(self)

    def to_dict(self) -> dict[str, Any]:
        """The plan as JSON values, without the fields that are absent."""
        header = [name for name in PLAN_FIELDS if name not in (*ELEMENT_LISTS, "pixels")]
        values = {name: _written(getattr(self, name)) for name in header}
        return {
            **{name: value for name, value in values.items() if value or value == ""},
            "walls": _written(self.walls),
            "doors_windows": _written(self.doors_windows),
            "rooms": _written(self.rooms),
        }


def _written(value: Any) -> Any:
    if is_dataclass(value):
        written = {name: _written(each) for name, each in vars(value).items()}
        return {
            name: each
            for name, each in written.items()
            if each is not None and each is not False and (name, each) != ("holes", [])
        }
    value = fields.plain(value)
    return [_written(each) for each in value] if isinstance(value, (list, tuple)) else value


def _listed(value: Any, path: str) -> list[tuple[Any, str]]:
    found = fields.items(value, path)
    if len(found) > limits.ELEMENTS:
        raise FloorplanError(f"{path} has {len(found):,} entries; the limit is {limits.ELEMENTS:,}")
    return [(each, f"{path}[{i}]") for i, each in enumerate(found)]


def _omits(value: Any, path: str) -> tuple[str, ...]:
    names = {fold(name) for name in fields.items(value, path)}
    if not names <= set(KINDS):
        raise fields.wrong(path, f"a list drawn from {', '.join(KINDS)}", value)
    return tuple(kind for kind in KINDS if kind in names)


def _image(value: Any, path: str) -> str | None:
    # A data loader's sample often holds the picture itself under this name.
    return os.fsdecode(value) if isinstance(value, (str, os.PathLike)) else None


PLAN_FIELDS: elements.Readers = {
    "walls": lambda value, path: [elements.read_wall(*each) for each in _listed(value, path)],
    "doors_windows": lambda value, path: [
        elements.read_opening(*each) for each in _listed(value, path)
    ],
    "rooms": lambda value, path: [
        room for each in _listed(value, path) for room in elements.read_rooms(*each)
    ],
    "id": fields.text,
    "image_size": fields.size,
    "meters_per_unit": fields.positive,
    "image": _image,
    "meta": fields.free_values,
    "outline": fields.ring,
    "omits": _omits,
    "left_out": lambda value, path: tuple(fields.text(*each) for each in _listed(value, path)),
    "pixels": lambda value, _: value if isinstance(value, Pixels) else None,
}
