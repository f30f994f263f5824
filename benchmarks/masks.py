"""How long `Floorplan.from_mask` takes, and how well plans survive being drawn and read back."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from floorplan_eval import Floorplan, evaluate, load_floorplans

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
KEYS = ("walls/length_f1", "door/f1", "window/f1", "rooms/f1")


def paint(mask, shape, label):
    """Set the pixels whose centre is in a Shapely geometry."""
    if not shape.is_empty:
        left, top, right, bottom = np.clip(shape.bounds, 0, None).astype(int)
        window = mask[top : bottom + 1, left : right + 1]
        y, x = np.indices(window.shape)
        window[shapely.contains_xy(shape, x + left + 0.5, y + top + 0.5)] = label


def drawn(plan: Floorplan, side: int = 512):
    """A label map whose longer side is `side`, its classes, and the size that it stands for."""
    labels = sorted({room.label or "room" for room in plan.rooms})
    classes = ["background", "wall", "door", "window", *labels]
    points = [end for wall in plan.walls for end in (wall.start, wall.end)]
    size = plan.image_size or tuple(np.max(points, axis=0) * 1.02)
    scale = side / max(size)
    mask = np.zeros(np.round(np.array(size[::-1]) * scale).astype(int), np.uint8)
    factor = np.array(mask.shape[::-1]) / size

    def put(shape, name):
        paint(mask, shapely.transform(shape, lambda xy: xy * factor), classes.index(name))

    for room in plan.rooms:
        put(shapely.make_valid(shapely.Polygon(room.polygon, room.holes)), room.label or "room")
    walls = [wall for wall in plan.walls if wall.start != wall.end]
    lines = [shapely.LineString([wall.start, wall.end]) for wall in walls]
    for wall, line in zip(walls, lines):
        put(line.buffer(wall.thickness / 2, cap_style="flat"), "wall")
    for opening in plan.doors_windows:
        # Its wall is the one that passes nearest to both of its ends.
        ways = [np.subtract(wall.end, wall.start) / line.length for wall, line in zip(walls, lines)]
        ends = opening.position + np.array(ways)[:, None] * [[-0.5], [0.5]] * opening.width
        host = shapely.distance(shapely.points(ends), np.array(lines)[:, None]).sum(axis=1).argmin()
        gap = shapely.LineString(ends[host]).buffer(walls[host].thickness / 2, cap_style="flat")
        put(gap, opening.type)
    return mask, classes, size


def real_plans(name: str, every: int = 1) -> list[Floorplan]:
    lines = (DATA / "plans" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Floorplan.from_dict(json.loads(line)) for line in lines[::every]]


def read_back(truth: list[Floorplan]) -> tuple[list[Floorplan], float]:
    """The plans after drawing and reading, and the CPU seconds that reading took for each."""
    plans, seconds = [], 0.0
    for plan in truth:
        mask, classes, size = drawn(plan)
        start = time.process_time()
        plans.append(Floorplan.from_mask(mask, classes, id=plan.id, image_size=size))
        seconds += time.process_time() - start
    return plans, seconds / len(truth)


def noise(classes: int, grain: int, side: int = 512):
    """Scores like those of an untrained network that predicts at 1 / `grain` of the size."""
    from scipy.ndimage import zoom

    scores = np.random.default_rng(0).normal(size=(classes, side // grain, side // grain))
    return np.array([zoom(each, grain, order=1) for each in scores], np.float32)


def _milliseconds(mask, classes) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        Floorplan.from_mask(mask, classes)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def rows() -> Iterator[tuple[str, str, str]]:
    names = ["background", "wall", "door", "window", *(f"room {i}" for i in range(8))]
    slowest = max(
        _milliseconds(noise(count, grain), names[:count])
        for count in (2, 5, 12)
        for grain in (1, 2, 4, 8, 16, 32)
    )
    yield "from_mask on 512 px of noise, slowest of 18 kinds", f"{slowest:.0f} ms", "200 ms"
    if not DATA.is_dir():
        return
    for name, title in (("r2v", "R2V"), ("cubicasa", "CubiCasa")):
        truth = real_plans(name)
        plans, seconds = read_back(truth)
        work = f"{len(truth)} {title} plans drawn at 512 px"
        yield f"from_mask on {work}", f"{1000 * seconds:.1f} ms a plan", "20 ms"
        metrics = evaluate(plans, truth).metrics
        for key in KEYS:
            yield f"{key} of {work} and read back", f"{metrics[key]:.3f}", "0.95"
    folder, start = DATA / "formats" / "masks", time.process_time()
    pred, truth = load_floorplans(folder / "pred"), load_floorplans(folder / "truth")
    each = 1000 * (time.process_time() - start) / (len(pred) + len(truth))
    yield "Reading DeepFloorplan's predictions and the R3D truth", f"{each:.0f} ms a plan", ""
