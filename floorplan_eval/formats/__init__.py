"""One module per file format. Each has `read(path, options)`, which gives a `Source`."""

from __future__ import annotations

from pathlib import Path

from floorplan_eval.errors import FloorplanError
from floorplan_eval.formats import native
from floorplan_eval.formats.entry import ReadOptions, Source


def read_path(path: Path, options: ReadOptions) -> Source:
    if not path.exists():
        raise FloorplanError(f"{path}: no such file or folder")
    return native.read(path, options)
