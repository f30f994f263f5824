"""`Evaluator`: a batch at a time, on one process or many."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from floorplan_eval import distributed
from floorplan_eval.errors import FloorplanError, FloorplanWarning, name_some
from floorplan_eval.evaluating import open_sides
from floorplan_eval.evaluation import Evaluation
from floorplan_eval.finishing import finish
from floorplan_eval.pairing import Pair, ids_of, look_up, pair_up
from floorplan_eval.prepared import PreparedTruth, prepare_truth
from floorplan_eval.scoring import Reader, Scorer
from floorplan_eval.settings import read_settings
from floorplan_eval.tally import Tally


class Evaluator:
    """Collects batches. `compute` equals one `evaluate` over all of them.

    With a `truth`, each batch of predictions looks its plans up in it by id. The settings are
    those of `evaluate`.
    """

    def __init__(self, truth: Any = None, **settings: Any) -> None:
        self._settings = read_settings(settings)
        self._truth = None
        if truth is not None:
            format = self._settings.truth_format or self._settings.format
            self._truth = prepare_truth(truth, format=format, classes=self._settings.classes)
        self._reader = Reader(self._settings)
        self.reset()

    def reset(self) -> None:
        """Forget every batch. The settings and a prepared truth stay."""
        self._scorer = Scorer(self._settings, self._truth)
        self._seen: set[str] = set()
        self._skipped = 0
        self._strays: set[str] = set()  # ids that a prepared truth does not have
        self._gathered = False

    def __len__(self) -> int:
        """The number of plans collected."""
        return len(self._scorer.waiting) + sum(map(len, self._scorer.parts))

    def update(self, pred: Any, truth: Any = None) -> None:
        """Add one plan or many. They are copied; if one is refused, none of them is added."""
        if isinstance(truth, PreparedTruth):
            self._use(truth)
        elif truth is None and self._truth is None:
            raise FloorplanError("update needs a truth, unless the Evaluator was made with one")
        own, true = open_sides(pred, self._truth if truth is None else truth, self._settings)
        skipped, strays = 0, []
        if self._truth is not None and true is self._truth._source:
            ids = ids_of(own, "predictions")
            if ids is None:
                raise FloorplanError('the predictions need an "id" each, to find their truth by')
            index = self._truth._index
            found, strays = look_up(own, ids, index, self._settings.unpaired)
            pairs = [Pair(index.ids[row], entry, true.entries[row]) for row, entry in found.items()]
        else:
            pairs, skipped = pair_up(own, true, self._settings.unpaired)
        copies = [self._reader.copy(pair) for pair in pairs]
        self._claim(pair.id for pair in pairs)
        self._skipped += skipped
        self._strays.update(strays)
        self._gathered = False
        self._scorer.add(copies)

    def merge(self, other: Evaluator) -> Evaluator:
        """Add the plans of another evaluator with the same settings. Returns this one."""
        own, theirs = self._settings.signature(), other._settings.signature()
        if differing := [name for name in own if own[name] != theirs[name]]:
            raise FloorplanError(f"cannot merge evaluators that differ in {', '.join(differing)}")
        parts = other._parts()
        self._scorer.flush()
        self._claim(other._seen)
        if self._truth is None and other._truth is not None:
            self._use(other._truth)
        for part in list(parts):
            self._scorer.add_part(part)
        self._skipped += other._skipped
        self._strays |= other._strays
        self._gathered = False
        return self

    def gather(self) -> Evaluator:
        """Collect the plans of all `torch.distributed` ranks in each. Returns this evaluator.

        Every rank must call it. Plans that a sampler repeated to fill its batches count once.
        """
        refusal = None
        try:
            self._scorer.flush()
        except (
            FloorplanError
        ) as error:  # raising before the exchange would leave the others waiting
            refusal = str(error)
        repeated = self._gathered and distributed.rank() > 0
        share = ([], 0) if repeated else (self._scorer.parts, self._skipped)
        shares = distributed.from_all_ranks((*share, self._strays, refusal))
        for *_, refusal in shares:
            if refusal:
                raise FloorplanError(refusal)
        self.reset()
        for parts, skipped, strays, _ in shares:
            for part in parts:
                self._add_unseen(part)
            self._skipped += skipped
            self._strays |= strays
        self._gathered = True
        if len(shares) > 1 and len(self._seen) < len(self):
            message = 'Plans without an "id" that a distributed sampler repeated count twice.'
            warnings.warn(message, FloorplanWarning, stacklevel=2)
        return self

    def compute(self) -> Evaluation:
        """Score everything collected so far. It stays collected until `reset`."""
        parts, skipped = list(self._parts()), self._skipped + len(self._strays)
        if self._truth is not None:
            entries = zip(self._truth._index.ids, self._truth._source.entries)
            unseen = [Pair(name, None, entry) for name, entry in entries if name not in self._seen]
            if self._settings.unpaired == "skip":
                skipped += len(unseen)
            else:
                scorer = Scorer(self._settings)
                scorer.add(map(self._reader.copy, unseen))
                scorer.flush()
                parts += scorer.parts
        return Evaluation(finish(parts, self._settings, skipped))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_reader": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _reader=Reader(state["_settings"]))

    def _use(self, truth: PreparedTruth) -> None:
        if truth is not self._truth:
            if self._truth is not None and len(self):
                raise FloorplanError("an Evaluator uses one prepared truth until it is reset")
            self._truth = self._scorer.prepared = truth

    def _parts(self) -> list[Tally]:
        self._scorer.flush()
        return self._scorer.parts

    def _claim(self, ids: Iterable[str | None]) -> None:
        named = {name for name in ids if name is not None}
        if repeated := sorted(named & self._seen):
            raise FloorplanError(
                f"repeated ids: {name_some(repeated)}; call reset() at the start of each epoch"
            )
        self._seen |= named

    def _add_unseen(self, part: Tally) -> None:
        rows = [row for row, name in enumerate(part.ids) if name not in self._seen]
        if rows:
            self._claim(part.ids[row] for row in rows)
            self._scorer.add_part(part if len(rows) == len(part) else part.take(np.array(rows)))
