"""Hand kept calls to one run, in order: all numbers first, so that no upload holds them up."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from floorplan_eval.tracking.interface import Logged, Parcel, Target
from floorplan_eval.tracking.outbox import Kept, Label


class Delivery:
    """One thread calls `run`; others may `add` and look."""

    def __init__(self, target: Target, calls: Iterable[Kept] = ()) -> None:
        self.target = target
        self.scalars_due = deque(calls)
        self.files_due: deque[Kept] = deque()
        self.notes: deque[str] = deque()  # for the user
        self.checked = False  # whether the run was ever found
        self.stage = "scalars", time.monotonic()  # what is being sent, and since when
        self._logged: Logged | None = None
        self._settled: dict[str, tuple[dict[str, str], str | None]] = {}
        self._newest: dict[str, int] = {}

    def __len__(self) -> int:
        return len({*self.scalars_due.copy(), *self.files_due.copy()})

    def add(self, call: Kept) -> None:
        self.scalars_due.append(call)

    def run(self) -> None:
        """Send everything, or raise at the first fault. What is left stays due."""
        try:
            self.stage = "scalars", time.monotonic()
            self.target.check()
            self.checked = True
            while self.scalars_due or self.files_due:
                self.stage = "scalars" if self.scalars_due else "files", time.monotonic()
                if self.scalars_due:
                    self._send_scalars(self.scalars_due[0])
                    self.files_due.append(self.scalars_due[0])
                    self.scalars_due.popleft()
                else:
                    self._send_next_files()
        except Exception:
            self._logged = None  # `sync` may add to the run before we try again
            raise

    def _read(self) -> Logged:
        if self._logged is None:
            self._logged = self.target.read()
        return self._logged

    def _send_scalars(self, call: Kept) -> None:
        with call.claimed() as waiting:
            if not waiting or call.label.scalars_sent:
                self._logged = None
                return
            label, logged = call.label, self._read().scalars
            last = logged.get(f"{label.prefix}/step")
            if label.step is None:
                label.step = 0 if last is None else int(last) + 1
                call.save()
            parcel, best = _parcel(call), _if_best(label, logged)
            highest = label.step if last is None else max(label.step, int(last))
            self.target.send_scalars(parcel, best, highest)
            logged.update({**best, f"{label.prefix}/step": highest})
            label.scalars_sent = True
            call.save()

    def _send_next_files(self) -> None:
        # Those tried before go last: files that are refused for good must not block the rest.
        call = min(self.files_due, key=lambda each: each.label.files_tried)
        self._send_files(call)
        self.files_due.remove(call)

    def _send_files(self, call: Kept) -> None:
        with call.claimed() as waiting:
            if not waiting:
                return
            label, parcel = call.label, _parcel(call)
            label.files_tried = True
            call.save()
            self._send_settings(label)
            newest = label.timestamp >= self._newest.get(label.prefix, 0)
            self.target.send_files(parcel, newest)
            if newest and parcel.tables():
                self._newest[label.prefix] = label.timestamp
            call.remove()

    def _send_settings(self, label: Label) -> None:
        prefix = label.prefix
        if not label.version or self._settled.get(prefix) == (label.settings, label.version):
            return
        logged, ours = self._read().settings, _prefixed(prefix, label.settings)
        first = {key: logged.get(key, value) for key, value in ours.items()}
        self.target.send_settings(first, {f"{prefix}/floorplan_eval_version": label.version})
        logged.update(first)
        self._settled[prefix] = label.settings, label.version
        self.notes.extend(
            f"{self.target} was first logged with {key} {first[key]!r}, and this call has another, "
            "so their steps are not comparable. Use another prefix for it."
            for key in ours
            if first[key] != ours[key]
        )


def _prefixed(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{key}": value for key, value in values.items()}


def _parcel(call: Kept) -> Parcel:
    label = call.label
    assert label.step is not None
    scalars = _prefixed(label.prefix, {**label.scalars, "step": label.step})
    return Parcel(
        label.prefix,
        label.step,
        label.timestamp,
        scalars,
        label.pictured,
        call.folder,
        label.files_tried,
    )


def _if_best(label: Label, logged: dict[str, float]) -> dict[str, float]:
    """This call's step and scores under `best/`, if it beats all before it."""
    if label.rank is None:
        return {}
    name, value = label.rank
    if value <= logged.get(f"{label.prefix}/best/{name}", float("-inf")):
        return {}
    return _prefixed(f"{label.prefix}/best", {**label.if_best, name: value, "step": label.step})
