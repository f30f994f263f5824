"""Deliver to a run in the background, and decide how long a caller waits for that."""

from __future__ import annotations

import atexit
import contextvars
import os
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable

from floorplan_eval.errors import FloorplanError, warn
from floorplan_eval.tracking import outbox
from floorplan_eval.tracking.delivery import Delivery
from floorplan_eval.tracking.interface import Target

WAIT_SECONDS = 5.0
# Where we wait for the end (strict, exit, sync): how long one stage may take.
PATIENCE_SECONDS = {"scalars": 15.0, "files": 60.0}
_POLL_SECONDS = 0.005

_couriers: dict[str, Courier] = {}


class Courier:
    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery
        self.calls: Counter[str] = Counter()  # by prefix, in this process
        self.best: dict[tuple[str, str], float] = {}  # by prefix and rank, in this process
        self.error: Exception | None = None  # of the last attempt
        self._lock = threading.Lock()
        self._busy = self._again = False
        self._stuck = self._slow = False  # whether numbers, and uploads, outlast a caller's wait
        self._said: set[str] = set()

    def start(self) -> None:
        """Try to send what is due."""
        with self._lock:
            self._again, was_busy, self._busy = True, self._busy, True
            if was_busy:
                return
            self.delivery.stage = "scalars", time.monotonic()
        if self.delivery.target.remote:
            # The context carries MLflow's workspace.
            work = contextvars.copy_context().run
            try:
                threading.Thread(target=work, args=[self._work], daemon=True).start()
            except RuntimeError as error:  # some Pythons start no thread while they exit
                self.error, self._busy = error, False
        else:
            self._work()

    def _work(self) -> None:
        try:
            while self._take_turn():
                started = time.monotonic()
                try:
                    self.delivery.run()
                except Exception as error:
                    self.error = error
                    self._stuck = time.monotonic() - self.delivery.stage[1] > WAIT_SECONDS / 2
                else:
                    self.error, self._stuck = None, False
                    self._slow = time.monotonic() - started > WAIT_SECONDS
                    self._said -= {"fault", "mistake"}
        except BaseException:  # Ctrl-C, where we run on the caller's thread
            self._busy = False
            raise

    def _take_turn(self) -> bool:
        with self._lock:
            self._busy, self._again = self._again, False
            return self._busy

    def _wait(self, enough: Callable[[], bool]) -> None:
        while self._busy and not enough():
            time.sleep(_POLL_SECONDS)

    def await_check(self, deadline: float) -> None:
        """Raise the user's mistake, unless this is a remote run that is already in use."""
        self._wait(lambda: self.delivery.checked or self._stuck or time.monotonic() > deadline)
        self._stuck |= self._busy and not self.delivery.checked
        fresh = not (self.calls and self.delivery.target.remote)
        if fresh and not self._busy and isinstance(self.error, FloorplanError):
            raise FloorplanError(f"{self.delivery.target}: {describe(self.error)}")

    def await_call(self, deadline: float) -> None:
        """Wait a while, or not at all if waiting was in vain last time. Uploads may go on."""
        due = self.delivery.scalars_due
        self._wait(lambda: self._stuck or (self._slow and not due) or time.monotonic() > deadline)
        self._stuck |= self._busy and bool(due)
        if self.error or self._stuck:
            kind = "mistake" if isinstance(self.error, FloorplanError) else "fault"
            self.say_once(kind, self.trouble())

    def await_end(self) -> bool:
        """Wait as long as the tracker keeps answering. True if nothing is left."""

        def stalled() -> bool:
            stage, since = self.delivery.stage
            return time.monotonic() - since > PATIENCE_SECONDS[stage]

        self._wait(stalled)
        return not self.delivery

    def pass_notes(self, strict: bool = False) -> None:
        while self.delivery.notes:
            note = self.delivery.notes.popleft()
            if strict:
                raise FloorplanError(note)
            self.say_once(note, note)

    def say_once(self, kind: str, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            warn(message)

    def trouble(self) -> str:
        cause = describe(self.error) if self.error else "it has not answered in time"
        calls = [*self.delivery.scalars_due.copy(), *self.delivery.files_due.copy()]
        folder = next((call.folder.parent for call in calls if call.folder), None)
        command = "floorplan-eval sync" + (
            "" if folder == outbox.default_folder() else f" {folder}"
        )
        kept = (
            f"What is unsent is kept in {folder}; a later call or `{command}` sends it."
            if folder
            else "A later call tries again."
        )
        return f"Could not finish logging to {self.delivery.target}: {cause}. {kept}"


def describe(error: Exception) -> str:
    """On one line, and without the password that a URI in it may hold."""
    text = str(error) if isinstance(error, FloorplanError) else f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"://[^/\s]*@", "://", text).split())[:400].rstrip(".")


def courier_for(target: Target) -> Courier:
    """This process's courier for a run. A new one takes over what earlier processes left."""
    key = outbox.run_key(target.address)
    if key not in _couriers or _couriers[key].delivery.target != target:
        left, _ = outbox.waiting(outbox.default_folder(), key)
        _couriers[key] = Courier(Delivery(target, left))
    return _couriers[key]


def finish(target: object = None) -> list[str]:
    """Try once more to send what is due, to one remote run or all. Gives what went wrong."""
    due = [
        courier
        for courier in list(_couriers.values())
        if courier.delivery and target in (None, courier.delivery.target)
    ]
    for courier in due:
        if courier.delivery.target.remote:
            courier.start()
    return [courier.trouble() for courier in due if not courier.await_end()]


def _at_exit() -> None:
    for trouble in finish():
        print(f"floorplan-eval: {trouble}", file=sys.stderr)


try:
    # Unlike `atexit`, this hook also runs in a multiprocessing child, and before the one that
    # this import registers shuts down thread pools, which uploads to S3 and the like still need.
    import concurrent.futures.thread  # noqa: F401

    threading._register_atexit(_at_exit)  # type: ignore[attr-defined]
except (AttributeError, RuntimeError):
    atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_couriers.clear)
