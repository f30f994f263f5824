"""Generated floor plans, and predictions of them with errors. No real building is behind them."""

from __future__ import annotations

import random
from typing import Any

Plan = dict[str, Any]
LABELS = ("bathroom", "bedroom", "hall", "kitchen", "living room")


def make_plan(seed: int, rooms: int = 11, size: tuple[int, int] = (800, 600)) -> Plan:
    """A rectangle divided into rooms. Eleven rooms have about 35 walls and 17 openings."""
    rng = random.Random(seed)
    margin = min(size) // 15
    outer = (margin, margin, size[0] - margin, size[1] - margin)
    cells = _divided(rng, outer, rooms)
    unit = (size[0] * size[1] / rooms) ** 0.5 / 200  # walls and doors keep in scale with rooms
    walls, openings = [], []
    for start, end in _wall_lines(cells):
        (x0, y0), (x1, y1) = start, end
        outside = x0 == x1 in outer[::2] or y0 == y1 in outer[1::2]
        walls.append({"start": [*start], "end": [*end], "thickness": (10 if outside else 6) * unit})
        if x1 - x0 + y1 - y0 > 80 * unit and rng.random() < 0.6:
            along = rng.uniform(0.4, 0.6)
            position = [round(x0 + (x1 - x0) * along, 1), round(y0 + (y1 - y0) * along, 1)]
            kind, width = ("window", 48 * unit) if outside else ("door", 36 * unit)
            openings.append({"type": kind, "position": position, "width": width})
    return {
        "id": f"plan-{seed:05d}",
        "image_size": list(size),
        "meta": {"style": "modern" if seed % 3 else "classic"},
        "walls": walls,
        "doors_windows": openings,
        "rooms": [
            {"label": rng.choice(LABELS), "polygon": [[a, b], [c, b], [c, d], [a, d]]}
            for a, b, c, d in cells
        ],
    }


def _divided(rng: random.Random, box: tuple[int, ...], count: int) -> list[tuple[int, ...]]:
    if count == 1:
        return [box]
    left, top, right, bottom = box
    first = count // 2
    share = first / count * rng.uniform(0.8, 1.2)
    if right - left > bottom - top:
        x = round(left + (right - left) * share)
        halves = (left, top, x, bottom), (x, top, right, bottom)
    else:
        y = round(top + (bottom - top) * share)
        halves = (left, top, right, y), (left, y, right, bottom)
    return _divided(rng, halves[0], first) + _divided(rng, halves[1], count - first)


def _wall_lines(cells: list[tuple[int, ...]]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The sides of the cells, once each, cut wherever a corner lies on them."""
    on_row: dict[int, set[int]] = {}
    on_column: dict[int, set[int]] = {}
    for left, top, right, bottom in cells:
        for x in (left, right):
            on_column.setdefault(x, set()).update((top, bottom))
        for y in (top, bottom):
            on_row.setdefault(y, set()).update((left, right))
    lines = set()
    for left, top, right, bottom in cells:
        for y in (top, bottom):
            xs = sorted(x for x in on_row[y] if left <= x <= right)
            lines.update(((a, y), (b, y)) for a, b in zip(xs, xs[1:]))
        for x in (left, right):
            ys = sorted(y for y in on_column[x] if top <= y <= bottom)
            lines.update(((x, a), (x, b)) for a, b in zip(ys, ys[1:]))
    return sorted(lines)


def predict(truth: Plan, error: float = 0.3, seed: int = 0) -> Plan:
    """What a model might make of `truth`: perfect at `error` 0, and poor at 1."""
    rng = random.Random(f"{seed} {truth['id']}")

    def moved(point: list[float], spread: float) -> list[float]:
        return [round(value + rng.gauss(0, spread * error), 2) for value in point]

    def found(elements: list[Any]) -> list[Any]:
        kept = [each for each in elements if rng.random() > 0.3 * error]
        rng.shuffle(kept)
        return kept

    def confidence(least: float = 0.4, most: float = 1.0) -> float:
        return round(rng.uniform(least, most), 3)

    walls = [
        {
            "start": moved(wall["start"], 5),
            "end": moved(wall["end"], 5),
            "thickness": round(wall["thickness"] * (1 + error * rng.uniform(-0.5, 0.5)), 2),
        }
        for wall in found(truth["walls"])
    ]
    openings = [
        {
            "type": rng.choice(("door", "window")) if rng.random() < 0.2 * error else each["type"],
            "position": moved(each["position"], 16),
            "width": each["width"],
            "score": confidence(),
        }
        for each in found(truth["doors_windows"])
    ]
    openings += [
        {"type": "door", "position": wall["start"], "width": 30, "score": confidence(0.1, 0.6)}
        for wall in walls
        if rng.random() < 0.15 * error
    ]
    rooms = [
        {
            "label": rng.choice(LABELS) if rng.random() < 0.5 * error else room["label"],
            "polygon": [moved(point, 14) for point in room["polygon"]],
            "score": confidence(),
        }
        for room in found(truth["rooms"])
    ]
    return {"id": truth["id"], "walls": walls, "doors_windows": openings, "rooms": rooms}
