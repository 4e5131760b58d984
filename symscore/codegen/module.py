"""Fill the templates."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2

from symscore import __version__
from symscore.codegen.kernels import Kernel, write_kernel
from symscore.codegen.names import Names
from symscore.codegen.variables import Table
from symscore.domains import Parameter
from symscore.ir.programs import LENGTH_TOLERANCE, build_programs
from symscore.language.model import Model

_CALLEE = re.compile(r"\b_([a-z][a-z0-9_]*)\(")
# Told such a p, LLVM unrolls a loop that it would have vectorised, and takes a third longer.
_LENGTH_AT_RUN_TIME = range(8, 48)


def generate(model: Model, title: str = "a model") -> str:
    """The source of the model's module. `title` must be safe inside a docstring."""
    programs = build_programs(model)
    d = model.p + 1 if model.p and model.p not in _LENGTH_AT_RUN_TIME else None
    tables: dict[Table, str] = {}
    names = Names()
    arguments = {
        x.name: names.fresh(x.name) for x in model.parameters + model.constants + model.pilot
    }
    kernels = [write_kernel(name, x, d, tables, {}) for name, x in programs.blocks.items()]
    rows = [write_kernel(name, x, d, tables, arguments) for name, x in programs.single_rows.items()]
    functions = helper_sources(_statements(kernels + rows))
    return render(
        "module",
        title=title,
        version=__version__,
        model=model,
        d=d,
        programs=programs,
        parameters=_declarations(model.parameters),
        constants=_declarations(model.constants + model.pilot),
        arguments=list(arguments.values()),
        shapes=_shapes(model, arguments),
        kernels=kernels,
        row_kernels=rows,
        tables=tables,
        functions=functions.values(),
        needs_cgutils=any("cgutils" in source for source in functions.values()),
        length_tolerance=LENGTH_TOLERANCE,
    )


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.py.j2").render(values)


def helper_sources(code: str) -> dict[str, str]:
    """The functions in templates/functions that `code` calls, and those that they call."""
    available = set(_environment().list_templates())
    sources: dict[str, str] = {}
    pending = [code]
    for text in pending:
        for name in sorted(set(_CALLEE.findall(text)) - set(sources)):
            if f"functions/{name}.py.j2" in available:
                sources[name] = render(f"functions/{name}")
                pending.append(sources[name])
    return dict(sorted(sources.items()))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("symscore._templates", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["repr"] = repr
    return environment


def _statements(kernels: Iterable[Kernel]) -> str:
    sections = ((*x.buffers, *x.accumulators, *x.before, *x.per_row, *x.after) for x in kernels)
    return "\n".join(line for lines in sections for line in lines)


def _declarations(parameters: Iterable[Parameter]) -> dict[str, tuple[object, ...]]:
    return {
        x.name: (x.domain.kind, x.domain.leading_shape, x.domain.ambient_axes, x.domain.bounds)
        for x in parameters
    }


def _shapes(model: Model, arguments: dict[str, str]) -> dict[str, str]:
    """The shape of each array argument of a row kernel, in terms of d."""
    shapes = {}
    for x in model.parameters + model.constants + model.pilot:
        if sizes := [*map(str, x.domain.leading_shape), *"d" * x.domain.ambient_axes]:
            shapes[arguments[x.name]] = f"({', '.join(sizes)}{',' * (len(sizes) == 1)})"
    return shapes
