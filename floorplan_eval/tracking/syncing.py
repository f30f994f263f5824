"""Send what earlier processes could not."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from floorplan_eval.errors import FloorplanError
from floorplan_eval.tracking import outbox
from floorplan_eval.tracking.courier import Courier, describe
from floorplan_eval.tracking.delivery import Delivery
from floorplan_eval.tracking.finding import adapters


def sync(folder: Path) -> Iterator[tuple[bool, str]]:
    """For each run with kept calls: whether all were sent, and a line that says so."""
    calls, damaged = outbox.waiting(folder)
    by_run: dict[str, list[outbox.Kept]] = {}
    for call in calls:
        by_run.setdefault(outbox.run_key(call.label.address), []).append(call)
    for key, own in by_run.items():
        address = own[0].label.address
        what = (
            f"{len(own):,} call{'s' * (len(own) > 1)} to {address['tracker']} run {address['run']}"
        )
        try:
            _send(address, own)
        except Exception as error:
            yield False, f"Could not finish {what}: {describe(error)}. Kept in {folder / key}-*"
        else:
            yield True, f"Sent {what}."
    yield from ((False, f"{each} is damaged, or of another release.") for each in damaged)


def _send(address: dict[str, str], calls: list[outbox.Kept]) -> None:
    if address["tracker"] not in adapters():
        raise FloorplanError("its adapter is not installed")
    with adapters()[address["tracker"]].reopen(address) as target:
        courier = Courier(Delivery(target, calls))
        courier.start()
        if not courier.await_end():
            raise courier.error or FloorplanError("it has not answered in time")
        courier.pass_notes()
