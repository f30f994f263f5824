"""What scoring leaves behind: sums per plan, and tables of what cannot be summed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from floorplan_eval.geometry.arrays import Array, offsets

Sums = dict[str, Array]  # one value per plan; a missing name is all zeros
Table = dict[str, Array]  # columns of equal length; "plan" is a row of the tally
Tables = dict[str, Table]

DRAWING = "drawing/"  # tables named so hold geometry, and only for some plans


@dataclass(frozen=True)
class Tally:
    ids: list[Any]  # text, or None for a plan paired by position
    meta: list[dict[str, Any]]
    fingerprints: Array
    sums: Sums
    tables: Tables

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Array) -> Tally:
        """These plans, in this order. The rows of a table keep their order."""
        new_row = np.full(len(self), -1, np.int32)
        new_row[rows] = np.arange(len(rows))
        tables = {name: {**t, "plan": new_row[t["plan"]]} for name, t in self.tables.items()}
        return Tally(
            [self.ids[row] for row in rows],
            [self.meta[row] for row in rows],
            self.fingerprints[rows],
            {name: column[rows] for name, column in self.sums.items()},
            {name: select(table, table["plan"] >= 0) for name, table in tables.items()},
        )


def select(table: Table, mask: Array) -> Table:
    return table if mask.all() else {name: column[mask] for name, column in table.items()}


def concatenate(parts: Sequence[Tally]) -> Tally:
    if len(parts) == 1:
        return parts[0]
    starts = offsets(np.array([len(part) for part in parts], np.intp))
    sums: Sums = {}
    for name in sorted({name for part in parts for name in part.sums}):
        sums[name] = np.concatenate(
            [part.sums.get(name, np.zeros(len(part), np.int32)) for part in parts]
        )
    tables: Tables = {}
    for name in sorted({name for part in parts for name in part.tables}):
        pieces = [
            {**part.tables[name], "plan": (part.tables[name]["plan"] + start).astype(np.int32)}
            for part, start in zip(parts, starts)
            if name in part.tables
        ]
        tables[name] = {key: np.concatenate([each[key] for each in pieces]) for key in pieces[0]}
    return Tally(
        [each for part in parts for each in part.ids],
        [each for part in parts for each in part.meta],
        np.concatenate([np.zeros(0, np.uint64), *(part.fingerprints for part in parts)]),
        sums,
        tables,
    )
