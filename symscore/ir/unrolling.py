"""For a small p, spell out every entry, so that only the loop over rows is left to vectorise."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from symscore.ir.graph import ROWS, SQUARE, Extent, Graph, I, J, Node, in_order

# The entries of a node, in an array of shape (d or 1, d or 1) that NumPy broadcasts.
Entries = np.ndarray[Any, Any]


def unroll(stores: Sequence[Node], d: int) -> list[Node]:
    """Scalar stores with the same effect."""
    graph = Graph()
    done: dict[Node, Entries] = {}
    for node in in_order(stores):
        entries = done[node] = _entries(graph, node, [done[x] for x in node.args], d)
        for place, scalar in np.ndenumerate(entries):
            suffix = "".join(f"_{k}" for k in _used(node, place))
            graph.named(scalar, node.name and node.name + suffix)
    return [scalar for store in stores for scalar in done[store].flat]


def _used(node: Node, place: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(k for k, axis in zip(place, (I, J), strict=True) if node.axes & axis)


def _entries(graph: Graph, node: Node, args: list[Entries], d: int) -> Entries:
    shape = (d if node.axes & I else 1, d if node.axes & J else 1)

    def each(build: Callable[[int, int], Node]) -> Entries:
        return np.array([build(*place) for place in np.ndindex(shape)], object).reshape(shape)

    def slot_at(i: int, j: int) -> Any:
        slot, index = node.data, _used(node, (i, j))
        index = tuple(sorted(index)) if slot.symmetric else index
        offset = slot.offset.at(d) + reduce(lambda before, k: before * d + k, index, 0)
        return slot._replace(offset=Extent(offset), place=slot.place + index, symmetric=False)

    full = [np.broadcast_to(entries, (d, d)) for entries in args]
    match node.op:
        case "const":
            return each(lambda i, j: graph.const(node.data))
        case "dimension":
            return each(lambda i, j: graph.const(d))
        case "table":
            return each(lambda i, j: graph.const(np.reshape(node.data, shape)[i, j]))
        case "basis":
            return each(lambda i, j: graph.const(i == node.data % d))
        case "delta":
            return each(lambda i, j: graph.const(i == j))
        case "input":
            return each(lambda i, j: graph.node("input", data=slot_at(i, j), axes=node.axes & ROWS))
        case "store":
            return each(lambda i, j: graph.store(full[0][i, j], slot_at(i, j), node.axes & ROWS))
        case "transpose":
            return args[0].T
        case "entry":
            return each(lambda i, j: full[0][node.data[0], 0])
        case "diagonal":
            return each(lambda i, j: full[0][i, i])
        case "add" | "mul" | "select":
            return each(lambda i, j: getattr(graph, node.op)(*(x[i, j] for x in full)))
        case "call":
            return each(lambda i, j: graph.call(node.data, *(x[i, j] for x in full)))
        case "sum" if node.data == ROWS:
            return each(lambda i, j: graph.sum(full[0][i, j], ROWS))
        case "sum":
            return each(lambda i, j: graph.add(*(full[0][i] if node.data == J else full[0][:, j])))
        case "peak":
            return each(lambda i, j: reduce(lambda a, b: graph.call("Max", a, b), full[0][:, 0]))
        case "matmul":
            return each(lambda i, j: graph.add(*map(graph.mul, full[0][i], full[1][:, j])))
    # An inverse or a determinant needs pivoting, so it stays a call to LAPACK.
    packed = graph.node("pack", *full[0].flat, axes=SQUARE)
    whole = graph.node(node.op, packed, axes=node.axes)
    return each(lambda *at: graph.node("entry", whole, data=at, axes=0) if node.axes else whole)
