"""Read pairs, gather them into batches, and turn each batch into a tally."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from floorplan_eval import limits
from floorplan_eval.batch.align import align
from floorplan_eval.batch.flat import FlatPlan, flatten
from floorplan_eval.batch.pack import pack
from floorplan_eval.batch.sketch import sketch
from floorplan_eval.batch.truth import pack_truth
from floorplan_eval.errors import FloorplanError, located
from floorplan_eval.formats.entry import Entry
from floorplan_eval.formulas import scores_geometry
from floorplan_eval.geometry.boxes import Crowded
from floorplan_eval.keeping import thinned
from floorplan_eval.metrics import custom, family, measure_all
from floorplan_eval.pairing import Pair
from floorplan_eval.prepared import PreparedTruth, Ready
from floorplan_eval.protocols import find_protocol
from floorplan_eval.schema import Floorplan
from floorplan_eval.settings import Settings
from floorplan_eval.sources import place_of
from floorplan_eval.tally import Storage, Sums, Tables, Tally, concatenate, narrowed

_BATCH_PLANS, _BATCH_BYTES = 256, 1 << 20
_EMPTY = flatten({})


class Copied(NamedTuple):
    """A pair that no longer depends on the user's objects."""

    id: str | None
    where: str
    pred: FlatPlan
    truth: FlatPlan
    sums: dict[str, float]  # of the metrics that take one plan at a time
    fingerprint: int = 0  # of what only those read
    ready: Ready | None = None
    plans: tuple[Any, Any] | None = None  # for a protocol that measures a batch at once


class Reader:
    """Checks and copies pairs under one choice of settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.protocol = settings, find_protocol(settings.protocol)
        self.geometry = scores_geometry(settings)
        modules = [family(name) for name in settings.metrics] if self.geometry else []
        self.per_plan = [each.measure_plan for each in modules if hasattr(each, "measure_plan")]
        lengths = {"match_radius": settings.match_radius, "tolerance": settings.tolerance}
        self.in_metres = [name for name, each in lengths.items() if each and each.unit == "m"]

    def copy(self, pair: Pair) -> Copied:
        if pair.pred is None:
            pred, own = None, flatten({"omits": pair.omits})
        else:
            pred, own = self._load(pair.pred)
        truth, true = self._load(pair.truth)
        where = place_of(pair.truth)
        if self.in_metres and self.geometry and true.header.meters_per_unit is None:
            raise FloorplanError(
                f"{where}: meters_per_unit is missing, and {self.in_metres[0]} is in metres"
            )
        sums: dict[str, float] = {"plans/missing": 1} if pair.pred is None else {}
        fingerprint = 0
        if self.geometry and (self.protocol or self.settings.custom):
            pred = None if pred is None else Floorplan.from_dict(pred)
            truth = Floorplan.from_dict(truth)
        if isinstance(truth, Floorplan) or self.protocol:
            with located(where if pair.pred is None else f"{place_of(pair.pred)} against {where}"):
                sums.update(self._measure(pred, truth))
                fingerprint = self.protocol.fingerprint(truth) if self.protocol else 0
        ready = pair.truth if isinstance(pair.truth, Ready) else None
        plans = (pred, truth) if self.protocol and self.protocol.measure_batch else None
        return Copied(pair.id, where, own, true, sums, fingerprint, ready, plans)

    def with_omits(self, pairs: list[Pair]) -> list[Pair]:
        """A detector of doors that found none in one plan has not missed that plan's walls."""
        given = next((pair.pred for pair in pairs if pair.pred is not None), None)
        if given is None or all(pair.pred is not None for pair in pairs):
            return pairs
        omits = self._load(given)[1].header.omits
        return [pair._replace(omits=omits) for pair in pairs] if omits else pairs

    def _load(self, entry: Entry) -> tuple[Any, FlatPlan]:
        if isinstance(entry, Ready):
            return entry.plan, entry.flat
        try:
            plan = entry.load()
            return plan, flatten(plan) if self.geometry else _EMPTY
        except FloorplanError as error:
            raise FloorplanError(f"{place_of(entry)}: {error}") from None

    def _measure(self, pred: Any, truth: Any) -> dict[str, float]:
        sums = self.protocol.measure(pred, truth) if self.protocol else {}
        pred = Floorplan() if pred is None else pred
        for measure in self.per_plan:
            sums.update(measure(pred, truth, self.settings))
        for metric in self.settings.custom if self.geometry else ():
            sums.update(custom.measure_plan(metric, pred, truth))
        return sums


class Scorer:
    """Buffers copied pairs, and scores them a batch at a time."""

    def __init__(self, settings: Settings, prepared: PreparedTruth | None = None) -> None:
        self.settings, self.prepared = settings, prepared
        self.parts: list[Tally] = []
        self.waiting: list[Copied] = []
        self._storage = Storage()
        self._waiting_bytes = self._since_joining = 0

    def add(self, pairs: Iterable[Copied]) -> None:
        for pair in pairs:
            self.waiting.append(pair)
            for side in (pair.pred, pair.truth):
                self._waiting_bytes += len(side.walls) + len(side.openings) + len(side.points)
            if len(self.waiting) >= _BATCH_PLANS or self._waiting_bytes >= _BATCH_BYTES:
                self.flush()

    def add_part(self, part: Tally) -> None:
        self.parts.append(part)
        self._since_joining += len(part)
        if self._since_joining > max(2 * self.settings.keep_plans, 8 * _BATCH_PLANS):
            self.join()

    def join(self) -> None:
        """Make the parts one, and let go of the geometry that will not be kept."""
        check_vocabulary(self.parts)
        if len(self.parts) > 1:
            self.parts = [concatenate(thinned(self.parts, self.settings), self._storage)]
        self._since_joining = 0

    def flush(self) -> None:
        """Score what waits. A plan past a limit raises and is dropped; the others wait on."""
        if not self.waiting:
            return
        try:
            part = self._score(self.waiting)
        except Crowded as crowded:
            raise FloorplanError(f"{self.waiting.pop(crowded.plan).where}: {crowded}") from None
        self.waiting, self._waiting_bytes = [], 0
        self.add_part(part)

    def _score(self, batch: list[Copied]) -> Tally:
        settings = self.settings
        fingerprints = np.array([pair.fingerprint for pair in batch], np.uint64)
        sums: Sums = {"plans/count": np.ones(len(batch), np.int32)}
        for name in {name for pair in batch for name in pair.sums}:
            sums[name] = np.array([pair.sums.get(name, 0) for pair in batch], float)
        protocol = find_protocol(settings.protocol)
        if protocol and protocol.measure_batch:
            sums.update(protocol.measure_batch([pair.plans for pair in batch if pair.plans]))
        tables: Tables = {}
        if scores_geometry(settings):
            ready = [pair.ready for pair in batch if pair.ready]
            if self.prepared and len(ready) == len(batch):
                truth = self.prepared._pack(ready, settings.sequential)
            else:
                truth = pack_truth([pair.truth for pair in batch], keep_order=settings.sequential)
            pred, _ = pack([pair.pred for pair in batch], keep_order=settings.sequential)
            matches = align(pred, truth.side, settings)
            measured, tables = measure_all(matches)
            sums.update(measured)
            tables.update(sketch(matches) if settings.keep_plans else {})
            fingerprints += truth.fingerprints
        ids, meta = [pair.id for pair in batch], _metas(batch)
        return Tally(ids, meta, fingerprints, _compact(sums), _compact_tables(tables))


def _metas(batch: list[Copied]) -> list[dict[str, Any]]:
    """Equal ones are one object: a large set has few."""
    distinct: dict[str, dict[str, Any]] = {}
    metas = ({**pair.pred.header.meta, **pair.truth.header.meta} for pair in batch)
    return [distinct.setdefault(repr(meta), meta) for meta in metas]


def _compact(sums: Sums) -> Sums:
    return {
        name: column.astype(float) if column.dtype.kind == "f" else narrowed(column)
        for name, column in sums.items()
        if np.count_nonzero(column)
    }


def _compact_tables(tables: Tables) -> Tables:
    return {name: {**each, "plan": each["plan"].astype(np.int32)} for name, each in tables.items()}


def check_vocabulary(parts: Iterable[Tally]) -> None:
    """Each label has columns of its own, so free text as labels must not get that far."""
    names = {name for part in parts for name in part.sums}
    for prefix, what in (("label", "room labels"), ("openings", "opening types")):
        for side in ("predicted", "true"):
            number = sum(name.startswith(f"{prefix}/{side}/") for name in names)
            if number > limits.LABELS:
                raise FloorplanError(
                    f"there are {number:,} different {side} {what}; the limit is "
                    f"{limits.LABELS:,}. A label names a class, not one room; label_map joins some"
                )
