"""The per-plan table for spreadsheets."""

from __future__ import annotations

from floorplan_eval.report.text import csv_table
from floorplan_eval.results import Results


def render(results: Results) -> str:
    return csv_table(results.per_plan)
