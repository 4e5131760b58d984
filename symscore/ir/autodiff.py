"""Reverse-mode differentiation. The result is more graph, so it can be differentiated again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import sympy as sp

from symscore.algebra import functions
from symscore.algebra.calculus import slope
from symscore.ir.graph import ELEMENTWISE, ROWS, TESTS, Graph, Node, in_order
from symscore.ir.lowering import Lowering

_ARGUMENTS = sp.symbols("x:2", real=True)
_POWERS: dict[str, Callable[..., sp.Expr]] = {
    "sqrt": sp.sqrt,
    "reciprocal": lambda x: 1 / x,
    "power": sp.Pow,
}
_FLAT = ("frozen", "sign", *TESTS)


def gradients(graph: Graph, root: Node, inputs: Sequence[Node]) -> list[Node]:
    """∂root/∂input for a scalar root. If the root varies by row, so do its gradients."""
    nodes = in_order([root])
    active = set(inputs)
    for node in nodes:
        flat = node.op == "peak" or (node.op == "call" and node.data in _FLAT)
        if not flat and not active.isdisjoint(node.args):
            active.add(node)

    shares: dict[Node, list[Node]] = defaultdict(list)
    shares[root].append(graph.one)
    for node in reversed(nodes):
        if node not in active or not node.args or not shares[node]:
            continue
        adjoint = graph.named(graph.add(*shares[node]), node.name and f"d_{node.name}")
        for place, argument in enumerate(node.args):
            if argument in active:
                share = _pull_back(graph, node, place, adjoint)
                if node.op in ELEMENTWISE or node.op == "matmul":
                    broadcast = node.axes & ~argument.axes & ~(root.axes & ROWS)
                    share = graph.sum_over(share, broadcast)
                shares[argument].append(share)
    return [graph.add(*shares[node]) for node in inputs]


def _pull_back(graph: Graph, node: Node, place: int, adjoint: Node) -> Node:
    match node.op, node.args:
        case "add" | "sum", _:
            return adjoint
        case "mul", args:
            return graph.mul(adjoint, args[1 - place])
        case "select", (test, _, _):
            return graph.select(test, *((adjoint, graph.zero)[:: 1 if place == 1 else -1]))
        # This is exp of its second argument, and its first is that value, found another way.
        case "call", _ if node.data == "known_exp":
            return graph.mul(adjoint, node)
        case "call", args:
            bound = dict(zip(_ARGUMENTS, args, strict=False))
            return graph.mul(adjoint, Lowering(graph, bound)(_slope(node.data, len(args), place)))
        case "transpose", _:
            return graph.transpose(adjoint)
        case "entry", _:
            return graph.mul(adjoint, graph.basis(*node.data))
        case "diagonal", _:
            return graph.mul(adjoint, graph.delta())
        case "matmul", (left, right):
            if place == 0:
                return graph.matmul(adjoint, graph.transpose(right))
            return graph.matmul(graph.transpose(left), adjoint)
        case "inverse", _:
            turned = graph.transpose(node)
            return graph.mul(graph.const(-1), graph.matmul(turned, graph.matmul(adjoint, turned)))
        case "determinant", (matrix,):
            return graph.mul(adjoint, node, graph.transpose(graph.node("inverse", matrix)))
    raise AssertionError(f"no derivative for {node.op}")


@cache
def _slope(name: str, count: int, place: int) -> sp.Expr:
    """SymPy's own derivative of a function, so that no rule is written twice."""
    function = _POWERS.get(name) or getattr(functions, name, None) or getattr(sp, name)
    return slope(function(*_ARGUMENTS[:count]), place)
