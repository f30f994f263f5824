"""Write a plan as Structured3D's `annotation_3d.json`, after the data set's description of it."""

import json

import numpy as np


def annotation(plan, scale=1):
    """Rooms get a floor and a ceiling, openings a footprint, and the outline upright faces."""
    junctions, lines, planes, semantics = [], [], [], []

    def loop(points):
        first, number = len(junctions), len(points)
        junctions.extend([x * scale, y * scale, z] for x, y, z in points)
        ends = [(first + i, first + (i + 1) % number) for i in range(number)]
        lines.extend(ends[::2] + ends[1::2])  # a file's lines are in no order
        return list(range(len(lines) - number, len(lines)))

    def plane(kind, own_lines):
        planes.append((kind, own_lines))
        return len(planes) - 1

    def level(kind, ring, z):
        return plane(kind, loop([(x, y, z) for x, y in ring]))

    for room in plan["rooms"]:
        ring = room["polygon"]
        semantics.append((room["label"], [level("ceiling", ring, 2800), level("floor", ring, 0)]))
    cuts = []
    for each in plan.get("doors_windows", []):
        (x0, y0), (x1, y1) = each["start"], each["end"]
        dx, dy = (0, 1) if abs(x1 - x0) > abs(y1 - y0) else (1, 0)
        ring = [(x0 - dx, y0 - dy), (x1 - dx, y1 - dy), (x1 + dx, y1 + dy), (x0 + dx, y0 + dy)]
        floor = level("floor", ring, 900 if each["type"] == "window" else 0)
        semantics.append((each["type"], [floor]))
        cuts += planes[floor][1][:1]
    if outline := plan.get("outline"):
        foot, top = (loop([(x, y, z) for x, y in outline]) for z in (0, 2800))
        faces = [plane("wall", cuts), *(plane("wall", list(pair)) for pair in zip(foot, top))]
        semantics.append(("outwall", faces))

    def matrix(rows, width):
        return [np.isin(np.arange(width), row).astype(int).tolist() for row in rows]

    return {
        "junctions": [{"ID": i, "coordinate": each} for i, each in enumerate(junctions)],
        "planes": [{"ID": i, "type": kind} for i, (kind, _) in enumerate(planes)],
        "semantics": [{"type": kind, "planeID": own} for kind, own in semantics],
        "planeLineMatrix": matrix([own for _, own in planes], len(lines)),
        "lineJunctionMatrix": matrix(lines, len(junctions)),
    }


def write_scene(folder, number, content):
    path = folder / f"scene_{number:05d}" / "annotation_3d.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path
