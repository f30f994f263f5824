"""One W&B run. Our values join the row that the user is filling, and have a step of their own."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from floorplan_eval.errors import FloorplanError
from floorplan_eval.tracking.interface import READ_BACK, SAVED, Logged, Parcel
from floorplan_eval_wandb.media import media_of
from floorplan_eval_wandb.offline import OfflineRun
from floorplan_eval_wandb.online import ARTIFACT_TYPE, OnlineRun, artifact_name


class WandbTarget:
    # W&B's own process waits out outages, and our rows must stay in order with the user's.
    remote = False

    def __init__(self, run: Any) -> None:
        self._run, settings = run, run.settings
        self.address = {
            "tracker": "wandb",
            "run": settings.run_id,
            "entity": settings.entity or "",
            "project": settings.project or "",
            "dir": str(Path(settings.root_dir).absolute()),
            "mode": settings.mode,
        }
        folder = Path(settings.sync_dir).parent
        self._notes = OfflineRun(folder, settings.run_id) if run.offline else None
        self._defined: set[str] = set()
        self._open_rows: dict[str, tuple[int, object]] = {}  # by prefix: W&B's step, and our call

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WandbTarget) and other._run is self._run

    def __str__(self) -> str:
        return f"W&B run {self.address['run']}"

    def archive(self) -> OfflineRun | OnlineRun:
        path = "/".join(filter(None, (self.address[key] for key in ("entity", "project", "run"))))
        return self._notes or OnlineRun(path)

    def check(self) -> None:
        import wandb

        try:  # This raises at once on a finished run, where `run.step` would block.
            self._run.log({}, commit=False)
        except wandb.errors.UsageError:
            raise FloorplanError("it is finished; log before run.finish()") from None

    def read(self) -> Logged:
        if self._notes is None:
            summary = self._run.summary  # each look-up asks W&B's process for all of it
            keys = summary.keys()
            scalars = {key: summary[key] for key in keys if key.endswith(READ_BACK)}
            return Logged(scalars, dict(self._run.config))
        logged = self._notes.read()
        self._run.summary.update(logged.scalars)  # a resumed offline run starts empty
        return logged

    def send_scalars(self, parcel: Parcel, best: dict[str, float], highest_step: int) -> None:
        self._log(parcel, parcel.scalars, again=False)
        self._run.summary.update({**parcel.scalars, **best})  # an open row does not show yet
        if self._notes:
            self._notes.note({**best, f"{parcel.prefix}/step": highest_step}, {})

    def send_settings(self, settings: dict[str, str], version: dict[str, str]) -> None:
        self._run.config.update({**settings, **version}, allow_val_change=True)
        if self._notes:
            self._notes.note({}, settings)

    def send_files(self, parcel: Parcel, newest: bool) -> None:
        import wandb

        if files := parcel.files():
            name = artifact_name(self.address["run"], parcel.prefix)
            artifact = wandb.Artifact(name, ARTIFACT_TYPE)
            for path in sorted(files.iterdir()):
                artifact.add_file(str(path))
            saved = artifact.manifest.entries.get(SAVED)
            if saved and self._notes:
                self._notes.note_saved(parcel.prefix, parcel.step, str(saved.local_path))
            self._run.log_artifact(artifact, aliases=[f"step-{parcel.step}"])
        if media := media_of(parcel):
            self._log(parcel, media, again=True)

    def _log(self, parcel: Parcel, values: dict[str, Any], again: bool) -> None:
        """Never with `step=` or a commit of the user's row: either would lose rows."""
        run, axis = self._run, f"{parcel.prefix}/step"
        if axis not in self._defined:
            run.define_metric(axis, hidden=True)
        for key in values.keys() - self._defined - {axis}:
            run.define_metric(key, step_metric=axis)  # a glob would capture the user's keys too
        self._defined.update([axis, *values])
        values = {**values, axis: parcel.step}
        if self.address["mode"] == "shared":  # it has no steps to keep
            run.log(values)
            return
        row, call = self._open_rows.get(parcel.prefix, (None, None))
        if row == run.step and not (again and call == (parcel.step, parcel.timestamp)):
            run.log({}, commit=True)
        run.log(values, commit=False)
        self._open_rows[parcel.prefix] = run.step, (parcel.step, parcel.timestamp)
