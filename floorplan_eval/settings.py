"""The keyword arguments that `evaluate`, `Evaluator` and `log_floorplan_eval` share."""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from floorplan_eval import fields
from floorplan_eval.errors import FloorplanError
from floorplan_eval.names import fold

# What `metrics=` can add to the core. Each is a module of `floorplan_eval.metrics`.
FAMILIES = (
    "wall_length",
    "wall_union",
    "junctions",
    "placement",
    "room_shape",
    "labels",
    "connectivity",
    "confidence",
    "pixels",
    "errors",
)
_UNITS_PER_METRE = {"m": 1, "cm": 100, "mm": 1000}
_NOT_SCORING = ("keep_plans", "format", "pred_format", "truth_format", "classes", "custom")


class Length(NamedTuple):
    """A distance in the plan's units (""), in metres ("m") or in percent of the diagonal ("%")."""

    amount: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.amount:.12g}{self.unit}"


@dataclass(frozen=True)
class Settings:
    """Checked settings, made by `read_settings`. docs/settings.md describes each."""

    match_radius: Length | None = None
    tolerance: Length | None = None
    matching: str = "best"
    unpaired: str = "empty"
    metrics: tuple[str, ...] = FAMILIES
    label_aware: bool = False
    label_map: Mapping[str, str] = field(default_factory=dict)
    merge_openings: bool = False
    min_score: Mapping[str, float] = field(default_factory=dict)
    cut_openings: bool = False
    trim_rooms: bool = False
    door_swings: bool = False
    protocol: str | None = None
    custom: tuple[Callable[..., Any], ...] = ()
    keep_plans: int = 1000
    format: str | None = None
    pred_format: str | None = None
    truth_format: str | None = None
    classes: Any = None

    @property
    def sequential(self) -> bool:
        return self.matching == "sequential"

    def signature(self) -> dict[str, Any]:
        """The settings that change scores, as JSON values. Equal signatures are comparable."""
        values = {
            name: str(value) if isinstance(value, Length) else value
            for name, value in vars(self).items()
            if name not in _NOT_SCORING
        }
        own = sorted(f"custom/{metric_name(metric)}" for metric in self.custom)
        return {**values, "metrics": ["core", *self.metrics, *own]}


def metric_name(metric: Callable[..., Any]) -> str:
    """The name of a user's own metric: a function's, a partial function's or a class's."""
    metric = getattr(metric, "func", metric)
    return getattr(metric, "__name__", type(metric).__name__)


def from_signature(signature: Mapping[str, Any]) -> Settings:
    """The settings behind a signature, less the user's own metrics."""
    ours = [name for name in signature["metrics"] if not name.startswith("custom/")]
    return read_settings({**signature, "metrics": ours})


def read_settings(given: Mapping[str, Any]) -> Settings:
    """Check keyword arguments. `None` stands for the default."""
    known = tuple(each.name for each in dataclasses.fields(Settings) if each.name != "custom")
    for name in given:
        if name not in known:
            meant, _ = fields.intended(name, known)
            advice = f'did you mean "{meant}"?' if meant else f"there are {', '.join(known)}"
            raise FloorplanError(f'"{name}" is not a setting; {advice}')
    values = {
        name: _READERS[name](value, name) if name in _READERS else value
        for name, value in given.items()
        if value is not None
    }
    if "metrics" in values:
        values["metrics"], values["custom"] = _metrics(values["metrics"])
    return Settings(**values)


def _length(value: Any, name: str) -> Length:
    written = re.fullmatch(r"([\d.e+-]+)\s*(m|cm|mm|%|px|)", fold(fields.plain(value)))
    try:
        amount, unit = (float(written[1]), written[2]) if written else (math.nan, "")
    except ValueError:
        amount, unit = math.nan, ""
    if not 0 <= amount < math.inf:
        raise fields.wrong(name, 'a number from 0 up, a length ("0.3m") or a share ("2%")', value)
    if unit in _UNITS_PER_METRE:
        return Length(amount / _UNITS_PER_METRE[unit], "m")
    return Length(amount, "%" if unit == "%" else "")


def _one_of(*choices: str) -> Callable[[Any, str], str]:
    def read(value: Any, name: str) -> str:
        if fold(value) not in choices:
            raise fields.wrong(name, f"one of {', '.join(choices)}", value)
        return fold(value)

    return read


def _metrics(value: Any) -> tuple[tuple[str, ...], tuple[Callable[..., Any], ...]]:
    if isinstance(value, str):
        value = value.split(",")
    chosen = [value] if callable(value) else fields.items(value, "metrics")
    custom = tuple(each for each in chosen if callable(each))
    read = _one_of("core", "all", *FAMILIES)
    names = {read(each, "metrics") for each in chosen if not callable(each)}
    if len({metric_name(metric) for metric in custom}) < len(custom):
        raise FloorplanError("two of your own metrics have the same name; rename one")
    if "all" in names or (custom and not names):
        return FAMILIES, custom
    if "errors" in names:
        names.add("wall_length")  # gains are gains in `score`, which comes with it
    return tuple(family for family in FAMILIES if family in names), custom


def _label_map(value: Any, name: str) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise fields.wrong(name, 'a mapping such as {"bath": "bathroom"}', value)
    return dict(sorted((fold(old), fold(new)) for old, new in value.items()))


def _min_score(value: Any, name: str) -> dict[str, float]:
    by_kind: Collection[Any] = value.items() if isinstance(value, Mapping) else [("all", value)]
    kind = _one_of("all", "walls", "door", "window", "opening", "rooms")
    read = {kind(key, f"a key of {name}"): fields.number(each, name) for key, each in by_kind}
    if not all(map(math.isfinite, read.values())):
        raise fields.wrong(name, "a finite number", value)
    return dict(sorted(read.items()))


def _count(value: Any, name: str) -> int:
    if not isinstance(value, int) or value < 0:
        raise fields.wrong(name, "a whole number from 0 up", value)
    return value


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "match_radius": _length,
    "tolerance": _length,
    "matching": _one_of("best", "sequential"),
    "unpaired": _one_of("empty", "skip"),
    "label_aware": fields.flag,
    "label_map": _label_map,
    "merge_openings": fields.flag,
    "min_score": _min_score,
    "cut_openings": fields.flag,
    "trim_rooms": fields.flag,
    "door_swings": fields.flag,
    "protocol": lambda value, _: fold(value),
    "keep_plans": _count,
}
