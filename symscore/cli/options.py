"""The arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from symscore.library import builtin_names


def _completer(shelf: str) -> Callable[..., list[CompletionItem]]:
    def complete(
        context: click.Context, option: click.Parameter, start: str
    ) -> list[CompletionItem]:
        names = [CompletionItem(name) for name in builtin_names(shelf) if name.startswith(start)]
        return names or [CompletionItem(start, type="file")]

    return complete


def settings(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """A click callback that turns repeated NAME=VALUE options into a dict."""
    if not given:
        return {}
    from symscore.language.tracing import parse_settings

    return parse_settings(given)


def refuse_to_replace(output: Path | None, *inputs: str | None) -> None:
    for given in filter(None, inputs):
        if output and output.exists() and Path(given).exists() and output.samefile(given):
            raise click.UsageError(f"{output} is an input; write to another file")


model = click.argument("model", shell_complete=_completer("models"))
phi = click.option(
    "--phi",
    metavar="NAME|FILE",
    shell_complete=_completer("rules"),
    help="Φ, with any constants, as in power:k=1.5. [default: the model's, or hyvarinen]",
)
p = click.option("--p", type=int, metavar="N", help="Fix the sphere: S^N lies in R^(N+1).")
options = click.option(
    "--set",
    "options",
    metavar="NAME=VALUE",
    multiple=True,
    callback=settings,
    help="Change one of the model's keyword-only arguments, as in k=4.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
