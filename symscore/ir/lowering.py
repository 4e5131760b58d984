"""From SymPy expressions to graph nodes, choosing forms with few operations."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import reduce

import sympy as sp

from symscore.algebra import atoms, functions
from symscore.algebra.atoms import Constant, outer_atoms
from symscore.ir.graph import AXES_OF_RANK, ROWS, SQUARE, Graph, I, Node

Factors = Counter[Node]

# Functions that kernels compute through others.
_REWRITES: dict[type, Callable[..., sp.Expr]] = {
    sp.sec: lambda x: 1 / sp.cos(x),
    sp.csc: lambda x: 1 / sp.sin(x),
    sp.cot: lambda x: sp.cos(x) / sp.sin(x),
    sp.sech: lambda x: 1 / sp.cosh(x),
    sp.csch: lambda x: 1 / sp.sinh(x),
    sp.coth: lambda x: 1 / sp.tanh(x),
    sp.asec: lambda x: sp.acos(1 / x),
    sp.acsc: lambda x: sp.asin(1 / x),
    sp.acot: lambda x: sp.atan(1 / x),
    sp.asech: lambda x: sp.acosh(1 / x),
    sp.acsch: lambda x: sp.asinh(1 / x),
    sp.acoth: lambda x: sp.atanh(1 / x),
    sp.Heaviside: lambda x, at_zero: sp.Piecewise((0, x < 0), (1, x > 0), (at_zero, True)),
    sp.ITE: lambda test, a, b: (test & a) | (~test & b),
}


class Lowering:
    """Lowers expressions whose symbols stand for the nodes in `bound`."""

    def __init__(self, graph: Graph, bound: Mapping[sp.Basic, Node]) -> None:
        self.graph = graph
        self._done = dict(bound)

    def bind(self, symbol: sp.Symbol, value: sp.Expr) -> None:
        self._done[symbol] = self.graph.named(self(value), symbol.name)

    def __call__(self, expr: sp.Basic) -> Node:
        if expr not in self._done:
            self._done[expr] = self._lower(expr)
        return self._done[expr]

    def _lower(self, expr: sp.Basic) -> Node:
        graph = self.graph
        if expr == atoms.P:
            return graph.add(graph.dimension(), graph.const(-1))
        if isinstance(expr, Constant):
            rank = 1 if expr.free_axes == atoms.ROW else 2
            return graph.node("table", data=_floats(expr.values), axes=AXES_OF_RANK[rank])
        if isinstance(expr, atoms.Compound):
            return self._compound(expr)
        if isinstance(expr, sp.Expr) and expr.is_number:
            return graph.const(float(expr))
        if expr.is_Add or expr.is_Mul or expr.is_Pow:
            return self._horner([self._factors(term) for term in sp.Add.make_args(expr)])
        if isinstance(expr, sp.Piecewise):
            return self._piecewise(expr)
        if type(expr) in _REWRITES:
            return self(_REWRITES[type(expr)](*expr.args))
        return self._function(expr)

    def _compound(self, atom: atoms.Compound) -> Node:
        graph = self.graph
        match atom:
            case atoms.Basis(args=(index,)):
                return graph.basis(int(index))
            case atoms.Entry(args=(vector, index)):
                return graph.entry(self(vector), int(index))
        args = [self(argument) for argument in atom.args]
        match atom:
            case atoms.Total():
                return graph.named(graph.sum(args[0], I), _spelled(atom))
            case atoms.Apply():
                return graph.named(graph.apply(*args), _spelled(atom))
            case atoms.Held():
                return args[0]
            case atoms.Column():
                return graph.transpose(args[0])
            case atoms.Identity():
                return graph.delta()
            case atoms.Product():
                return graph.matmul(*args)
            case atoms.Diagonal():
                return graph.diagonal(*args)
            case atoms.Peak() if not args[0].axes & I:  # as when z·u = 0 leaves every entry 0
                return graph.call("frozen", *args)
            case atoms.Peak():
                return graph.node("peak", *args, axes=args[0].axes & ROWS)
            case atoms.Inverse():
                return graph.node("inverse", *args, axes=SQUARE)
        return graph.node("determinant", *args, axes=0)

    def _function(self, expr: sp.Basic) -> Node:
        graph = self.graph
        args = [self(argument) for argument in expr.args]
        match expr:
            case functions.ShiftedExp():
                return self._shifted_exp(*expr.args)
            case functions.Frozen():
                return graph.call("frozen", self._fold("Max", args))
            case functions.VanishingPower():
                return self._vanishing_power(*expr.args)
            case sp.Max() | sp.Min() | sp.And() | sp.Or():
                return self._fold(type(expr).__name__, args)
            case sp.Rel():
                return graph.call(expr.rel_op, *args)
        return graph.call(type(expr).__name__, *args)

    def _shifted_exp(self, exponent: sp.Expr, shift: sp.Expr) -> Node:
        """Of two scaled exponentials the larger is 1, so one call serves both."""
        graph = self.graph
        shifted = graph.subtract(self(exponent), self(shift))
        pair = list(shift.args) if isinstance(shift, functions.Frozen) else []
        if len(pair) != 2 or exponent not in pair:
            return graph.call("exp", shifted)
        gap = graph.call("frozen", graph.subtract(*map(self, pair)))
        smaller = graph.call("exp", graph.subtract(graph.zero, graph.call("Abs", gap)))
        choices = (smaller, graph.one) if exponent == pair[0] else (graph.one, smaller)
        value = graph.select(graph.call("<", gap, graph.zero), *choices)
        return graph.call("known_exp", value, shifted)

    def _fold(self, function: str, args: list[Node]) -> Node:
        return reduce(lambda a, b: self.graph.call(function, a, b), args)

    def _piecewise(self, expr: sp.Piecewise) -> Node:
        """Each piece reads its inputs through its own test. Otherwise a NaN from a piece that
        is not in force, times a zero weight, would reach the gradient."""
        graph = self.graph
        (value, condition), *others = expr.args
        test = self(condition)

        def piece(part: sp.Expr, in_force: Node) -> Node:
            gated = {
                atom: graph.select(in_force, self(atom), graph.one) for atom in outer_atoms(part)
            }
            return Lowering(graph, gated)(part)

        rest = piece(sp.Piecewise(*others), graph.call("Not", test))
        return graph.select(test, piece(value, test), rest)

    def _vanishing_power(self, base: sp.Expr, exponent: sp.Expr) -> Node:
        graph, x = self.graph, self(base)
        vanishes = graph.call("==", x, graph.zero)
        safe = graph.select(vanishes, graph.one, x)
        away = self._product(self._power(safe, exponent, positive=bool(base.is_nonnegative)))
        # Whole exponents are regular at 0, and the Hessian in θ sees those up to 2.
        at_zero = graph.zero
        for whole in range(3):
            if not exponent.is_number:
                matches = graph.call("==", self(exponent), graph.const(whole))
                at_zero = graph.select(matches, graph.power(x, whole), at_zero)
        return graph.select(vanishes, at_zero, away)

    def _factors(self, term: sp.Expr) -> Factors:
        factors: Factors = Counter()
        for factor in sp.Mul.make_args(term):
            if factor.is_Pow and not factor.is_number:
                base, exponent = factor.args
                if not (isinstance(base, sp.sign) and exponent.is_even):
                    positive = not (2 * exponent).is_Integer and bool(base.is_positive)
                    factors += self._power(self(base), exponent, positive)
            else:
                base, count = _as_power(factor)
                factors[self(base)] += count
        return factors

    def _power(self, base: Node, exponent: sp.Expr, positive: bool) -> Factors:
        """All the powers of one base share one square root or exp, and one division."""
        graph = self.graph
        if exponent.is_Rational and exponent.q == 2:
            base, exponent = graph.call("sqrt", base), 2 * exponent
        if exponent.is_Integer:
            base = graph.call("reciprocal", base) if exponent < 0 else base
            return +Counter({base: abs(int(exponent))})
        if not positive:
            return Counter([graph.call("power", base, self(exponent))])
        whole = sp.floor(exponent.as_coeff_Add()[0])
        rest = graph.call("exp", graph.mul(self(exponent - whole), graph.call("log", base)))
        return Counter([rest]) + self._power(base, whole, positive)

    def _product(self, factors: Factors) -> Node:
        return self.graph.mul(*(self.graph.power(x, count) for x, count in factors.items()))

    def _horner(self, terms: list[Factors]) -> Node:
        """Factor out what most terms share, the dearest factors first."""
        parts: list[Node] = []
        while True:
            counts = Counter(x for term in terms for x in term if x.op != "const")
            shared = [x for x, count in counts.items() if count > 1]
            if not shared:
                return self.graph.add(*parts, *map(self._product, terms))
            best = max(shared, key=lambda x: (x.axes & SQUARE, x.axes, counts[x]))
            group = [term for term in terms if best in term]
            common = reduce(Counter.__and__, group)
            inner = self._horner([term - common for term in group])
            parts.append(self.graph.mul(self._product(common), inner))
            terms = [term for term in terms if best not in term]


def _as_power(factor: sp.Expr) -> tuple[sp.Expr, int]:
    """SymPy turns exp(x)² into exp(2x), which would be a second call."""
    if isinstance(factor, sp.exp) and not factor.is_number:
        count = factor.args[0].primitive()[0]
        if count in (2, 3, 4):
            return sp.exp(factor.args[0] / count), int(count)
    return factor, 1


def _floats(values: tuple[object, ...]) -> tuple[object, ...]:
    return tuple(_floats(x) if isinstance(x, tuple) else float(sp.S(x)) for x in values)


def _spelled(atom: sp.Basic) -> str | None:
    """A name such as `mu_z` or `z_A_z`, for a contraction of nothing but symbols."""
    if isinstance(atom, sp.Symbol):
        return atom.name
    if atom.is_Pow and atom.exp == 2:
        parts = [atom.base] * 2
    elif atom.is_Mul or isinstance(atom, (atoms.Total, atoms.Apply)):
        parts = atom.args
    else:
        return None
    names = [_spelled(part) for part in parts]
    return None if None in names else "_".join(map(str, names))
