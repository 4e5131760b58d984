"""The statements of one fused loop nest. Each value is computed as far out as its indices allow."""

from symscore.codegen.expressions import Code, number, operation
from symscore.codegen.schedule import REDUCTIONS, Step
from symscore.codegen.variables import Variables
from symscore.ir.graph import ROWS, I, J, Node

_LOOPS = {ROWS: ("r", "count"), I: ("i", "d"), J: ("j", "d")}
_LONGEST_EXPRESSION = 48

Place = tuple[str, str]


def indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class LoopNest:
    def __init__(self, step: Step, variables: Variables) -> None:
        self.step, self.variables, self.plan = step, variables, variables.plan
        self.own = set(step.nodes)
        self.loops = [loop for axis, loop in _LOOPS.items() if step.axes & axis]
        self.depths = {index: depth for depth, (index, _) in enumerate(self.loops, start=1)}
        # For each depth, the lines before its inner loop and those after.
        self.before: list[list[str]] = [[] for _ in range(len(self.loops) + 1)]
        self.after: list[list[str]] = [[] for _ in range(len(self.loops) + 1)]
        self.known: dict[tuple[Node, tuple[str, ...]], Code] = {}

    def lines(self) -> list[str]:
        for node in self.step.nodes:
            self._statement(node)
        body = self.before[-1]
        for depth, (index, stop) in reversed(list(enumerate(self.loops))):
            loop = [f"for {index} in range({stop}):", *indent(body)]
            body = [*self.before[depth], *loop, *self.after[depth]]
        return body

    def _statement(self, node: Node) -> None:
        place, innermost = ("i", "j"), self.before[-1]
        indices = _indices(node, place)
        if node.op == "store":
            value = self._value(node.args[0], place, len(self.loops))
            innermost.append(f"{self.variables.destination(node, indices)} = {value.text}")
        elif node.op in REDUCTIONS:
            self._reduce(node, self._value(node.args[0], place, len(self.loops)), indices)
        else:
            value = self._value(node, place, len(self.loops))
            if node in self.plan.kept and indices:
                innermost.append(f"{self.variables.element(node, indices)} = {value.text}")

    def _reduce(self, node: Node, term: Code, indices: list[str]) -> None:
        target, innermost = self.variables.element(node, indices), self.before[-1]
        if node.data == ROWS and indices:
            innermost.append(f"{target} += {term.text}")
            return
        running = self.variables.names.fresh("partial") if indices else target
        combine, empty = ("_plus", "0.0") if node.op == "sum" else ("_max", "-math.inf")
        innermost.append(f"{running} = {combine}({running}, {term.text})")
        if node.data != ROWS:
            self.before[-2].append(f"{running} = {empty}")
        if indices:
            self.after[-2].append(f"{target} = {running}")

    def _value(self, node: Node, place: Place, wanted_at: int) -> Code:
        """`node` with its I and J axes at `place`, for a statement at depth `wanted_at`."""
        i, j = place
        match node.op:
            case "const":
                return number(node.data)
            case "dimension":
                return Code("float(d)")
            case "transpose":
                return self._value(node.args[0], (j, i), wanted_at)
            case "diagonal":
                return self._value(node.args[0], (i, i), wanted_at)
            case "entry":
                at = [_literal(index) for index in node.data]
                return self._value(node.args[0], (at[0], at[-1]), wanted_at)
        indices = _indices(node, place)
        if (node, tuple(indices)) not in self.known:
            self.known[node, tuple(indices)] = self._compute(node, place, indices, wanted_at)
        return self.known[node, tuple(indices)]

    def _compute(self, node: Node, place: Place, indices: list[str], wanted_at: int) -> Code:
        depth = max((self.depths.get(index, 0) for index in indices), default=0)
        is_kept = node in self.plan.kept
        if node.op in ("basis", "delta"):
            other = _literal(node.data) if node.op == "basis" else indices[1]
            return Code(f"_select({indices[0]} == {other}, 1.0, 0.0)")
        if not node.args or (is_kept and node not in self.own):
            code = Code(self.variables.element(node, indices))
            if not indices:
                return code
            # A load that is named stays in a register, whatever the loop stores meanwhile.
            must_name = depth < wanted_at or (node.op == "input" and not node.axes & (I | J))
        else:
            code = operation(node, [self._value(x, place, depth) for x in node.args])
            is_shared = is_kept or self.plan.uses[node] > 1 or node.name is not None
            must_name = is_shared or depth < wanted_at or len(code.text) > _LONGEST_EXPRESSION
            if not is_kept and (code.negated or code).text.isidentifier():
                return code
        if not must_name:
            return code
        is_variable = is_kept and not indices
        name = self.variables.name(node) if is_variable else self._local(node, indices)
        self.before[depth].append(f"{name} = {code.text}")
        return Code(name)

    def _local(self, node: Node, indices: list[str]) -> str:
        is_array = node in self.plan.kept or node.axes & (I | J)
        suffix = f"_{indices[-1]}" if is_array else ""
        return self.variables.names.fresh(node.name and node.name + suffix)


def _indices(node: Node, place: Place) -> list[str]:
    return [x for x, axis in zip(("r", *place), (ROWS, I, J), strict=True) if node.axes & axis]


def _literal(index: int) -> str:
    return str(index) if index >= 0 else f"d - {-index}"
