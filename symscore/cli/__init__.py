"""The command line. Each module here is one command, and imports its work only when it runs."""

import sys
from collections.abc import Sequence
from importlib import import_module

import click

from symscore import __version__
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
    context_settings={"help_option_names": ["-h", "--help"]},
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
    try:
        status = group.main(arguments, prog_name="symscore", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = _INTERRUPTED
    except (SymscoreError, OSError) as error:
        click.echo(f"error: {error}", err=True)
        status = getattr(error, "exit_status", SymscoreError.exit_status)
    sys.exit(status or 0)
