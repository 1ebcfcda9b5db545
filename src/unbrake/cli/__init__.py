"""The `unbrake` command: parse, call the API, print.

Nothing heavy is imported until a command runs, so that `--help` answers at once.
"""

import atexit
import gc
import signal
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from unbrake.errors import UnbrakeError
from unbrake.version import __version__

# In the order of the help: each command, and the module that has a function of its name or, for
# a command with commands of its own, an `app`.
_COMMANDS = {
    "demo": "run",
    "run": "run",
    "score": "score",
    "predict": "predict",
    "evaluate": "evaluate",
    "train": "train",
    "nomogram": "nomogram",
    "calibrate": "predict",
    "benchmark": "benchmark",
    "targets": "targets",
    "genomics": "genomics",
    "serve": "serve",
    "biomarkers": "catalogue",
    "datasets": "datasets",
}


def _list_in_full(group: typer.Typer) -> None:
    """Left alone, the list of commands cuts each description at the end of the line."""
    for command in group.registered_commands:
        opening = (command.callback.__doc__ or "").partition("\n")[0]
        command.short_help = opening.partition(" Prints ")[0]
    for inner in group.registered_groups:
        if inner.typer_instance is not None:
            _list_in_full(inner.typer_instance)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"unbrake {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Predict who benefits from immune checkpoint blockade, and how far that can be trusted.

    For research use. Start with: unbrake demo
    """


def _build(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        module = import_module(f"unbrake.cli.{_COMMANDS[name]}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    _list_in_full(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success, and with 2 and a message on bad input."""
    if arguments is None:  # the process is ours
        # When a scheduler ends the job, clean up as after Ctrl+C.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Collecting during the imports, and again at the exit, is a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        arguments = sys.argv[1:]
    # Typer prepares every option of every command that it has, so it gets only the one called.
    app = _build([name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS)
    try:
        app(arguments, prog_name="unbrake")
    except (UnbrakeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
