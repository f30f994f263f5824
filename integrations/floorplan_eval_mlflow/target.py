"""One MLflow run. It is reached through a client of its own, so the active run is left alone."""

from __future__ import annotations

import io
import re
import tempfile
from contextlib import redirect_stderr
from functools import cached_property
from pathlib import Path
from typing import Any

from floorplan_eval.errors import FloorplanError, require
from floorplan_eval.tracking.interface import SAVED, Logged, Parcel, slug
from floorplan_eval_mlflow import tables
from floorplan_eval_mlflow.server import probe, public_uri

_MISTAKES = {
    "RESOURCE_DOES_NOT_EXIST": "has no such run; is that the tracking URI it was made with?",
    "INVALID_PARAMETER_VALUE": "has no such run",
    "UNAUTHENTICATED": "refuses the credentials",
    "CUSTOMER_UNAUTHORIZED": "refuses the credentials",
    "PERMISSION_DENIED": "denies access to the run",
}


class MlflowTarget:
    """A run in the store at `tracking_uri`, which is MLflow's current one unless given."""

    remote = True

    def __init__(self, run_id: str, tracking_uri: str | None = None) -> None:
        self._mlflow = require("mlflow", "mlflow")
        self._id, self._uri = run_id, str(tracking_uri or self._mlflow.get_tracking_uri())
        self.address = {"tracker": "mlflow", "run": run_id, "uri": public_uri(self._uri)}
        self._artifact_uri: str | None = None
        self._listed: set[str] = set()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MlflowTarget) and other.address == self.address

    def __str__(self) -> str:
        return f"MLflow run {self._id}"

    @cached_property
    def _client(self) -> Any:
        try:
            return self._mlflow.MlflowClient(self._uri)
        except self._mlflow.exceptions.MlflowException as error:
            if error.error_code == "INVALID_PARAMETER_VALUE":  # a kind of URI that MLflow refuses
                raise FloorplanError(str(error)) from None
            raise

    @cached_property
    def _version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._mlflow.__version__)[:2]))

    def check(self) -> None:
        probe(self._uri)
        if self._artifact_uri is None and self._get_run().info.lifecycle_stage == "deleted":
            self._artifact_uri = None
            raise FloorplanError("it is deleted; restore it or log to another")

    def _get_run(self) -> Any:
        client = self._client
        try:
            run = client.get_run(self._id)
        except self._mlflow.exceptions.MlflowException as error:
            if mistake := _MISTAKES.get(error.error_code):
                raise FloorplanError(f"{self.address['uri']} {mistake}") from None
            raise
        self._artifact_uri = run.info.artifact_uri
        return run

    def read(self) -> Logged:
        probe(self._uri)
        data = self._get_run().data
        return Logged(dict(data.metrics), dict(data.params))

    def send_scalars(self, parcel: Parcel, best: dict[str, float], highest_step: int) -> None:
        # MLflow shows the value at the highest step, and drops a point that it already has.
        metrics = [
            self._mlflow.entities.Metric(key, float(value), parcel.timestamp, step)
            for values, step in ((parcel.scalars, parcel.step), (best, highest_step))
            for key, value in values.items()
        ]
        self._client.log_batch(self._id, metrics=metrics, synchronous=True)

    def send_settings(self, settings: dict[str, str], version: dict[str, str]) -> None:
        entities = self._mlflow.entities
        params = [entities.Param(*each) for each in settings.items()]
        tags = [entities.RunTag(*each) for each in version.items()]
        self._client.log_batch(self._id, params=params, tags=tags, synchronous=True)

    def send_files(self, parcel: Parcel, newest: bool) -> None:
        folder = _step_folder(parcel.prefix, parcel.step)
        if files := parcel.files():
            self._artifacts("log_artifacts", str(files), folder)
        if newest:
            self._send_tables(parcel)
        if self._version >= (3, 18):  # before, `log_image` mangles the names of some steps
            self._send_images(parcel)
        elif pictures := parcel.pictures():
            self._artifacts("log_artifacts", str(pictures[0].path.parent), f"{folder}/pictures")

    def _send_tables(self, parcel: Parcel) -> None:
        found, folder = parcel.tables(), f"{parcel.prefix}/tables"
        if not found:
            return
        with tempfile.TemporaryDirectory() as local:
            for name, rows in found.items():
                Path(local, f"{name}.json").write_bytes(tables.as_json(name, rows).encode())
            self._artifacts("log_artifacts", local, folder)
        paths = [f"{folder}/{name}.json" for name in found]
        if not self._listed.issuperset(paths):
            listing = tables.listing(self._get_run().data.tags.get(tables.TAG), paths)
            self._client.set_tag(self._id, tables.TAG, listing, synchronous=True)
            self._listed.update(paths)

    def _send_images(self, parcel: Parcel) -> None:
        from PIL import Image

        # `log_image` names its files at random, so a second attempt would log them twice.
        listed = self._artifacts("list_artifacts", "images") if parcel.repeated else []
        sent = [each.path for each in listed if f"+timestamp+{parcel.timestamp}+" in each.path]
        for picture in parcel.pictures():
            key = f"{slug(parcel.prefix)}.{picture.name}"
            if not any(each.startswith(f"images/{key}+") and ".webp" in each for each in sent):
                with Image.open(picture.path) as image:
                    when = {"step": parcel.step, "timestamp": parcel.timestamp}
                    self._client.log_image(self._id, image, key=key, synchronous=True, **when)

    def saved_steps(self, prefix: str) -> list[int]:
        # A step's folder is there only if its evaluation was saved.
        names = (each.path for each in self._artifacts("list_artifacts", prefix))
        return [int(step[1]) for name in names if (step := re.search(r"/step-(-?\d+)$", name))]

    def load(self, prefix: str, step: int) -> bytes:
        # MLflow draws a progress bar even for one file.
        with tempfile.TemporaryDirectory() as local, redirect_stderr(io.StringIO()):
            path = f"{_step_folder(prefix, step)}/{SAVED}"
            return Path(self._artifacts("download_artifacts", path, local)).read_bytes()

    def _artifacts(self, method: str, *arguments: str) -> Any:
        """Older clients send proxied artifacts to the global tracking URI, not to their own."""
        uri = self._artifact_uri or self._get_run().info.artifact_uri
        if self._version >= (3, 18) or not uri.startswith("mlflow-artifacts:"):
            return getattr(self._client, method)(self._id, *arguments)
        from mlflow.store.artifact.http_artifact_repo import HttpArtifactRepository
        from mlflow.store.artifact.mlflow_artifacts_repo import MlflowArtifactsRepository

        resolved = MlflowArtifactsRepository.resolve_uri(uri, self._uri)
        return getattr(HttpArtifactRepository(resolved), method)(*arguments)


def _step_folder(prefix: str, step: int) -> str:
    return f"{prefix}/step-{step:06d}"
