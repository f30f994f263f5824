"""Short ways to write small plans."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def wall(x0, y0, x1, y1, thickness=4, **more):
    return {"start": [x0, y0], "end": [x1, y1], "thickness": thickness, **more}


def door(x, y, width=0, **more):
    return {"type": "door", "position": [x, y], "width": width, **more}


def window(x, y, width=0, **more):
    return {**door(x, y, width, **more), "type": "window"}


def ring(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def room(left, top, right, bottom, label=None, **more):
    return {"polygon": ring(left, top, right, bottom), "label": label, **more}


def plan(*elements, **header):
    """Sorts each element into its list."""
    lists = {"walls": "thickness", "doors_windows": "position", "rooms": "polygon"}
    return {
        **header,
        **{name: [each for each in elements if key in each] for name, key in lists.items()},
    }


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_lines(path, plans):
    path.write_text("".join(json.dumps(each) + "\n" for each in plans), encoding="utf-8")
    return path
