"""What each kernel of a generated module computes, as stores into its output arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symscore.algebra.atoms import P, U, Z, is_atom, subexpressions, symbols_in
from symscore.algebra.functions import Unknown
from symscore.derivation.stabilise import stabilise
from symscore.derivation.terms import Derivation, derive_terms
from symscore.domains import Parameter
from symscore.errors import ModelError
from symscore.ir.analysis import cost_per_row, degree
from symscore.ir.autodiff import gradients
from symscore.ir.graph import AXES_OF_RANK, ROWS, SQUARE, Extent, Graph, I, Node, Slot, in_order
from symscore.ir.lowering import Lowering
from symscore.ir.projection import project
from symscore.ir.unrolling import unroll
from symscore.language.model import Model
from symscore.language.symbols import symbols_of

# How far z·z may be from 1; float32 and six decimals both pass.
LENGTH_TOLERANCE = 1e-5

MOST_OPERATIONS = 4000

# For each p that may be unrolled, the most scalar operations that a gradient may then have.
_UNROLLING_BUDGETS = dict.fromkeys((1, 2, 3), 4000) | dict.fromkeys((4, 5, 6, 7), 1500)
_TYPICAL_D = 50


@dataclass(frozen=True)
class Program:
    """Stores into `rows` (a result for each row) and `sums` (over the rows), and their widths."""

    stores: list[Node]
    rows: Extent
    sums: Extent


@dataclass(frozen=True)
class Programs:
    blocks: Mapping[str, Program]
    single_rows: Mapping[str, Program]
    unrolled: bool
    degree_in_z: int | None
    degree_in_parameters: int | None


def build_programs(model: Model) -> Programs:
    _refuse_unknown_functions(model)
    derivation = derive_terms(stabilise(model))
    forms = _Forms(derivation)
    builder = _Builder(forms, ROWS)
    if (size := len(in_order([builder.score]))) > MOST_OPERATIONS:
        raise ModelError(
            f"{model.source.locate('log_density')}: the score takes {size} operations "
            f"on scalars, vectors and matrices; the limit is {MOST_OPERATIONS}"
        )
    single = _Builder(forms, 0)
    blocks = {name: builder.program(rows=nodes) for name, nodes in builder.values().items()}
    blocks |= builder.derivatives()
    single_rows = {name: single.program(rows=nodes) for name, nodes in single.values().items()}
    unrolled = _is_worth_unrolling(blocks["value_and_grad"], model.p)
    if unrolled and model.p is not None:
        blocks, single_rows = (_unrolled(x, model.p + 1) for x in (blocks, single_rows))
    degrees = (degree(builder.score, x) for x in ([builder.z], builder.parameters))
    return Programs(blocks, single_rows, unrolled, *degrees)


def _refuse_unknown_functions(model: Model) -> None:
    sources = {"log_density": model.source, "phi": model.phi_source}
    for function, source in sources.items():
        for part in subexpressions(getattr(model, function)):
            if isinstance(part, Unknown):
                name = part.args[0].name
                raise ModelError(
                    f"{source.locate(function, name)}: the function {name} is unknown, "
                    "so the rule can be derived but not computed"
                )


def _is_worth_unrolling(program: Program, p: int | None) -> bool:
    """Past this size, compiling takes far longer and the registers spill."""
    if p not in _UNROLLING_BUDGETS or len(in_order(program.stores)) > _UNROLLING_BUDGETS[p]:
        return False
    return len(in_order(unroll(program.stores, p + 1))) <= _UNROLLING_BUDGETS[p]


def _unrolled(programs: Mapping[str, Program], d: int) -> dict[str, Program]:
    return {name: Program(unroll(x.stores, d), x.rows, x.sums) for name, x in programs.items()}


class _Forms:
    """The expressions to lower. The score may have two forms, for the builder to choose from."""

    def __init__(self, derivation: Derivation) -> None:
        self.model = derivation.model
        self.u = derivation.at_p(derivation.u)
        self.terms = [derivation.in_u(term) for term in derivation.terms.values()]
        self.scores = [derivation.in_u(derivation.score)]
        # Multiplied out, |u|² can round below 0, which only a polynomial tolerates.
        if _is_polynomial_in_u(derivation.score):
            self.scores.append(derivation.without_u(self.scores[0]))


def _is_polynomial_in_u(expr: sp.Expr) -> bool:
    return all(
        is_atom(part) or part.is_Add or part.is_Mul or (part.is_Pow and part.exp in (2, 3, 4))
        for part in subexpressions(expr)
        if U in symbols_in(part)
    )


class _Builder:
    """With `rows` = ROWS, z is a block of points; with 0, one point, and inputs go by name."""

    def __init__(self, forms: _Forms, rows: int) -> None:
        model, graph = forms.model, Graph()
        self.forms, self.model, self.graph, self.rows = forms, model, graph, rows
        self.offset = Extent()
        self.z = graph.named(graph.node("input", data=Slot("z"), axes=I | rows), "z")
        self.weight = graph.named(graph.node("input", data=Slot("weights"), axes=ROWS), "weight")
        self.inputs = {
            x: self._inputs(x, "", symmetric=True)
            for x in model.parameters + model.constants + model.pilot
        }
        self.parameters = [node for x in model.parameters for node in self.inputs[x]]
        bound = {Z: self.z} if model.p is None else {Z: self.z, P: graph.const(model.p)}
        for parameter, nodes in self.inputs.items():
            bound.update(zip(symbols_of(parameter), nodes, strict=True))
        self.lower = Lowering(graph, bound)
        self.lower.bind(U, forms.u)
        self.score = graph.named(min(map(self.lower, forms.scores), key=self._demerit), "score")

    def _demerit(self, score: Node) -> tuple[int, int]:
        """A low degree in z comes first: it lets a fit work from a few moments of the data."""
        d = _TYPICAL_D if self.model.p is None else self.model.p + 1
        return degree(score, [self.z]) or 0, cost_per_row(score, d)

    def _inputs(self, parameter: Parameter, prefix: str, symmetric: bool) -> list[Node]:
        axes, nodes = AXES_OF_RANK[parameter.domain.ambient_axes], []
        indices = np.ndindex(parameter.domain.leading_shape)
        for symbol, index in zip(symbols_of(parameter), indices, strict=True):
            slot = (
                Slot("theta", self.offset) if self.rows else Slot(f"={parameter.name}", place=index)
            )
            slot = slot._replace(symmetric=symmetric and axes == SQUARE)
            node = self.graph.node("input", data=slot, axes=axes)
            nodes.append(self.graph.named(node, prefix + symbol.name))
            self.offset = self.offset.plus(axes)
        return nodes

    def values(self) -> dict[str, list[tuple[Node, int]]]:
        return {
            "log_density": [(self.lower(self.model.log_density), 0)],
            "score": [(self.score, 0)],
            "terms": [(self.lower(term), 0) for term in self.forms.terms],
        }

    def derivatives(self) -> dict[str, Program]:
        graph = self.graph
        total = graph.named(graph.sum(graph.mul(self.weight, self.score), ROWS), "total_score")
        slopes = self._gradient(total)
        # The derivative of the projected gradient along a tangent is the Riemannian Hessian's.
        given = [x for y in self.model.parameters for x in self._inputs(y, "v_", symmetric=False)]
        along = (
            graph.sum_over(graph.mul(slope, graph.call("frozen", tangent)), axes)
            for (slope, axes), (tangent, _) in zip(slopes, self._project(given), strict=True)
        )
        weight = (graph.named(graph.sum(self.weight, ROWS), "total_weight"), 0)
        return {
            "value_and_grad": self.program(sums=[weight, (total, 0), *slopes]),
            "hessian_vector": self.program(sums=[weight, *self._gradient(graph.add(*along))]),
            "row_gradients": self.program(rows=self._gradient(self.score)),
        }

    def _gradient(self, root: Node) -> list[tuple[Node, int]]:
        return self._project(gradients(self.graph, root, self.parameters))

    def _project(self, vectors: list[Node]) -> list[tuple[Node, int]]:
        remaining, projected = iter(vectors), []
        for parameter in self.model.parameters:
            points = self.inputs[parameter]
            own = [next(remaining) for _ in points]
            projected += project(self.graph, parameter.domain, points, own)
        return [(x, point.axes) for x, point in zip(projected, self.parameters, strict=True)]

    def program(
        self, rows: Iterable[tuple[Node, int]] = (), sums: Iterable[tuple[Node, int]] = ()
    ) -> Program:
        """The first sum of a block kernel counts its rows that are not fit to use."""
        sums = list(sums)
        if self.rows:
            sums.insert(0, (self._strays(weighted=bool(sums)), 0))
        stores, widths = [], []
        for array, results, extra in (("rows", rows, self.rows), ("sums", sums, 0)):
            offset = Extent()
            for node, axes in results:
                stores.append(self.graph.store(node, Slot(array, offset), axes | extra))
                offset = offset.plus(axes)
            widths.append(offset)
        return Program(stores, *widths)

    def _strays(self, weighted: bool) -> Node:
        graph = self.graph
        drift = graph.call("Abs", graph.subtract(graph.dot(self.z, self.z), graph.one))
        sound = graph.call("<=", drift, graph.const(LENGTH_TOLERANCE))
        if weighted:
            sound = graph.call("And", sound, graph.call(">=", self.weight, graph.zero))
        return graph.named(graph.sum(graph.select(sound, graph.zero, graph.one), ROWS), "strays")
