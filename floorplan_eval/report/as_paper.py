"""A protocol's scores as a row of the papers' tables."""

from __future__ import annotations

from floorplan_eval.errors import FloorplanError
from floorplan_eval.protocols import find_protocol
from floorplan_eval.report.text import escaped, markdown_table
from floorplan_eval.results import Results


def render(results: Results) -> str:
    protocol = find_protocol(results.settings.protocol)
    if protocol is None:
        raise FloorplanError(
            'the "paper" report is the row of a protocol; set protocol= (--protocol)'
        )
    row = {
        heading: f"{100 * results.metrics[key]:.1f}"
        for heading, key in protocol.columns.items()
        if key in results.metrics
    }
    title = (
        f"{protocol.name}, as in {protocol.version}. Percent, over {len(results.tally):,} plans."
    )
    return f"{escaped(title)}\n\n{markdown_table([row]) if row else 'Nothing to score.'}\n"
