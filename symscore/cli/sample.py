"""`symscore sample`, and the options that give a model known values."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symscore.cli import options
from symscore.data import COORDS
from symscore.errors import DataError

if TYPE_CHECKING:
    from symscore.simulation import Scenario

_param = click.option(
    "--param",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.settings,
    help="A parameter's value, as in kappa=5 or mu=[0,0,1]. It overrides a fit's.",
)
_from = click.option(
    "--from",
    "saved",
    metavar="FILE",
    help="Take the values from this fit of MODEL, as JSON; - is standard input.",
)


def known_model(function: Callable[..., Any]) -> Callable[..., Any]:
    """The arguments of `scenario_from`."""
    for decorate in (options.options, options.p, _from, _param, options.model):
        function = decorate(function)
    return function


def scenario_from(
    model: str, saved: str | None, params: dict[str, Any], p: int | None, options: dict[str, Any]
) -> "Scenario":
    from symscore.simulation import scenario

    if saved is None:
        return scenario(_json_if_piped(model), params, p, options)
    return scenario(model, _json_if_piped(saved), p, options).changed(params)


def _json_if_piped(name: str) -> Any:
    if name != "-":
        return name
    try:
        saved = json.load(sys.stdin)
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or "format" not in saved:
        raise DataError("Standard input is not the output of `symscore fit --json`.")
    return saved


@click.command("sample")
@known_model
@click.option("-n", "n", type=int, default=1000, show_default=True, help="How many to draw.")
@click.option("--seed", type=int, help="Makes the draws repeatable.")
@click.option(
    "--coords",
    type=click.Choice(COORDS),
    default="xyz",
    show_default=True,
    help="How to write each draw. Angles are in degrees.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .npy, .parquet or CSV file. [default: CSV on standard output]",
)
@click.option("--phi", metavar="NAME|FILE", expose_value=False, help="Draws do not depend on it.")
def command(n: int, seed: int | None, coords: str, output: Path | None, **given: Any) -> None:
    """Draw points from a model, or from a fit.

    MODEL may also be a fit of a built-in model: its .json file, or - for standard input.

    \b
    Examples:
      symscore sample vmf --param kappa=20 --param 'mu=[0,0,1]' -n 500 --seed 1
      symscore fit kent poles.csv --json | symscore sample - --coords decinc
      symscore sample model.py --from fit.json -n 1000000 -o draws.npy
    """
    from symscore.sampling import output as files

    options.refuse_to_replace(output, given["model"], given["saved"])
    draws = scenario_from(**given).draw(n, seed)
    if output is None:
        files.write_csv(*files.columns(draws.z, coords), sys.stdout.buffer)
    else:
        files.write(draws.z, coords, output)
    click.echo(f"{n} draws: {draws.method}.", err=True)
