"""The little that we need of `torch.distributed`, and only if the user has imported it."""

from __future__ import annotations

import sys
from typing import Any


def _group() -> Any:
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


def rank() -> int:
    """This process's rank; 0 without a process group."""
    group = _group()
    return int(group.get_rank()) if group else 0


def from_all_ranks(value: Any) -> list[Any]:
    """Every rank's `value`, by rank. Every rank must call this."""
    group = _group()
    if group is None:
        return [value]
    values = [None] * group.get_world_size()
    group.all_gather_object(values, value)
    return values
