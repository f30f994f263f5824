"""The result that users hold. Each method hands over to the package that does the work."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from floorplan_eval.files import write_whole
from floorplan_eval.metrics import confidence, labels
from floorplan_eval.report import render
from floorplan_eval.results import Results, Rows, storage
from floorplan_eval.results.causes import causes, match_rows

if TYPE_CHECKING:
    from floorplan_eval.report.pictures import Picture, Pictures


class Evaluation:
    """The scores of a set of plans. `evaluate`, `Evaluator.compute` and `load` make one."""

    def __init__(self, results: Results) -> None:
        self._results = results

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Every score of the whole set. The keys depend only on the truth and the settings."""
        return dict(self._results.metrics)

    @cached_property
    def per_plan(self) -> Rows:
        """One dict per plan, with "id" and the keys of `metrics`."""
        return self._results.rows_of()

    @cached_property
    def matches(self) -> Rows:
        """Every match and every error, with the places of its elements in the plan's lists."""
        return Rows(match_rows(self._results.tally))

    @property
    def causes(self) -> Rows:
        """The causes of error, by what fixing each alone would add to `score`."""
        return Rows(causes(self._results.tally))

    @property
    def confusion(self) -> Rows:
        """Rooms by true label (rows) and predicted label (columns), with missed and spurious."""
        return Rows(labels.confusion(self._results.tally))

    @property
    def curves(self) -> Rows:
        """Precision, recall and F1 by score threshold, for each kind."""
        return Rows(confidence.curves(self._results.tally))

    @property
    def notes(self) -> list[str]:
        """What was unusual about the input; the serious ones were also warnings."""
        return list(self._results.notes)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that the scores depend on."""
        return dict(self._results.signature)

    def slices(self, by: str = "size") -> Rows:
        """Every score for each value of a `meta` field, or by the size of the plan."""
        return self._results.slices(by)

    def to_pandas(self) -> Any:
        """`per_plan` as a data frame."""
        return self.per_plan.to_pandas()

    def plot(self, plan_id: object = None) -> Picture:
        """A plan's prediction over its truth. Without an id, the worst plan's."""
        from floorplan_eval.report.pictures import picture

        if plan_id is None:
            return self.worst(1)[0]
        return picture(self._results, self._results.row_of(plan_id))

    def worst(self, n: int = 4) -> Pictures:
        """Pictures of the `n` plans with the lowest `score`, the worst first."""
        from floorplan_eval.report.pictures import worst

        return worst(self._results, n)

    def report(self, output_format: str = "markdown") -> str:
        """The report as "markdown", "json", "csv", "html", or a protocol's row as "paper"."""
        return render(self._results, output_format)

    def log(self, run: Any = None, step: int | None = None, **options: Any) -> None:
        """Send the evaluation to a tracker. The options are those of `log_floorplan_eval`."""
        from floorplan_eval.tracking import log_results

        log_results(self._results, run, step=step, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole evaluation as one JSON file."""
        write_whole(Path(path).expanduser(), storage.to_json(self._results))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Evaluation:
        return cls(storage.read_results(Path(path).expanduser()))

    def _repr_html_(self) -> str:
        from floorplan_eval.report.as_html import for_notebook

        return for_notebook(self._results)

    def __repr__(self) -> str:
        shown = [
            f"{key}={value:.3f}" for key, value in self.metrics.items() if isinstance(value, float)
        ]
        return f"<Evaluation of {len(self._results.tally):,} plans: {', '.join([*shown[:3], '…'])}>"
