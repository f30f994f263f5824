"""Run `ritn3d-floorplan-eval` as a black box.

It has our module's name, so it is installed into a folder of its own and runs in another process,
with the same Python, NumPy and Shapely as we do.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REQUIREMENT = "ritn3d-floorplan-eval==0.1.0"
FOLDER = Path(__file__).resolve().parents[1] / ".venv-peer"

_SCORE = """
import json, sys, time
import floorplan_eval as peer
assert peer.__version__ == "0.1.0"
pairs = json.load(sys.stdin)
start, results = time.process_time(), []
for pair in pairs:
    pred, truth = map(peer.Floorplan.from_dict, pair)
    results.append({
        "walls": peer.walls_iou(pred, truth),
        "doors_windows": peer.doors_windows_f1(pred, truth),
        "rooms": peer.rooms_match(pred, truth),
    })
seconds = time.process_time() - start
reports = [peer.format_report(each) for each in results]
json.dump({"results": results, "reports": reports, "seconds": seconds}, sys.stdout)
"""
_COMMAND = "import sys; from floorplan_eval.cli import main; sys.exit(main())"


def install() -> None:
    if FOLDER.is_dir():
        return
    with tempfile.TemporaryDirectory(prefix=".venv-", dir=FOLDER.parent) as scratch:
        draft = Path(scratch, "peer")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", str(draft), REQUIREMENT], check=True, capture_output=True)
        if not FOLDER.is_dir():
            draft.rename(FOLDER)


def _run(code: str, *arguments: str, given: str = "") -> str:
    install()
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        input=given,
        cwd=FOLDER,
        env={**os.environ, "PYTHONUTF8": "1"},
        encoding="utf-8",
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


def score(pred: list[Any], truth: list[Any]) -> dict[str, Any]:
    """Each pair's "results" and "reports", and the CPU "seconds" that scoring took."""
    return dict(json.loads(_run(_SCORE, given=json.dumps(list(zip(pred, truth))))))


def command(*arguments: str) -> str:
    """What its command line prints."""
    return _run(_COMMAND, *arguments)
