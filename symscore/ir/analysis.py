"""What the graph shows about an expression: its cost, and its degree as a polynomial."""

import math
from collections.abc import Collection

from symscore.ir.graph import ROWS, SQUARE, Node, in_order

_LINEAR = ("add", "sum", "transpose", "entry", "diagonal")
_FREE = ("input", "transpose", "entry", "diagonal")


def cost_per_row(root: Node, d: int) -> int:
    """About how many operations each row takes, with vectors of length d."""
    work = (node for node in in_order([root]) if node.axes & ROWS and node.op not in _FREE)
    return sum(d ** (node.axes & SQUARE).bit_count() for node in work)


def degree(root: Node, variables: Collection[Node]) -> int | None:
    """A bound on the degree of `root` in `variables`; None if it is no polynomial in them."""
    degrees: dict[Node, float] = {}
    for node in in_order([root]):
        inner = [degrees[argument] for argument in node.args]
        if not any(inner):
            degrees[node] = node in variables
        elif node.op in ("mul", "matmul"):
            degrees[node] = sum(inner)
        else:
            degrees[node] = max(inner) if node.op in _LINEAR else math.inf
    return None if degrees[root] == math.inf else int(degrees[root])
