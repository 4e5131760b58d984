"""The command line. Each module here is one command, and imports its work only when it runs."""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from symscore import __version__
from symscore.data.labels import printable_lines
from symscore.errors import SymscoreError

_COMMANDS = (
    "cache",
    "check",
    "compare",
    "compile",
    "derive",
    "fit",
    "list",
    "plot",
    "sample",
)
_INTERRUPTED = 130


@click.group(
    commands=[import_module(f"symscore.cli.{name}").command for name in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="symscore")
def group() -> None:
    """Derive, check, compile and fit proper scoring rules on spheres.

    MODEL is a Python file that defines log_density, or the name of a built-in model.

    \b
    Examples:
      symscore derive kent --format latex
      symscore compile model.py --p 2
      symscore fit vmf poles.csv
    """


def main(arguments: Sequence[str] | None = None) -> None:
    # Results hold Greek letters, which the code page of a Windows pipe, for one, does not.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = group.main(arguments, prog_name="symscore", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = _INTERRUPTED
    except (SymscoreError, OSError) as error:
        click.echo(printable_lines(f"error: {error}"), err=True)
        status = getattr(error, "exit_status", SymscoreError.exit_status)
    sys.exit(status or 0)


def run() -> None:
    """A whole process, of which Python's search for cycles would otherwise take a fifth."""
    gc.set_threshold(50_000)
    try:
        main()
    finally:
        gc.freeze()
