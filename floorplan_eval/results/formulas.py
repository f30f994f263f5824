"""All the scores that a choice of settings gives, from pooled sums."""

from __future__ import annotations

import numpy as np

from floorplan_eval.geometry.arrays import Array
from floorplan_eval.metrics import CORE, family, in_reading_order, wall_length
from floorplan_eval.pool import Hits, Pool, Scores, count
from floorplan_eval.protocols import find_protocol
from floorplan_eval.settings import Settings
from floorplan_eval.tally import Tally


def scores_geometry(settings: Settings) -> bool:
    """False under a protocol that compares label maps."""
    protocol = find_protocol(settings.protocol)
    return protocol is None or not protocol.label_maps


def all_scores(pool: Pool, settings: Settings) -> Scores:
    protocol = find_protocol(settings.protocol)
    scores = protocol.score(pool) if protocol else {}
    if scores_geometry(settings):
        for name in (*CORE, *settings.metrics, "custom"):
            scores.update(family(name).score(pool))
    scores["plans/count"] = count(pool["plans/count"], 0, headline=True)
    scores["plans/missing"] = count(pool["plans/missing"], -1, headline=True)
    scores["plans/skipped"] = count(np.zeros(pool.count), 0, headline=True)
    return in_reading_order(scores)


def quality(pool: Pool, settings: Settings) -> Array:
    """One number that ranks plans: `score`, or the like of it where that is not computed."""
    protocol = find_protocol(settings.protocol)
    if protocol and protocol.label_maps:
        return protocol.score(pool)[protocol.main_key].value
    parts = wall_length.score_parts(pool)
    if "wall_length" not in settings.metrics:
        parts["walls"] = Hits.counted(
            pool["walls/iou"], pool["walls/predicted"], pool["walls/true"]
        )
    return wall_length.mean_f1(list(parts.values())).value


def plan_quality(tally: Tally, settings: Settings) -> Array:
    """Per plan; one with an empty truth ranks last of all."""
    return np.nan_to_num(quality(Pool(tally, np.arange(len(tally))), settings), nan=np.inf)
