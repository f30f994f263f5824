"""The `floorplan-eval` command. Each module here that has a `command` is one subcommand."""

from __future__ import annotations

import pkgutil
import warnings
from importlib import import_module
from typing import Any

import click

from floorplan_eval.errors import FloorplanError, FloorplanWarning
from floorplan_eval.version import __version__


class _Refusal(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    """Reports go to stdout and messages to stderr; bad input exits 2 without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", FloorplanWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"Warning: {message}", err=True
            )
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly when the reader, such as `head`, has left
            except (FloorplanError, ModuleNotFoundError, OSError) as error:
                raise _Refusal(str(error)) from None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Score floor plan recognition models against the truth."""


# The modules import the rest of the package only when they run, which keeps --help quick.
for _found in pkgutil.iter_modules(__path__):
    if _command := getattr(import_module(f"{__name__}.{_found.name}"), "command", None):
        main.add_command(_command)
