"""Tables that MLflow's viewer shows, without `log_table`, which appends to all earlier rows."""

from __future__ import annotations

import json
from typing import Any

from floorplan_eval.tracking.interface import Table

TAG = "mlflow.loggedArtifacts"
MOST_ROWS = 200  # the viewer takes seconds for every hundred
_WHOLE = ("curves", "metrics")  # narrow, and bounded whatever the set's size
_TAG_ROOM = 4000  # older servers take 5,000 characters, and the user's own tables need some


def as_json(name: str, rows: Table) -> str:
    # A column with a dot in its name shows blank.
    columns = [key.replace(".", "\N{ONE DOT LEADER}") for key in rows[0]]
    shown = rows if name in _WHOLE else rows[:MOST_ROWS]
    return json.dumps({"columns": columns, "data": [list(map(_cell, r.values())) for r in shown]})


def _cell(value: Any) -> Any:
    """The viewer sorts numbers as text, so none may be written with an exponent."""
    if not isinstance(value, float):
        return value
    return None if value != value else value if abs(value) >= 1e-4 else round(value, 4)


def listing(tag: str | None, paths: list[str]) -> str:
    """The tag's value with as many of these tables added as fit."""
    entries = json.loads(tag or "[]")
    for entry in ({"path": path, "type": "table"} for path in paths):
        if entry not in entries and len(json.dumps([*entries, entry])) <= _TAG_ROOM:
            entries.append(entry)
    return json.dumps(entries)
