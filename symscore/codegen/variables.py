"""Where a kernel keeps things: its inputs, its results, and what passes between its steps."""

from collections.abc import Mapping

from symscore.codegen.expressions import length
from symscore.codegen.names import Names
from symscore.codegen.schedule import Schedule
from symscore.ir.graph import ROWS, SQUARE, Node, Slot

Table = tuple[object, ...]


class Variables:
    """`d` is p + 1 if it is known. `tables` is shared by the kernels of a module."""

    def __init__(
        self, plan: Schedule, d: int | None, tables: dict[Table, str], arguments: Mapping[str, str]
    ) -> None:
        self.plan, self.d, self.tables, self.arguments = plan, d, tables, arguments
        self.names = Names()
        for argument in arguments.values():
            self.names.fresh(argument)
        self._assigned: dict[Node, str] = {}

    def name(self, node: Node) -> str:
        if node.op == "table":
            return self.tables.setdefault(node.data, f"_TABLE_{len(self.tables)}")
        if node.op == "input" and node.data.array != "theta":
            return self._argument(node)
        if node not in self._assigned:
            self._assigned[node] = self.names.fresh(node.name, node.op == "sum")
        return self._assigned[node]

    def _argument(self, node: Node) -> str:
        array, _, index, _ = node.data
        if array == "z":
            return "points" if node.axes & ROWS else "z"
        return self.arguments[array.removeprefix("=")] + _subscript(list(map(str, index)))

    def element(self, node: Node, indices: list[str]) -> str:
        """The entry at `indices` (row first, if it has one) of an input or a kept node."""
        if node.op == "input" and node.data.array == "weights":
            return "1.0 if weights is None else weights[np.uint64(start + r)]"
        if node.op == "input" and node.data.array == "z":
            indices = indices + list(map(str, node.data.place))
        return self.name(node) + _subscript(indices)

    def destination(self, store: Node, indices: list[str]) -> str:
        slot: Slot = store.data
        within = indices[bool(store.axes & ROWS) :]
        strided = [f"{index} * d" for index in within[:-1]] + within[-1:]
        start = length(slot.offset, self.d)
        column = " + ".join(strided if strided and start == "0" else [start, *strided])
        if slot.array == "sums":
            return f"sums[block, {column}]"
        return f"out[r, {column}]" if store.axes & ROWS else f"out_{column}"

    def unpacking(self) -> list[str]:
        """Name the parts of the flat array `theta`."""
        lines = []
        inputs = [x for x in self.plan.leaves if x.op == "input" and x.data.array == "theta"]
        for node in inputs:
            start = node.data.offset
            place = length(start, self.d)
            if node.axes:
                place += f" : {length(start.plus(node.axes), self.d)}"
            reshape = ".reshape(d, d)" if node.axes == SQUARE else ""
            lines.append(f"{self.name(node)} = theta[{place}]{reshape}")
        return lines

    def allocation(self, node: Node) -> str:
        if node.axes == ROWS:
            return f"{self.name(node)} = _scratch()"
        sizes = ["tile"] * bool(node.axes & ROWS) + ["d"] * (node.axes & SQUARE).bit_count()
        shape = ", ".join(sizes) + "," * (len(sizes) == 1)
        return f"{self.name(node)} = " + (f"_zeros(({shape}))" if sizes else "0.0")


def _subscript(indices: list[str]) -> str:
    return f"[{', '.join(indices)}]" if indices else ""
