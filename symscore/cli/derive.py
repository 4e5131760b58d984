"""`symscore derive`."""

from typing import Any

import click

from symscore.cli import options


@click.command("derive")
@options.model
@options.phi
@options.p
@options.options
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "latex", "markdown"]),
    default="text",
    show_default=True,
    help="latex gives a whole document, ready for pdflatex.",
)
@click.option(
    "--as-printed", is_flag=True, help="Use terms 1 to 5 alone, as the paper's equation (1) does."
)
def command(model: str, format_: str, **choices: Any) -> None:
    """Print each term of a model's scoring rule, and their sum.

    \b
    Examples:
      symscore derive vmf
      symscore derive kent --p 2 --format latex > kent.tex
      symscore derive model.py --phi anisotropic --as-printed
    """
    from symscore.rule import derive

    click.echo(derive(model, **choices).format(format_), nl=False)
