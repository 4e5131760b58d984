"""`symscore list`."""

import inspect
from pathlib import Path
from typing import Any

import click

from symscore.errors import ModelError, SymscoreError
from symscore.library import builtin_names, builtin_path

_SHELVES = {"models": "Models", "rules": "Rules, for --phi"}


@click.command("list")
@click.option("--copy", "name", metavar="NAME", help="Copy this model or rule out, to edit it.")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="The copy's file or folder. Nothing is overwritten. [default: my_NAME.py]",
)
def command(name: str | None, output: Path | None) -> None:
    """List the built-in models and rules, or copy one out.

    \b
    Examples:
      symscore list
      symscore list --copy kent
      symscore list --copy power -o my_rule.py
    """
    if name is not None:
        click.echo(_copy(name, output or Path()))
    elif output is not None:
        raise click.UsageError("-o needs --copy NAME")
    else:
        parts = (
            "\n\n".join([title, *(_entry(shelf, x) for x in builtin_names(shelf))])
            for shelf, title in _SHELVES.items()
        )
        click.echo("\n\n".join(parts))


def _copy(name: str, output: Path) -> Path:
    originals = {x: builtin_path(shelf, x) for shelf in _SHELVES for x in builtin_names(shelf)}
    if name not in originals:
        raise ModelError(f"nothing built in is named {name}; choose from {', '.join(originals)}")
    path = output / f"my_{name}.py" if output.is_dir() else output
    try:
        with path.open("xb") as copy:
            copy.write(originals[name].read_bytes())
    except FileExistsError:
        raise SymscoreError(f"{path} exists; choose another name with -o") from None
    return path


def _entry(shelf: str, name: str) -> str:
    from symscore.language.tracing import trace
    from symscore.printing import formula

    def stand_in(z: Any, f: float) -> float:
        return f

    if shelf == "models":
        model = trace(name)
        source, declared, defaults = model.source, model.parameters, model.options
        equation = f"log f = {formula(model.log_density)}"
    else:
        model = trace(stand_in, name)
        source, declared, defaults = model.phi_source, model.constants, model.constant_values
        equation = f"Φ = {formula(model.phi)}".replace("f\N{COMBINING CIRCUMFLEX ACCENT}", "pilot")
    arguments = [
        f"{x.name}: {x.domain}" + (f" = {defaults[x.name]:g}" if x.name in defaults else "")
        for x in declared
    ]
    arguments += [f"--set {key}={x}" for key, x in model.options.items()]
    arguments += [f"p = {model.p}"] * (model.p is not None)
    summary = inspect.cleandoc(source.names["__doc__"]).splitlines()[0]
    return "\n    ".join(filter(None, [f"  {name}", summary, equation, ", ".join(arguments)]))
