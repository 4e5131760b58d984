"""`symscore check`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from symscore.cli import options


@click.command("check")
@options.model
@options.phi
@options.p
@options.options
@click.option("--as-printed", is_flag=True, help="Use terms 1 to 5: equation (1) as transcribed.")
@click.option(
    "--at",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.settings,
    help="Hold a parameter at this value for the assumptions and propriety.",
)
@click.option(
    "--only",
    metavar="CHECK",
    multiple=True,
    help="Run one check, or one of the groups assumptions, theorem and claims.",
)
@click.option(
    "--budget",
    metavar="SECONDS",
    type=float,
    default=60,
    show_default=True,
    help="The time after which a check is undecided.",
)
@options.as_json
def command(model: str, as_json: bool, **choices: Any) -> int:
    """Check the assumptions, the theorem and a file's claims.

    Exits with 0 if all is proved or holds numerically, 1 if anything is refuted, and otherwise 3.

    \b
    Examples:
      symscore check paper.py
      symscore check vmf --phi anisotropic --as-printed
    """
    from symscore.checking.runner import check

    # What the modules that a model file imports print must not end up inside the report.
    with redirect_stdout(sys.stderr):
        report = check(model, **choices)
    click.echo(json.dumps(report.to_dict(), indent=2, allow_nan=False) if as_json else report)
    return report.exit_status
