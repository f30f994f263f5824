"""Where a tracking store is, and whether it answers."""

from __future__ import annotations

import os
import re

_PROBE_SECONDS = 10
_SQLITE = "sqlite:///"


def public_uri(uri: str) -> str:
    """The URI without credentials, and valid from any working directory."""
    if uri.startswith(_SQLITE):
        return _SQLITE + os.path.abspath(uri[len(_SQLITE) :].partition("?")[0])
    if "://" in uri:
        return re.sub(r"://[^/]*@", "://", uri).partition("?")[0].rstrip("/")
    return uri if uri == "databricks" else os.path.abspath(uri.removeprefix("file:"))


def probe(uri: str) -> None:
    """Raise at once if the server is down or overloaded, where MLflow's client retries for minutes.

    Any other answer will do: what is asked for need not exist.
    """
    if not uri.startswith(("http://", "https://")):
        return
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    try:
        status = http_request(
            get_default_host_creds(uri),
            "/api/2.0/mlflow/experiments/get",
            "GET",
            params={"experiment_id": "0"},
            max_retries=0,
            raise_on_status=False,
            timeout=_PROBE_SECONDS,
        ).status_code
    except MlflowException as error:
        reason = str(error).rpartition("Caused by ")[2]
        raise ConnectionError(f"no answer from {public_uri(uri)} ({reason})") from error
    if status == 429 or status >= 500:
        raise ConnectionError(f"{public_uri(uri)} answers with HTTP {status}")
