"""Find a plan by an id that the other side may spell differently."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from floorplan_eval.errors import FloorplanError, name_some


def _loosely(name: str) -> str:
    return name.lstrip("0") or "0" if name.isdecimal() else name


class IdIndex:
    """The ids of the truth."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = ids
        self._exact = {name: row for row, name in enumerate(ids)}

    @cached_property
    def _loose(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.ids):
            rows[_loosely(name)].append(row)
        return rows

    def find(self, name: str) -> int | None:
        """The row with this id, else the only one that differs just in spelling."""
        if name in self._exact:
            return self._exact[name]
        rows = self._loose.get(_loosely(name), [])
        if len(rows) > 1:
            candidates = name_some([self.ids[row] for row in rows])
            raise FloorplanError(f"the id {name!r} is ambiguous: it could be {candidates}")
        return rows[0] if rows else None


def id_order(name: str) -> tuple[int, str]:
    """A sort key that puts plan 2 before plan 10."""
    return (len(name) if name.isdecimal() else 1 << 30), name
