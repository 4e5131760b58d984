"""`symscore plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from symscore.cli import options
from symscore.cli.fit import check_outputs, estimation_options, picture_option, report
from symscore.errors import DataError

if TYPE_CHECKING:
    from symscore.data import Convention, Directions

_READING = ("coords", "columns", "unit", "normalize")


def _views(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from symscore.plotting import VIEWS

    return [name for name in VIEWS if name.startswith(start)]


@click.command("plot")
@options.model
@click.argument("data", type=click.Path(allow_dash=True), required=False)
@picture_option("-o", "--output", required=True)
@click.option("--from", "saved", metavar="FILE", help="Draw this saved fit of MODEL.")
@click.option(
    "--view",
    metavar="NAME",
    shell_complete=_views,
    help="stereonet, mollweide, centred, rose, compass or projections. [default: to suit the data]",
)
@click.option("--title", metavar="TEXT", help="[default: the model's name]")
@click.option("--cone", "cones", metavar="NAME", multiple=True, help="A direction, such as G[1].")
@click.option("--dpi", type=click.IntRange(20, 1200), default=200, show_default=True)
@estimation_options
def command(
    model: str,
    data: str | None,
    output: Path,
    saved: str | None,
    view: str | None,
    title: str | None,
    cones: tuple[str, ...],
    dpi: int,
    level: float,
    **choices: Any,
) -> None:
    """Draw data with the contours and confidence cone of a fit.

    MODEL is fitted to DATA. It may also be a saved fit (.json), and DATA is then optional.

    \b
    Examples:
      symscore plot kent flows.csv -o flows.png
      symscore plot watson faults.csv --by site -o sites.pdf
      symscore plot fit.json new_points.csv -o check.svg
      symscore plot model.py --from fit.json -o density.png
    """
    from symscore.fitting import driver, loading, pictures
    from symscore.plotting import save

    check_outputs([output], model, data, saved, choices["phi"])
    directions = None
    if saved or model.lower().endswith(".json"):
        _refuse_unused(choices, (*_READING, "weights", "by") if data else ())
        fits = loading.load(saved, model) if saved else loading.load(model)
        if data:
            directions = _read_like(data, pictures.convention_of(fits), choices)
    elif data:
        fits = driver.fit(model, data, **choices)
    else:
        raise click.UsageError("Give DATA to fit, or a saved fit.")
    errors = getattr(fits, "errors", {})
    report([*(directions or fits).notes, *(f"{x}: {y}" for x, y in errors.items())])
    scenes = pictures.scenes_of(
        fits, directions, view=view, level=level, title=title, cones=cones or None
    )
    if scenes:
        save(scenes, output, view, dpi)
    if errors:
        click.get_current_context().exit(1)


def _refuse_unused(choices: dict[str, Any], used: tuple[str, ...]) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        name = option.name or ""
        is_given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if is_given and name in choices and name not in used:
            raise click.UsageError(f"{option.opts[0]} has no effect on this saved fit.")


def _read_like(data: str, convention: "Convention", choices: dict[str, Any]) -> "Directions":
    """Data that do not explain themselves are read as those of the fit were."""
    from symscore.data import read

    reading = {name: choices[name] for name in (*_READING, "weights", "by")}
    try:
        return read(data, **reading)
    except DataError as error:
        if reading["coords"] or data == "-":
            raise
        reading["coords"] = convention.coords
        reading["columns"] = reading["columns"] or convention.columns or None
        try:
            return read(data, **reading)
        except DataError:
            raise error from None
