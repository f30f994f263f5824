"""Reports, tables and pictures as W&B's own types."""

from __future__ import annotations

import io
from typing import Any

from floorplan_eval.errors import require
from floorplan_eval.tracking.interface import MARKDOWN, PER_PLAN, Parcel, Table

_HEAD = """<!doctype html><meta charset="utf-8"><style>
body { font: 14px/1.5 system-ui, sans-serif; color: #222; background: #fff; margin: 1em }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #ddd; padding: .2em .8em; text-align: left }
</style>"""


def media_of(parcel: Parcel) -> dict[str, Any]:
    """By whole key."""
    import wandb

    media: dict[str, Any] = {}
    files, pictures = parcel.files(), parcel.pictures()
    if files and (files / MARKDOWN).exists():
        page = _as_page((files / MARKDOWN).read_bytes().decode())
        media["report"] = wandb.Html(io.StringIO(page), inject=False)
    for each in pictures:
        media[f"pictures/{each.name}"] = wandb.Image(str(each.path), caption=each.plan_id)
    for name, rows in parcel.tables().items():
        if name == PER_PLAN:
            drawn = {each.plan_id: wandb.Image(str(each.path)) for each in pictures if each.plan_id}
            shown = [{"id": row["id"], "picture": drawn.get(row["id"]), **row} for row in rows]
            media[name] = _table(shown if drawn else rows)
        else:
            media[f"tables/{name}"] = _table(rows)
    return {f"{parcel.prefix}/{key}": value for key, value in media.items()}


def _as_page(markdown: str) -> str:
    """W&B shows no Markdown. The page is ASCII, since `Html` writes in the locale's encoding."""
    parser = require("markdown_it", "wandb").MarkdownIt("commonmark", {"html": False})
    page = _HEAD + parser.enable("table").render(markdown)
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _table(rows: Table) -> Any:
    import wandb

    return wandb.Table(columns=list(rows[0]), data=[list(row.values()) for row in rows])
