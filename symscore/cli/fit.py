"""`symscore fit`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symscore.cli import options
from symscore.data import COORDS
from symscore.data.labels import printable

if TYPE_CHECKING:
    from symscore.fitting.result import Fit


def _values(name: str, help: str) -> Any:
    return click.option(
        name, metavar="NAME=VALUE", multiple=True, callback=options.settings, help=help
    )


_ESTIMATION = (
    options.phi,
    options.options,
    click.option(
        "--coords",
        type=click.Choice(COORDS),
        metavar="KIND",
        help=f"What the columns hold: {', '.join(COORDS)}. [default: from their names]",
    ),
    click.option("--columns", metavar="A,B", help="The coordinates, by name or position from 1."),
    click.option(
        "--degrees", "unit", flag_value="degrees", default=None, help="Angles are degrees."
    ),
    click.option(
        "--radians", "unit", flag_value="radians", default=None, help="Angles are radians."
    ),
    click.option("--normalize", is_flag=True, help="Scale each vector to length 1."),
    click.option("--directed", is_flag=True, help="Take planes, lines or quaternions as signed."),
    click.option("--weights", metavar="COLUMN", help="Sampling weights: only their ratios matter."),
    click.option("--counts", is_flag=True, help="The weights count how often each row was seen."),
    click.option("--by", metavar="COLUMN", help="Fit each group of rows, and give one table."),
    _values("--fixed", "Hold a parameter at a value, as in mu=[0,0,1]."),
    _values("--start", "Start from this value, in place of the automatic starts."),
    click.option(
        "--seed", default=0, show_default=True, help="For starts, subsamples and resamples."
    ),
    click.option("--unchecked", is_flag=True, help="Skip the guards, and give the raw minimiser."),
    click.option("--level", default=0.95, show_default=True, help="Of intervals and cones."),
)


def estimation_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """`level`, and the keyword arguments of `symscore.fit`."""
    for decorate in reversed(_ESTIMATION):
        function = decorate(function)
    return function


def picture_option(*names: str, required: bool = False) -> Any:
    def check(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path and not context.resilient_parsing:
            from symscore.plotting.drawing import check_destination

            check_destination(path)
        return path

    return click.option(
        *names,
        metavar="FILE",
        type=click.Path(dir_okay=False, path_type=Path),
        required=required,
        callback=check,
        help="Draw the data and the fit, as .png, .pdf or .svg.",
    )


def check_outputs(outputs: Iterable[Path | None], *inputs: str | None) -> None:
    """Refuse, before a long fit, a file that cannot be written or would replace another."""
    names = ["/dev/stdin" if name == "-" else name for name in inputs if name]
    names += [name.rpartition(":")[0] for name in names]  # of phi.py:k=2
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise click.UsageError("--save and --plot name the same file.")
    for path in paths:
        options.refuse_to_replace(path, *names)
        if not path.parent.is_dir():
            raise click.UsageError(f"There is no folder {path.parent} to write {path.name} in.")


def report(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(printable(note), err=True)


@click.command("fit")
@options.model
@click.argument("data", type=click.Path(allow_dash=True))
@estimation_options
@click.option("--stderr", is_flag=True, help="Give standard errors even past 1000 parameters.")
@click.option("--bootstrap", type=int, metavar="N", help="Add errors from N resamples.")
@click.option("--cv", type=int, metavar="K", help="Add the K-fold cross-validated score.")
@_values("--test", "Add a Wald test of a value, as in kappa=5; several are tested jointly.")
@click.option(
    "--save",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the fit as JSON, for sampling, scoring and plotting.",
)
@picture_option("--plot")
@options.as_json
def command(
    model: str,
    data: str,
    level: float,
    stderr: bool,
    bootstrap: int | None,
    cv: int | None,
    test: dict[str, Any],
    save: Path | None,
    plot: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Estimate a model's parameters, with standard errors.

    MODEL is a model file or one of `symscore list`. DATA is CSV or other text, a workbook,
    Parquet, .npy, or - for standard input. The exit status is 1 if there is no trustworthy fit.

    \b
    Examples:
      symscore fit vmf poles.csv
      symscore fit kent flows.csv --coords decinc --columns dec,inc --by site
      symscore fit vmf_mixture points.npy --set k=3 --save fit.json
      symscore fit model.py points.csv --phi power:k=1.5 --fixed 'mu=[0,0,1]'
    """
    from symscore.fitting import saving
    from symscore.fitting.driver import fit
    from symscore.fitting.inference import check_level

    check_level(level)
    is_grouped = choices["by"] is not None
    if is_grouped and (bootstrap is not None or cv is not None or test):
        raise click.UsageError("--bootstrap, --cv and --test take one fit, and so not --by.")
    check_outputs([save, plot], model, data, choices["phi"])
    result = fit(model, data, **choices)
    extras = {} if is_grouped else _extras(result, bootstrap, cv, test, choices["seed"])
    if save or as_json:
        described = result.to_dict(level) | saving.describe_extras(level, **extras)
    if as_json:
        report(result.notes)
        text = saving.as_json(described)
    elif is_grouped:
        text = result.summary(level)
    else:
        from symscore.fitting.summary import summarise

        text = summarise(result, level, stderr or None, **extras)
    try:
        click.echo(text)
    finally:  # the files are still wanted if the reader of a pipe has left
        if save:
            saving.write(described, save)
        if plot and result:
            from symscore import plotting
            from symscore.fitting.pictures import scenes_of

            plotting.save(scenes_of(result, level=level), plot)
    if is_grouped and result.errors:
        click.echo(f"error: no trustworthy fit for {len(result.errors)} of the groups", err=True)
        click.get_current_context().exit(1)


def _extras(
    fit: "Fit", replicates: int | None, folds: int | None, test: dict[str, Any], seed: int
) -> dict[str, Any]:
    return {
        "wald": (test, fit.wald(test)) if test else None,
        "bootstrap": None if replicates is None else fit.bootstrap(replicates, seed),
        "validation": None if folds is None else fit.cross_validate(folds, seed),
    }
