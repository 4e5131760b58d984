"""`symscore compile`."""

from pathlib import Path
from typing import Any

import click

from symscore.cli import options


@click.command("compile")
@options.model
@options.phi
@options.p
@options.options
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    default="generated",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
def command(model: str, output: Path, **choices: Any) -> None:
    """Write a model's numba kernels as a standalone module.

    Without --p the module serves any dimension; with a small one it is unrolled, and faster.

    \b
    Examples:
      symscore compile model.py
      symscore compile kent --p 2 --phi power:k=1.5 -o kernels
    """
    from symscore.compiler import write_module

    click.echo(write_module(model, output, **choices))
