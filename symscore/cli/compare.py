"""`symscore compare`."""

from pathlib import Path
from typing import Any

import click

from symscore.cli import options
from symscore.cli.sample import known_model, scenario_from


@click.command("compare")
@known_model
@click.option(
    "--phi",
    "rules",
    metavar="NAME|FILE",
    multiple=True,
    help="A rule to compare; repeat it for more. "
    "[default: hyvarinen, adaptive, power and the model's own]",
)
@click.option(
    "--vary",
    metavar="NAME=[A,B,...]",
    multiple=True,
    callback=options.settings,
    help="Repeat the comparison at each value of one scalar parameter.",
)
@click.option("--fixed", metavar="NAME", multiple=True, help="Take this parameter as known.")
@click.option("-n", "n", type=int, default=1000, show_default=True, help="Rows in each sample.")
@click.option(
    "--runs", type=int, default=200, show_default=True, help="Simulated samples; 0 for none."
)
@click.option("--level", default=0.95, show_default=True, help="Of the intervals and cones.")
@click.option("--seed", default=0, show_default=True, help="Settles the simulated samples.")
@click.option(
    "--plot",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also draw the figures, as .png, .pdf or .svg.",
)
@options.as_json
def command(
    rules: tuple[str, ...], vary: dict[str, Any], plot: Path | None, as_json: bool, **given: Any
) -> None:
    """Compare rules by efficiency, bias, error and coverage.

    Efficiency is against maximum likelihood.
    The true values come from --param, or from a fit as for `symscore sample`.

    \b
    Examples:
      symscore compare vmf --param kappa=2 --param 'mu=[0,0,1]'
      symscore compare vmf --param 'mu=[0,0,1]' --vary 'kappa=[1,2,5]' --runs 0 --plot rules.png
      symscore compare fit.json --phi hyvarinen --phi power:k=1.5 --json
    """
    from symscore.comparison.driver import compare, sweep
    from symscore.fitting.saving import as_json as dumps

    if plot:
        from symscore.comparison.plot import check_path

        check_path(plot)
        options.refuse_to_replace(plot, given["model"], given["saved"])
    settings = {name: given.pop(name) for name in ("fixed", "n", "runs", "level", "seed")}
    varied, values = sweep(vary)
    if varied:
        given["params"] |= {varied: values[0]}
    comparison = compare(scenario_from(**given), None, rules, vary=vary, **settings)
    click.echo(dumps(comparison.to_dict()) if as_json else comparison.table())
    if plot:
        comparison.plot(plot)
