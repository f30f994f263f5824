"""Find the rooms that wall lines enclose, for formats that hold no outline of a room."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from floorplan_eval.errors import FloorplanError
from floorplan_eval.geometry.arrays import Array, as_points, as_xy, norm
from floorplan_eval.geometry.repair import in_range
from floorplan_eval.schema.elements import Wall

MOST_WALLS = 2_000
MOST_CROSSINGS = 20_000


def faces_between(walls: Sequence[Wall], gap: float) -> Array:
    """Polygons up to the centre lines. Walls are drawn on by `gap`, and thinner faces dropped."""
    if len(walls) > MOST_WALLS:
        raise FloorplanError(
            f"has {len(walls):,} walls; rooms are built from {MOST_WALLS:,} at most"
        )
    ends = as_points(np.array([(wall.start, wall.end) for wall in walls], float).reshape(-1, 2, 2))
    ends = ends[in_range(ends).all(axis=1) & (ends[:, 0] != ends[:, 1])]
    step = ends[:, 1] - ends[:, 0]
    lines = shapely.linestrings(as_xy(ends + (step / norm(step) * gap)[:, None] * [-1, 1]))
    if shapely.STRtree(lines).query(lines, "crosses").shape[1] > 2 * MOST_CROSSINGS:
        raise FloorplanError(f"its walls cross each other over {MOST_CROSSINGS:,} times, the limit")
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines, grid_size=0.01)]))
    faces = faces[~shapely.is_empty(shapely.buffer(faces, -gap / 2, join_style="mitre"))]
    return shapely.simplify(shapely.normalize(faces), gap / 100)
