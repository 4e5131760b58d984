"""Group a program's nodes into as few loops as their dependencies allow.

The rows go by in tiles that stay in the processor's cache, and a tile passes through fused loops
and BLAS calls in turn. An unrolled program has scalars alone, so it loops over rows only.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from symscore.ir.graph import ROWS, SQUARE, TESTS, I, J, Node, in_order

# Read where they are used, with no work of their own.
LEAVES = ("const", "dimension", "input", "table", "basis", "delta")
VIEWS = ("transpose", "diagonal", "entry")
REDUCTIONS = ("sum", "peak")
_QUICK = ("Abs", "Max", "Min", "frozen", "known_exp", "sign", "sqrt")
_MOST_RECOMPUTED = 12
_WHOLE_MATRIX = ("matmul", "inverse", "determinant", "pack")


class Stage(IntEnum):
    BEFORE = 0  # depends on θ alone
    PER_ROW = 1
    AFTER = 2  # depends on sums over the rows


@dataclass(frozen=True)
class Step:
    """Nodes that share a loop over `axes`; or, if `is_call`, one node that a library computes."""

    stage: Stage
    axes: int
    nodes: list[Node]
    is_call: bool


@dataclass(frozen=True)
class Schedule:
    steps: list[Step]
    leaves: list[Node]
    # The nodes that outlive their step, and so need a variable or an array.
    kept: set[Node]
    uses: dict[Node, int]


def loop_axes(node: Node) -> int:
    if node.op == "sum":
        return node.args[0].axes | node.data
    return node.args[0].axes if node.op == "peak" else node.axes


def stage(node: Node) -> Stage:
    if loop_axes(node) & ROWS:
        return Stage.PER_ROW
    return Stage.AFTER if node.late or node.op == "store" else Stage.BEFORE


def blas_operands(node: Node) -> tuple[Node, Node] | None:
    """(M, x) if `node` is M x for each row, and (a, b) if it is the sum of abᵀ over the rows."""
    if node.op != "sum" or node.args[0].op != "mul":
        return None
    factors = {factor.axes: factor for factor in node.args[0].args}
    first = SQUARE if node.data == J else I | ROWS
    if any(_is_strided(factor) for factor in factors.values()):
        return None
    if node.data != I and factors.keys() == {first, J | ROWS}:
        return factors[first], factors[J | ROWS]
    return None


def _is_strided(node: Node) -> bool:
    return _is_strided(node.args[0]) if node.op == "transpose" else node.op == "diagonal"


def _is_call(node: Node) -> bool:
    return node.op in _WHOLE_MATRIX or blas_operands(node) is not None


def _operands(node: Node) -> tuple[Node, ...]:
    return blas_operands(node) or node.args


def schedule(stores: list[Node]) -> Schedule:
    users = _users(stores)
    nodes = sorted(users, key=lambda node: node.serial)
    # The nodes that are computed wherever they are read, and how many operations that takes.
    inline: dict[Node, int] = {}
    for node in nodes:
        is_free = node.op in LEAVES or node.op in VIEWS or _is_test(node)
        size = (not is_free) + sum(inline.get(x, 0) for x in node.args)
        if is_free or (size <= _MOST_RECOMPUTED and _is_recomputed(node, users)):
            inline[node] = size

    def needs(node: Node) -> Iterator[tuple[Node, bool]]:
        """The scheduled nodes that `node` reads, and whether it reads them at its own indices."""
        for operand in _operands(node):
            if operand in inline:
                yield from ((x, direct and operand.op not in VIEWS) for x, direct in below[operand])
            else:
                yield operand, True

    below: dict[Node, set[tuple[Node, bool]]] = {}
    levels: dict[Node, int] = {}
    keys: dict[Node, tuple[Stage, int, int, int]] = {}
    for node in nodes:
        below[node] = set(needs(node))
        if node not in inline:
            earlier = ((x, direct) for x, direct in below[node] if stage(x) == stage(node))
            gaps = (levels[x] + (not (direct and _can_fuse(x, node))) for x, direct in earlier)
            levels[node] = max(gaps, default=0)
            alone = node.serial if _is_call(node) else 0
            keys[node] = (stage(node), levels[node], loop_axes(node), alone)

    groups = defaultdict(list)
    for node, key in keys.items():
        groups[key].append(node)
    steps = [Step(key[0], key[2], groups[key], bool(key[3])) for key in sorted(groups)]
    kept = {x for node in keys for x, _ in below[node] if keys[x] != keys[node]}
    leaves = [node for node in in_order(stores) if node.op in LEAVES]
    return Schedule(steps, leaves, kept, {node: len(users[node]) for node in nodes})


def _users(stores: list[Node]) -> dict[Node, list[Node]]:
    """Who reads each node. The product inside a BLAS call is never formed, and is left out."""
    users: dict[Node, list[Node]] = {store: [] for store in stores}
    for node in reversed(in_order(stores)):
        if node in users:
            for operand in _operands(node):
                users.setdefault(operand, []).append(node)
    return users


def _is_test(node: Node) -> bool:
    return node.op == "call" and node.data in TESTS


def _is_recomputed(node: Node, users: dict[Node, list[Node]]) -> bool:
    """Adding or multiplying vectors again costs less than writing them to memory."""
    if node.op == "mul" and node.axes == ROWS and node.args[0].op == "const":
        return True
    if node.op not in ("add", "mul", "select") or not node.axes & SQUARE:
        return False
    if node.axes == ROWS | SQUARE:
        return not _feeds_a_call(node, users)
    return all(
        not _is_call(user)
        and user.op not in VIEWS
        and (loop_axes(user), stage(user)) == (node.axes, stage(node))
        for user in users[node]
    )


def _feeds_a_call(node: Node, users: dict[Node, list[Node]]) -> bool:
    return any(_is_call(x) or (x.op in VIEWS and _feeds_a_call(x, users)) for x in users[node])


def _can_fuse(producer: Node, consumer: Node) -> bool:
    # A loop ends after a slow function. In one long chain of dependent operations the processor
    # cannot see far enough ahead to overlap rows, and waits a third of the time.
    is_slow = producer.op == "call" and producer.axes == ROWS and producer.data not in _QUICK
    is_ready = producer.op not in REDUCTIONS and not _is_call(producer) and not is_slow
    return is_ready and not _is_call(consumer) and loop_axes(producer) == loop_axes(consumer)
