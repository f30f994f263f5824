"""Single plans that strain time or memory."""

from __future__ import annotations

import math
import random

from examples.generated_plans import Plan, make_plan, predict


def pile(count: int) -> Plan:
    """So many walls, doors and rooms, each on one spot, as a detector without suppression gives."""
    rng = random.Random(count)

    def near(x: float, y: float) -> list[float]:
        return [x + rng.gauss(0, 1), y + rng.gauss(0, 1)]

    corners = ((0, 0), (400, 0), (400, 300), (0, 300))
    return {
        "walls": [
            {"start": near(0, 0), "end": near(*corners[1 + k % 2 * 2]), "thickness": 8}
            for k in range(count)
        ],
        "doors_windows": [
            {"type": "door", "position": near(99, 0), "width": 40, "score": rng.random()}
            for _ in range(count)
        ],
        "rooms": [{"polygon": [near(*each) for each in corners]} for _ in range(count)],
    }


def storey(rooms: int) -> tuple[Plan, Plan]:
    """A prediction and its truth, in centimetres, with ten walls a room."""
    side = round(200 * math.sqrt(rooms))
    truth = {**make_plan(0, rooms, (side, side)), "meters_per_unit": 0.01}
    pieces = math.ceil(10 * rooms / len(truth["walls"]))

    def at(wall: Plan, step: int) -> list[float]:
        return [a + (b - a) * step / pieces for a, b in zip(wall["start"], wall["end"])]

    truth["walls"] = [
        {**wall, "start": at(wall, step), "end": at(wall, step + 1)}
        for wall in truth["walls"]
        for step in range(pieces)
    ][: 10 * rooms]
    return predict(truth, 0.1), truth


def traced_rooms(vertices: int, seed: int) -> Plan:
    """Twenty round rooms with rough edges."""
    rng = random.Random(seed)

    def outline(x: float, y: float) -> list[list[float]]:
        polar = ((200 + rng.random(), k * math.tau / vertices) for k in range(vertices))
        return [[x + r * math.cos(turn), y + r * math.sin(turn)] for r, turn in polar]

    return {"rooms": [{"polygon": outline(410 * (k % 5), 410 * (k // 5))} for k in range(20)]}
