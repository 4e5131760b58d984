"""What the page of a rule says, apart from any format."""

from dataclasses import dataclass

import sympy as sp

from symscore.algebra.atoms import FREE_U, Diagonal, H, P, Total, U, Z, subexpressions, symbols_in
from symscore.derivation.simplify import size
from symscore.domains import Parameter
from symscore.language.symbols import symbols_of
from symscore.printing.abbreviation import WIDTH, Glossary, Row
from symscore.printing.equations import Equations, estimating_equations
from symscore.printing.layers import Layers, invariants
from symscore.printing.names import Name, Names

_LETTERS = {Total(U**2): "s", Total(Diagonal(H)): "Δ"}
_WIDEST_LABEL = 14
# Past this size a sum written out in full would not fit, so it is not worth simplifying.
_LARGEST_CLOSED = 300


@dataclass(frozen=True)
class Code:
    """A name as the user typed it, which may hold any characters."""

    text: str


@dataclass(frozen=True)
class Label:
    """The left side of a row: one of `forms`, with the expressions that fill it in."""

    form: str
    parts: tuple[sp.Expr, ...] = ()


Prose = tuple[str | Code | Label | Name | sp.Expr, ...]
Display = list[tuple[Code | Label | sp.Expr, ...]]


@dataclass(frozen=True)
class Page:
    names: Names
    title: Prose
    blocks: list[Prose | Display]


def page_of(layers: Layers) -> Page:
    model, equations = layers.model, estimating_equations(layers)
    declared = model.parameters + model.constants
    symbols = [x for parameter in declared for x in symbols_of(parameter)]
    natural = equations.natural if equations else {}
    names = Names([Z, P, model.log_density, model.phi, *symbols, *natural])
    glossary = Glossary(names)

    labels = [Label("density", (Z,)), Label("rule", (Z, FREE_U))]
    rows: list[Row] = [(layers.tidy(model.log_density),), (layers.tidy(model.phi),)]
    rows += _term_rows(layers, glossary)
    lefts = [*labels, *(Code(name) for name in layers.terms), Label("score")]
    rows += [(row.left, row.right) for row in equations.rows] if equations else []
    rows, definitions = glossary.shorten(rows)
    early = _needed(rows[: len(lefts)], definitions)
    blocks: list[Prose | Display] = [
        _legend(layers, names),
        [(left, *row) for left, row in zip(lefts, rows, strict=False)],
        *_where(early),
    ]
    if layers.as_printed:
        blocks.append(_omission(layers))
    if equations:
        blocks += _estimating(equations, rows[len(lefts) :], names)
        blocks += _where([row for row in definitions if row not in early])
    sphere = Label("sphere", (P if model.p is None else sp.Integer(model.p),))
    rule = () if model.phi_source is model.source else (" under ", Code(model.phi_source.name))
    return Page(names, ("Scoring rule of ", Code(model.name), *rule, " on ", sphere), blocks)


def _term_rows(layers: Layers, glossary: Glossary) -> list[Row]:
    """The terms and their sum: in z and θ if each then fits a line, or else in |u|², tr H, ..."""
    layered = [*layers.terms.values(), layers.score]
    letters, meanings = {}, {x: layers.defined(x) for x in invariants(*layered)}
    may_close = sum(map(size, [layers.score, *meanings.values()])) <= _LARGEST_CLOSED
    if may_close and all(glossary.width(layers.closed(expr)) <= WIDTH for expr in layered):
        return [(layers.closed(expr),) for expr in layered]
    for invariant in sorted(meanings, key=lambda x: (x not in _LETTERS, size(x))):
        if (meaning := meanings[invariant]) == invariant:
            continue
        if invariant in _LETTERS or glossary.width(invariant) > _WIDEST_LABEL:
            wishes = _LETTERS.get(invariant, "")
            letters[invariant] = glossary.define(invariant, meaning, wishes=wishes)
        else:
            glossary.rows.append((invariant, meaning))
    if any(U in symbols_in(meaning) for meaning in meanings.values()):
        glossary.rows.append((U, layers.u))
    rows: list[Row] = [(expr.xreplace(letters),) for expr in layered]
    closed = layers.closed(layers.score) if may_close else layers.score
    widths = [glossary.width(term) for term in sp.Add.make_args(closed)]
    if closed != layers.score and max(widths) <= WIDTH and sum(widths) <= 2 * WIDTH:
        rows[-1] += (closed,)
    return rows


def _needed(rows: list[Row], definitions: list[Row]) -> list[Row]:
    """The definitions without which `rows` cannot be read."""
    needed: list[Row] = []
    while True:
        parts = set(subexpressions(*(side for row in rows + needed for side in row)))
        if (wider := [row for row in definitions if row[0] in parts]) == needed:
            return needed
        needed = wider


def _where(definitions: list[Row]) -> list[Prose | Display]:
    return [("where",), list(definitions)] if definitions else []


def _legend(layers: Layers, names: Names) -> Prose:
    model = layers.model

    def listed(heading: str, declared: tuple[Parameter, ...]) -> Prose:
        words: list[str | Code | Name] = []
        for parameter in declared:
            value = model.constant_values.get(parameter.name)
            given = f", set to {value:.15g}" if isinstance(value, float) else ""
            words += [", " if words else heading, _letter(parameter, names)]
            words += [" (", Code(str(parameter.domain)), f"{given})"]
        return (*words, ". ") if words else ()

    pilot = ("A hat marks the pilot's parameters. ",) if model.pilot else ()
    return (
        *listed("Parameters: ", model.parameters),
        *listed("Constants: ", model.constants),
        *pilot,
        *(names[U], " and ", names[H], " are the gradient and Hessian of "),
        *(Label("extension", (Z,)), "."),
    )


def _letter(parameter: Parameter, names: Names) -> Name:
    return names[sp.Symbol(parameter.name)]


def _omission(layers: Layers) -> Prose:
    opening = ("This is equation (1) as transcribed, without the term ", Code("correction"))
    if layers.all_terms["correction"] == 0:
        return (*opening, ", which is zero here.")
    return (*opening, ". Unless that term vanishes, the sum need not be a proper rule.")


def _estimating(equations: Equations, rows: list[Row], names: Names) -> list[Prose | Display]:
    words: list[str | Label | Name | sp.Expr] = ["The mean score is quadratic in "]
    for place, row in enumerate(equations.rows):
        meaning = equations.natural.get(row.unknown)
        words += [", "] * bool(place)
        words += [row.unknown if meaning is None else Label("equality", (row.unknown, meaning))]
    for place, parameter in enumerate(equations.held_fixed):
        words += [", " if place else " with ", _letter(parameter, names)]
    words += [" held fixed"] * bool(equations.held_fixed)
    words += [". Its stationary point solves ", Label("system"), ":"]
    labels = (Label("equation", (row.unknown,)) for row in equations.rows)
    display: Display = [(label, *row) for label, row in zip(labels, rows, strict=True)]
    return [tuple(words), display]
