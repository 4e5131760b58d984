"""The graph. Equal nodes are one node, so common subexpressions are shared as they are built.

A node varies along some of three axes: I and J (of length p + 1) and ROWS (the data). Elementwise
operations broadcast, and a node without ROWS is computed once, outside the loop over the data.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

I, J, ROWS = 1, 2, 4  # noqa: E741
SQUARE = I | J
AXES_OF_RANK = (0, I, SQUARE)

ELEMENTWISE = ("add", "mul", "call", "select")
# The functions whose value is true or false.
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
TESTS = (*COMPARISONS, "And", "Or", "Not")


class Extent(NamedTuple):
    """A length in a flat array, counted in scalars, vectors and matrices so that p may be open."""

    scalars: int = 0
    vectors: int = 0
    matrices: int = 0

    def plus(self, axes: int) -> "Extent":
        rank = (axes & SQUARE).bit_count()
        return Extent(*(count + (k == rank) for k, count in enumerate(self)))

    def at(self, d: int) -> int:
        return self.scalars + d * (self.vectors + d * self.matrices)


class Slot(NamedTuple):
    """Where an input is read or a result stored. Row kernels read arguments at `place`."""

    array: str
    offset: Extent = Extent()
    place: tuple[int, ...] = ()
    symmetric: bool = False


@dataclass(eq=False, slots=True)
class Node:
    op: str
    args: tuple["Node", ...]
    data: Any
    axes: int
    # Whether it depends on a sum over the rows, and so comes after the loop.
    late: bool
    serial: int
    name: str | None = None


def in_order(roots: Iterable[Node]) -> list[Node]:
    """All that the roots depend on, arguments first."""
    seen, pending = set(), list(roots)
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            pending.extend(node.args)
    return sorted(seen, key=lambda node: node.serial)


def is_symmetric(node: Node) -> bool:
    if node.op == "inverse":
        return is_symmetric(node.args[0])
    return node.op == "delta" or (node.op == "input" and node.data.symmetric)


def swapped(axes: int) -> int:
    return axes & ROWS | (axes & I) << 1 | (axes & J) >> 1


class Graph:
    """Builds nodes, folding constants and moving factors to where they are cheapest."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        # A power by squaring shares its factors, and would be walked once for each use.
        self._factor_out = cache(self._factors)
        self.zero, self.one = self.const(0), self.const(1)

    def node(self, op: str, *args: Node, data: Hashable = None, axes: int | None = None) -> Node:
        if axes is None:
            axes = reduce(int.__or__, (arg.axes for arg in args), 0)
        # Every operation on a J-vector is done on the I-vector, so that both share it.
        if op in ELEMENTWISE and axes & SQUARE == J:
            return self.transpose(self.node(op, *map(self.transpose, args), data=data))
        if op in ("add", "mul"):
            args = tuple(sorted(args, key=lambda arg: (arg.op != "const", arg.serial)))
        key = (op, args, data, axes)
        if key not in self._nodes:
            late = (op, data) == ("sum", ROWS) or any(arg.late for arg in args)
            self._nodes[key] = Node(op, args, data, axes, late, len(self._nodes))
        return self._nodes[key]

    def named(self, node: Node, name: str | None) -> Node:
        """Suggest what generated code should call `node`. The first suggestion stands."""
        node.name = node.name or name
        return node

    def const(self, value: float) -> Node:
        return self.node("const", data=float(value) + 0.0)

    def dimension(self) -> Node:
        return self.node("dimension")

    def call(self, function: str, *args: Node) -> Node:
        if function == "reciprocal" and args[0].op == "const" and args[0].data:
            return self.const(1 / args[0].data)
        return self.node("call", *args, data=function)

    def select(self, test: Node, chosen: Node, otherwise: Node) -> Node:
        return chosen if chosen is otherwise else self.node("select", test, chosen, otherwise)

    def add(self, *terms: Node) -> Node:
        """Terms that differ by a cheaper factor are merged, and the cheapest are added first."""
        factors = defaultdict(list)
        for term in terms:
            light, heavy = self._peel(term)
            factors[heavy].append((light, term))
        merged = [
            self.mul(self.add(*(light for light, _ in group)), heavy) if group[1:] else group[0][1]
            for heavy, group in factors.items()
            if heavy.op != "const"
        ]
        constant = sum(term.data for term in terms if term.op == "const")
        ordered = sorted(merged, key=lambda term: term.axes)
        return reduce(self._add_two, ordered, self.const(constant))

    def _add_two(self, a: Node, b: Node) -> Node:
        if a is self.zero or b is self.zero:
            return a if b is self.zero else b
        if a.op == b.op == "const":
            return self.const(a.data + b.data)
        return self.node("add", a, b)

    def subtract(self, a: Node, b: Node) -> Node:
        return self.add(a, self.mul(self.const(-1), b))

    def _peel(self, node: Node) -> tuple[Node, Node]:
        """`node` as a cheap scalar, which may be 1, times the rest."""
        if node.op == "mul":
            for light, heavy in (node.args, node.args[::-1]):
                if not light.axes & SQUARE and self._is_cheaper(light, heavy):
                    return light, heavy
        return self.one, node

    @staticmethod
    def _is_cheaper(a: Node, b: Node) -> bool:
        if a.op == "const":
            return b.op != "const"
        return a.axes != b.axes and a.axes | b.axes == b.axes

    def mul(self, *factors: Node) -> Node:
        ordered = sorted(factors, key=lambda x: (x.axes & SQUARE, x.axes, x.op != "const"))
        return reduce(self._mul_two, ordered, self.one)

    def _mul_two(self, a: Node, b: Node) -> Node:
        if a is self.zero or b is self.zero:
            return self.zero
        if a is self.one or b is self.one:
            return a if b is self.one else b
        if a.op == b.op == "const":
            return self.const(a.data * b.data)
        for outer, inner in ((a, b), (b, a)):
            light, heavy = self._peel(inner)
            if light is not self.one and not outer.axes & SQUARE and self._is_cheaper(outer, heavy):
                return self._mul_two(self._mul_two(outer, light), heavy)
        return self.node("mul", a, b)

    def power(self, base: Node, count: int) -> Node:
        if count < 0:
            return self.power(self.call("reciprocal", base), -count)
        if count < 2:
            return base if count else self.one
        half = self.power(base, count // 2)
        return self.mul(self.mul(half, half), self.power(base, count % 2))

    def transpose(self, node: Node) -> Node:
        if node.op == "transpose":
            return node.args[0]
        if is_symmetric(node) or not node.axes & SQUARE:
            return node
        if node.op == "mul" and node.axes & SQUARE == SQUARE:
            return self.mul(*map(self.transpose, node.args))
        return self.node("transpose", node, axes=swapped(node.axes))

    def sum(self, node: Node, axis: int) -> Node:
        """Sum over one axis. A matrix is always summed over J, and a vector over I."""
        if axis != ROWS and node.axes & axis and node.axes & SQUARE in (J, SQUARE):
            wanted = I if node.axes & SQUARE == J else J
            if axis != wanted:
                return self.transpose(self.sum(self.transpose(node), wanted))
        if axis == ROWS and node.op == "transpose":
            return self.transpose(self.sum(node.args[0], ROWS))
        if axis == J and node.op == "delta":
            return self.one
        if axis == J and node.op == "mul" and self.delta() in node.args:
            return self.diagonal(next((x for x in node.args if x.op != "delta"), self.one))
        outside, inside = self._factor_out(node, axis)
        if outside is not self.one:
            return self.mul(outside, self.sum(inside, axis))
        if inside is self.one and axis != ROWS:
            return self.dimension()
        return self.node("sum", inside, data=axis, axes=inside.axes & ~axis)

    def _factors(self, node: Node, axis: int) -> tuple[Node, Node]:
        """The factors of `node` that are constant along `axis`, and the others."""
        if not node.axes & axis:
            return node, self.one
        if node.op == "transpose":
            outside, inside = self._factor_out(node.args[0], swapped(axis))
            return self.transpose(outside), self.transpose(inside)
        if node.op == "mul":
            outsides, insides = zip(*(self._factor_out(x, axis) for x in node.args), strict=True)
            if any(x is not self.one for x in outsides):
                return self.mul(*outsides), self.mul(*insides)
        return self.one, node

    def sum_over(self, node: Node, axes: int) -> Node:
        for axis in (J, I, ROWS):
            if axes & axis:
                node = self.sum(node, axis)
        return node

    def dot(self, a: Node, b: Node) -> Node:
        return self.sum(self.mul(a, b), I)

    def apply(self, matrix: Node, vector: Node) -> Node:
        return self.sum(self.mul(matrix, self.transpose(vector)), J)

    def matmul(self, left: Node, right: Node) -> Node:
        """A matrix that varies by row is mostly a sum of outer products, and is used as one."""
        if "delta" in (left.op, right.op):
            return right if left.op == "delta" else left
        if left.axes & SQUARE != SQUARE:
            return self._outer_times(left, self.one, right)
        if left.axes & ROWS and left.op == "add":
            return self.add(*(self.matmul(term, right) for term in left.args))
        if left.op == "mul" and all(x.axes & SQUARE != SQUARE for x in left.args):
            return self._outer_times(left.args[0], left.args[1], right)
        if left.op == "mul" and not (scalar := min(left.args, key=_rank)).axes & SQUARE:
            return self.mul(scalar, self.matmul(max(left.args, key=_rank), right))
        if right.axes & SQUARE != SQUARE or (right.axes & ROWS and not left.axes & ROWS):
            return self.transpose(self.matmul(self.transpose(right), self.transpose(left)))
        return self.node("matmul", left, right)

    def _outer_times(self, a: Node, b: Node, matrix: Node) -> Node:
        a, b = (b, a) if a.axes & J or b.axes & I else (a, b)
        product = self.apply(self.transpose(matrix), self.transpose(b))
        return self.mul(a, self.transpose(product))

    def entry(self, vector: Node, index: int) -> Node:
        if not vector.axes & I:
            return vector
        return self.node("entry", vector, data=(index,), axes=vector.axes & ROWS)

    def diagonal(self, matrix: Node) -> Node:
        if matrix.axes & SQUARE != SQUARE:
            return self.transpose(matrix) if matrix.axes & J else matrix
        return self.node("diagonal", matrix, axes=matrix.axes & ~J)

    def basis(self, index: int) -> Node:
        return self.node("basis", data=index, axes=I)

    def delta(self) -> Node:
        return self.node("delta", axes=SQUARE)

    def store(self, value: Node, slot: Slot, axes: int) -> Node:
        return self.node("store", value, data=slot, axes=axes)


def _rank(node: Node) -> int:
    return (node.axes & SQUARE).bit_count()
